#!/usr/bin/env bash
# Rebuilds the kernel that compiler/emit carries. With --check, only compares the bytes.
set -euo pipefail
cd "$(dirname "$0")"
source wasm32.sh

export RUSTFLAGS="--cfg skillguard_kernel -C link-arg=-zstack-size=131072 --remap-path-prefix=$PWD=."
build=(--quiet --release --target wasm32-unknown-unknown --target-dir target)
cargo build "${build[@]}"
built=target/wasm32-unknown-unknown/release/skillguard_kernel.wasm
kept=../../compiler/emit/src/wasm

if [ "${1:-}" = --check ]; then
  cargo clippy "${build[@]}" -- -D warnings
  cmp "$built" "$kept/kernel.wasm" || { echo "the kernel is stale: run runtime/kernel/build.sh" >&2; exit 1; }
else
  install -m 644 "$built" "$kept/kernel.wasm"
  export LC_ALL=C
  (cd .. && shasum -a 256 core/src/engine/*.rs kernel/src/*.rs kernel/Cargo.toml kernel/build.sh) >"$kept/kernel.sha256"
fi
