#!/usr/bin/env bash
# Rebuilds the kernel that compiler/emit carries. With --check, only compares the bytes.
# The bytes depend on the compiler, so this uses one version of it: from rustup if that has it, or
# else from conda-forge.
set -euo pipefail
version=1.96.0
cd "$(dirname "$0")"

if rustup "+$version" target list --installed 2>/dev/null | grep -qx wasm32-unknown-unknown; then
  export RUSTUP_TOOLCHAIN=$version
elif command -v micromamba >/dev/null; then
  toolchain="${XDG_CACHE_HOME:-$HOME/.cache}/skillc/rust-$version"
  [ -x "$toolchain/bin/cargo" ] ||
    micromamba create -q -y -p "$toolchain" -c conda-forge "rust=$version" "rust-std-wasm32-unknown-unknown=$version"
  PATH="$toolchain/bin:$PATH"
else
  echo "run: rustup toolchain install $version --target wasm32-unknown-unknown" >&2
  exit 2
fi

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
