#!/usr/bin/env bash
# Installs the nats-server of the cluster's tests into target/nats. They run it with only loopback.
set -euo pipefail
cd "$(dirname "$0")/../.."
python3 -m venv target/nats
target/nats/bin/pip install -q --require-hashes --only-binary :all: -r tests/nats/requirements.txt
