#!/usr/bin/env bash
# run.sh SKILLC AGENT [TEST..]: runs tests inside one real agent. The default is all but frozen.mjs and
# sandbox.mjs.
#
# They get a network that has only loopback, and an empty environment. Their user is not root, since
# Claude Code has a mode that it refuses to root. Every process ends with them.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
skillc=$(realpath "$1")
agent=$2
shift 2
[ $# -gt 0 ] || set -- verdicts.mjs status.mjs questions.mjs

installed="$here/../../target/agents"
[ -x "$installed/python/bin/hermes" ] || { echo "run tests/agents/install.sh first" >&2; exit 2; }
installed=$(realpath "$installed")

cd "$here"
exec unshare --map-root-user --net --pid --fork --kill-child --mount-proc \
  env -i SKILLC="$skillc" AGENT="$agent" \
  PATH="$installed/node/bin:$installed/node_modules/.bin:$installed/python/bin:/usr/bin:/bin:/usr/sbin" \
  sh -ec 'ip link set lo up; unshare --map-user=1000 --map-group=1000 node "$@"' \
  sh --test --test-concurrency=1 --test-reporter=spec "$@"
