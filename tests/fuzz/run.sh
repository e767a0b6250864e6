#!/usr/bin/env bash
# Usage: run.sh policy|schema|request|bundle|observe|shell|tool|trace|skill [SECONDS]
# An input that fails is saved in inputs/, where `cargo test` replays it.
set -euo pipefail
cd "$(dirname "$0")"
export SKILLC_FUZZ=$1

coverage=(level=4 inline-8bit-counters pc-table trace-compares)
export RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}"
# Naming the target keeps those flags from build scripts.
host=$(rustc --print host-tuple)
cargo build --quiet --release --target "$host"

mkdir -p "target/corpus/$1"
case $1 in
  policy) seeds=(../../examples/*/*.skillguard ../../{grammar/tests,tests/fixtures/format-*,compiler/core/std,compiler/core/tests/diagnostics}/*.skillguard) ;;
  schema) seeds=(../../examples/*/*.schema.json ../../compiler/core/src/schema/*.json) ;;
  bundle) seeds=(../fixtures/format-*/policy.json) ;;
  observe) seeds=(inputs/shell/*) ;;
  *) seeds=() ;;
esac
# A line that uses up the limit on work takes 20 seconds here: it is read several times, with coverage on.
"target/$host/release/skillguard-fuzz" -max_total_time="${2:-300}" -max_len=16384 -timeout=60 -rss_limit_mb=2048 \
  -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="inputs/$1/" ${seeds[0]:+-seed_inputs="$(IFS=,; echo "${seeds[*]}")"} "target/corpus/$1" "inputs/$1"
