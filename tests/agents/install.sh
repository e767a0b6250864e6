#!/usr/bin/env bash
# Installs the real agents into target/agents. It needs micromamba and Python 3.11, and takes 3 GB.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
mkdir -p "$here/../../target/agents"
cd "$here/../../target/agents"

# OpenClaw needs a newer Node than Debian has.
[ -x node/bin/node ] || micromamba create -q -y -p "$PWD/node" -c conda-forge 'nodejs>=24.16,<25'
cp "$here/package.json" "$here/package-lock.json" .
PATH="$PWD/node/bin:$PATH" npm ci --no-audit --no-fund

python3 -m venv python
python/bin/pip install -q -r "$here/requirements.txt"
