#!/usr/bin/env bash
# Installs skillc outside the checkout in each way, and builds an example with each. The wheel and the npm
# tarball have to be built, as .ci/run does.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
outside=$(mktemp -d)
trap 'rm -r "$outside"' EXIT
cd "$outside"

# builds_example SKILLC
builds_example() {
  rm -rf wallet && mkdir wallet
  cp "$checkout"/examples/wallet/{SKILL.md,policy.skillguard,state.schema.json} wallet
  "$1" build wallet --deny-warnings
  test -s wallet/skillguard/policy.wasm
  "$1" explain missing-lease | grep lease >/dev/null
}

# A debug build, so that the dependencies need not be compiled again.
(cd "$checkout" && cargo install --locked --debug --target-dir target --root "$outside/git" --git "file://$checkout" skillguard-cli)
builds_example git/bin/skillc

# The crates as a registry would get them. Cargo's own check builds each alone, which takes far longer.
rm -f "$checkout"/target/package/*.crate
(cd "$checkout" && cargo package --quiet --workspace --locked --allow-dirty --no-verify)
mkdir crates
{
  printf '[workspace]\nresolver = "3"\nmembers = ["skillguard-*"]\n[patch.crates-io]\n'
  for crate in "$checkout"/target/package/*.crate; do
    tar -xzf "$crate" -C crates
    folder=$(basename "$crate" .crate)
    echo "${folder%-*} = { path = \"$folder\" }"
  done
  # With the same profiles, the dependencies need not be compiled again.
  sed -n '/^\[profile/,$p' "$checkout/Cargo.toml"
} >crates/Cargo.toml
cp "$checkout/Cargo.lock" crates
(cd crates && cargo install --locked --debug --target-dir "$checkout/target" --root . --path skillguard-cli-*)
builds_example crates/bin/skillc

# From here on, PATH holds only these.
python3 -m venv python
mkdir tools
for tool in node npm sh rm mkdir cp grep; do ln -s "$(command -v $tool)" tools; done
PATH="$outside/tools"

python/bin/pip install -q --no-index "$checkout"/target/wheels/skillguard-*.whl
builds_example python/bin/skillc
python/bin/python -c 'import skillguard; assert skillguard.load("wallet/skillguard").skill == "wallet"'

echo '{}' >package.json
npm install --offline --no-audit --no-fund "$checkout"/compiler/js/skillguard-*.tgz
builds_example node_modules/.bin/skillc
