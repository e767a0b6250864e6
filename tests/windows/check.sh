#!/usr/bin/env bash
# check.sh [CARGO_FLAG..]: has Clippy check crates for Windows. The default is the gate with all that it depends
# on, which covers each line that differs there. Nothing is linked or run, so no C is compiled either.
set -euo pipefail
cd "$(dirname "$0")/../.."
target=x86_64-pc-windows-msvc
version=1.95.0
toolchain="${XDG_CACHE_HOME:-$HOME/.cache}/skillc/rust-windows-$version"
[ -x "$toolchain/bin/cargo" ] || micromamba create -q -y -p "$toolchain" -c conda-forge "rust=$version" "rust-std-$target=$version"

export PATH="$toolchain/bin:$PATH"
export "CC_${target//-/_}=$PWD/tests/windows/no-compiler.sh" "AR_${target//-/_}=$PWD/tests/windows/no-compiler.sh"
cargo-clippy clippy --locked --target "$target" --target-dir target/windows "${@:--pskillguard-gate}" -- -D warnings
