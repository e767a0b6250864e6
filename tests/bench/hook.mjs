// A whole `skillc hook` process beside `opa eval`, on the front-door policy. Needs `opa` on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { milliseconds, percentile, releaseBuild, repository, scratchFolder } from "./support.mjs";

const cwd = scratchFolder();
/** A file that a linker has just written loads slower than an installed one, so both run from a copy. */
function installed(program) {
  const copy = join(cwd, basename(program));
  copyFileSync(program, copy);
  return copy;
}
const skillc = installed(releaseBuild());
const opa = installed(execFileSync("sh", ["-c", "command -v opa"], { encoding: "utf8" }).trim());
const skill = join(repository, "examples/front-door");
const rego = join(repository, "tests/bench/policies/front-door.rego");
const env = { ...process.env, SKILLGUARD_HOME: join(cwd, "guard") };
execFileSync(skillc, ["enable", skill, "--host", "none"], { env, stdio: "ignore" });
appendFileSync(join(cwd, "guard/config.toml"), '[[state]]\nfile = "state.json"\n');
const request = JSON.parse(readFileSync(join(skill, "fixtures/stale-request.json")));
request.envelope.sender_id = request.state.lease.grantee = "agent";
writeFileSync(
  join(cwd, "call.json"),
  JSON.stringify({
    tool_name: "Bash",
    tool_input: { command: "bash scripts/unlock.sh" },
    cwd: skill,
  }),
);
const BATCH = 20;

// A host starts a hook from a shell. The hook also parses the command, reads the state and commits to its log.
const engines = {
  "skillc hook": {
    line: '"$0" hook --host claude-code < call.json',
    allows: (printed) => printed === "",
  },
  "opa eval": {
    line: '"$2" eval -I -f raw -d "$1" data.door.allow < request.json',
    allows: (printed) => printed === "true\n".repeat(BATCH),
  },
};
const rows = {};
for (const [kind, age] of [
  ["allowed", 1],
  ["denied", 187],
]) {
  const times = { "skillc hook": [], "opa eval": [] };
  for (let round = 0; round < 31; round++) {
    request.now = Math.floor(Date.now() / 1000);
    request.state.presence_observed_at = request.now - age;
    writeFileSync(join(cwd, "guard/state.json"), JSON.stringify(request.state));
    writeFileSync(join(cwd, "request.json"), JSON.stringify(request));
    for (const [name, { line, allows }] of Object.entries(engines)) {
      const run = () =>
        execFileSync("sh", ["-ec", `${line}\n`.repeat(BATCH), skillc, rego, opa], {
          cwd,
          env,
          encoding: "utf8",
        });
      times[name].push(
        milliseconds(() => assert.equal(allows(run()), kind === "allowed", name)) / BATCH,
      );
    }
  }
  for (const name of Object.keys(engines))
    (rows[name] ??= {})[`${kind} ms`] = Number(percentile(times[name], 50).toFixed(2));
}
console.table(rows);
