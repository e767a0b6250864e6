#!/usr/bin/env bash
# Builds the npm package into dist/.
set -euo pipefail
cd "$(dirname "$0")"
target=../../target/wasm32
(
  source ../../runtime/kernel/wasm32.sh
  export RUSTFLAGS="-C link-arg=-zstack-size=4194304 --remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
  cargo build --locked --profile web --target wasm32-unknown-unknown --target-dir "$target" -p skillguard-js
)
rm -rf dist
cargo run --locked --manifest-path bindgen/Cargo.toml --target-dir ../../target/outside -- \
  "$target/wasm32-unknown-unknown/web/skillguard_js.wasm" dist
cp ../emit/src/wasm/policy.mjs ../emit/src/wasm/policy.d.mts ../../LICENSE dist
npx --no -- tsc -p .
