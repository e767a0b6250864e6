#!/usr/bin/env bash
# Starts a broker, the gate and the agents on loopback, sends the workload, and cleans up.
# It needs nats-server and Python. $SKILLC names a built skillc; without it, Cargo builds one.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
command -v nats-server >/dev/null || { echo "install nats-server first, such as with: apt install nats-server" >&2; exit 2; }
if [ -z "${SKILLC:-}" ]; then
  cargo build --release --quiet --manifest-path "$here/../../Cargo.toml" --target-dir "$here/../../target"
  SKILLC="$here/../../target/release/skillc"
fi

work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
python=python3
if ! python3 -c 'import nats' 2>/dev/null; then
  python3 -m venv "$work/python" && "$work/python/bin/pip" install --quiet -r "$here/requirements.txt" >&2
  python="$work/python/bin/python"
fi

# wait_for FILE TEXT
wait_for() {
  for _ in $(seq 300); do grep -qs "$2" "$1" && return; sleep 0.1; done
  cat "$1" >&2
  exit 2
}

export SKILLC SKILLGUARD_HOME="$work/guard" SKILL="$here/../smart-home"
for user in GATE MANAGER_AGENT IOT_AGENT; do
  export "NATS_PASSWORD_$user=p$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')"
done
"$SKILLC" enable "$SKILL" --host none 2>/dev/null
echo "$NATS_PASSWORD_GATE" >"$SKILLGUARD_HOME/password"
cat >>"$SKILLGUARD_HOME/config.toml" <<EOF

[gate]
user = "gate"
password_file = "password"
recipients = { iot_agent = "smart-home" }
url = ""
EOF
"$SKILLC" gate --print-config manager_agent >"$work/nats.conf"

nats-server -a 127.0.0.1 -p -1 -sd "$work/data" -c "$work/nats.conf" 2>"$work/nats.log" &
wait_for "$work/nats.log" "Server is ready"
NATS_URL="nats://$(sed -n 's/.*client connections on //p' "$work/nats.log")"
export NATS_URL
sed -i.old "s|^url = .*|url = \"$NATS_URL\"|" "$SKILLGUARD_HOME/config.toml"
"$SKILLC" gate 2>"$work/gate.log" &
wait_for "$work/gate.log" '"ready"'

"$python" "$here/agents.py"
