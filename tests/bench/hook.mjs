// A whole `skillc hook` process beside `opa eval`, on the front-door policy. Needs `opa` on PATH.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { milliseconds, percentile, releaseBuild, repository, scratchFolder } from "./support.mjs";

const [skillc, cwd] = [releaseBuild(), scratchFolder()];
const [skill, rego] = ["examples/front-door", "tests/bench/policies/front-door.rego"].map((path) => join(repository, path));
const env = { ...process.env, SKILLGUARD_HOME: join(cwd, "guard") };
execFileSync(skillc, ["enable", skill, "--host", "none"], { env, stdio: "ignore" });
appendFileSync(join(cwd, "guard/config.toml"), '[[state]]\nfile = "state.json"\n');
const request = JSON.parse(readFileSync(join(skill, "fixtures/stale-request.json")));
request.envelope.sender_id = request.state.lease.grantee = "agent";
const call = JSON.stringify({ tool_name: "Bash", tool_input: { command: "bash scripts/unlock.sh" }, cwd: skill });
const printed = (program, words, input) => spawnSync(program, words, { env, input, encoding: "utf8" });

// The hook also parses the command, reads the state from a file, and commits to its log.
const engines = {
  "skillc hook": () => (({ status, stdout }) => status === 0 && stdout === "")(printed(skillc, ["hook", "--host", "claude-code"], call)),
  "opa eval": () => printed("opa", ["eval", "-I", "-f", "raw", "-d", rego, "data.door.allow"], JSON.stringify(request)).stdout === "true\n",
  "an empty process": (expected) => printed("true", [], "").status === 0 && expected,
};
const rows = {};
for (const [kind, age] of [["allowed", 1], ["denied", 187]]) {
  const times = Object.fromEntries(Object.keys(engines).map((name) => [name, []]));
  for (let round = 0; round < 101; round++) {
    request.now = Math.floor(Date.now() / 1000);
    request.state.presence_observed_at = request.now - age;
    writeFileSync(join(cwd, "guard/state.json"), JSON.stringify(request.state));
    for (const [name, allows] of Object.entries(engines)) times[name].push(milliseconds(() => assert.equal(allows(age === 1), age === 1, name)));
  }
  for (const name of Object.keys(engines)) (rows[name] ??= {})[`${kind} ms`] = Number(percentile(times[name], 50).toFixed(2));
}
console.table(rows);
