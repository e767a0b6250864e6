#!/usr/bin/env bash
# Puts skillc for this machine into native/, beside any for other machines. SKILLC_BINARY names one that is
# built already.
set -euo pipefail
cd "$(dirname "$0")"
if [ -z "${SKILLC_BINARY:-}" ]; then
  cargo build --release --locked --bin skillc --manifest-path ../../Cargo.toml --target-dir ../../target
  SKILLC_BINARY=../../target/release/skillc
fi
folder="native/$(node -p 'process.platform + "-" + process.arch')"
mkdir -p "$folder"
cp "$SKILLC_BINARY" "$folder"
