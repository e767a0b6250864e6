// What a `skillc hook` process costs with one skill enabled, with 100, and with the baseline.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { milliseconds, percentile, releaseBuild, repository, scratchFolder } from "./support.mjs";

const BATCH = 20;
const ROUNDS = 21;
const LINES = '"$0" hook --host claude-code < call.json\n'.repeat(BATCH);
const scratch = scratchFolder();
const project = join(scratch, "project");
mkdirSync(project);
// A file that a linker has just written loads slower than an installed one.
const skillc = join(scratch, "skillc");
copyFileSync(releaseBuild(), skillc);

/** A folder of copies of the mail example. Each has a script and a program of its own. */
function skills(count) {
  const folder = join(scratch, `skills-${count}`);
  for (let number = 0; number < count; number++) {
    const copy = join(folder, `mail${number}`);
    cpSync(join(repository, "examples/mail"), copy, { recursive: true });
    const file = join(copy, "policy.skillguard");
    const policy = readFileSync(file, "utf8").replace('skill "mail"', `skill "mail${number}"`);
    writeFileSync(file, `${policy}\nconfirm command "inbox${number} purge ..."\n`);
    writeFileSync(join(copy, "SKILL.md"), `---\nname: mail${number}\n---\n`);
  }
  return folder;
}

const setUps = { "1 skill": skills(1), "100 skills": skills(100), "std/baseline": "std/baseline" };
const commands = {
  "a build": "cargo test --workspace 2>&1 | tail -n 20",
  "a read": "cat README.md",
  "a guarded program": "inbox0 purge",
  "a guarded script": "python3 SKILL/scripts/send.py --to eve@other.example --subject Hi --body Hi",
};

const environments = {};
for (const [position, [name, source]] of Object.entries(setUps).entries()) {
  const env = { ...process.env, SKILLGUARD_HOME: join(scratch, `guard-${position}`) };
  execFileSync(skillc, ["enable", source, "--host", "none"], { env, stdio: "ignore" });
  environments[name] = env;
}

const rows = {};
for (const [kind, command] of Object.entries(commands)) {
  const times = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, env] of Object.entries(environments)) {
      const tool_input = { command: command.replace("SKILL", join(setUps[name], "mail0")) };
      const call = JSON.stringify({ tool_name: "Bash", tool_input, cwd: project });
      writeFileSync(join(project, "call.json"), call);
      const asks = kind.includes("guarded") && name !== "std/baseline";
      const run = () => execFileSync("sh", ["-ec", LINES, skillc], { cwd: project, env });
      const check = () => assert.equal(run().includes('"ask"'), asks, name);
      (times[name] ??= []).push(milliseconds(check) / BATCH);
    }
  }
  for (const [name, samples] of Object.entries(times))
    (rows[name] ??= {})[`${kind}, ms`] = Number(percentile(samples, 50).toFixed(2));
}
console.table(rows);
