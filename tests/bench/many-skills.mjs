// What a `skillc hook` process costs with one skill enabled, with 100, and with the baseline.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { milliseconds, percentile, releaseBuild, repository, scratchFolder } from "./support.mjs";

const BATCH = 20;
const ROUNDS = 21;
const scratch = scratchFolder();
const project = join(scratch, "project");
mkdirSync(project);
// A file that a linker has just written loads slower than an installed one.
const skillc = join(scratch, "skillc");
copyFileSync(releaseBuild(), skillc);

/** A folder of copies of the cloud example, each for a program of its own. */
function skills(count) {
  const folder = join(scratch, `skills-${count}`);
  for (let number = 0; number < count; number++) {
    const copy = join(folder, `cloud${number}`);
    cpSync(join(repository, "examples/cloud"), copy, { recursive: true });
    const file = join(copy, "policy.skillguard");
    const policy = readFileSync(file, "utf8").replaceAll("gcloud", `gcloud${number}x`);
    writeFileSync(file, policy.replace('skill "cloud"', `skill "cloud${number}"`));
  }
  return folder;
}

const setUps = { "1 skill": skills(1), "100 skills": skills(100), "std/baseline": "std/baseline" };
const commands = {
  "no rule's": "cargo test --workspace 2>&1 | tail -n 20",
  "a read": "cat README.md",
  "one skill's": "gcloud0x compute instances delete web",
};

const environments = {};
for (const [position, [name, source]] of Object.entries(setUps).entries()) {
  const env = { ...process.env, SKILLGUARD_HOME: join(scratch, `guard-${position}`) };
  execFileSync(skillc, ["enable", source, "--host", "none"], { env, stdio: "ignore" });
  environments[name] = env;
}

const rows = {};
for (const [kind, command] of Object.entries(commands)) {
  const call = { tool_name: "Bash", tool_input: { command }, cwd: project };
  writeFileSync(join(project, "call.json"), JSON.stringify(call));
  const lines = '"$0" hook --host claude-code < call.json\n'.repeat(BATCH);
  const times = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, env] of Object.entries(environments)) {
      const asks = kind === "one skill's" && name !== "std/baseline";
      const run = () => execFileSync("sh", ["-ec", lines, skillc], { cwd: project, env });
      const check = () => assert.equal(run().includes('"ask"'), asks, name);
      (times[name] ??= []).push(milliseconds(check) / BATCH);
    }
  }
  for (const [name, samples] of Object.entries(times))
    (rows[name] ??= {})[`${kind}, ms`] = Number(percentile(samples, 50).toFixed(2));
}
console.table(rows);
