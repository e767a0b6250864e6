#!/usr/bin/env bash
# run.sh PYTHON [ARGUMENT..]: runs these tests with a Python that has the wheel and requirements.txt.
# They get a network that has only loopback, a fresh home and an empty environment.
set -euo pipefail
scripts=$(realpath "$(dirname "$1")")
python="$scripts/$(basename "$1")"
shift
home=$(mktemp -d)
trap 'rm -r "$home"' EXIT
cd "$(dirname "$0")"
unshare --map-root-user --net env -i HOME="$home" PATH="$scripts:/usr/bin:/bin:/usr/sbin" \
  sh -ec 'ip link set lo up; exec "$@"' sh "$python" -m pytest -q -p no:cacheprovider "$@"
