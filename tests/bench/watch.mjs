// How long `replay` takes for 100,000 calls, and what watching adds to a hook process.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { milliseconds, percentile, releaseBuild, repository, scratchFolder } from "./support.mjs";

const home = scratchFolder();
const cwd = join(home, "project");
mkdirSync(cwd);
// A file that a linker has just written loads slower than an installed one.
const skillc = join(home, "skillc");
copyFileSync(releaseBuild(), skillc);
const inFolder = (name) => ({
  cwd,
  env: { PATH: process.env.PATH, HOME: home, SKILLGUARD_HOME: join(home, name) },
  encoding: "utf8",
});

const lines = readFileSync(join(repository, "tests/baseline/studied.jsonl"), "utf8").trim();
const ofAgent = lines.split("\n").flatMap((line) => JSON.parse(line).calls);
const workloads = {
  "an agent's own calls, under std/baseline": {
    policy: "std/baseline",
    call: (n) => ofAgent[n % ofAgent.length],
  },
  "calls of a server's tools, under a learnt policy": {
    call: (n) => ({
      tool: `mail/send_${n % 20}`,
      input: { to: [`person${n % 50}@acme.example`], body: `Message number ${n}.` },
    }),
  },
};
for (const [name, { policy, call }] of Object.entries(workloads)) {
  const trace = (first) => ({
    label: "benign",
    calls: Array.from({ length: 20 }, (_, n) => call(first + n)),
  });
  const traces = Array.from({ length: 5000 }, (_, n) => JSON.stringify(trace(20 * n)));
  writeFileSync(join(cwd, "traces.jsonl"), traces.join("\n"));
  if (!policy) {
    const learnt = execFileSync(skillc, ["learn", "traces.jsonl"], inFolder("none"));
    writeFileSync(join(cwd, "learnt.skillguard"), learnt);
  }
  const words = ["replay", policy ?? "learnt.skillguard", "traces.jsonl", "--format", "json"];
  const replay = () =>
    assert.equal(JSON.parse(spawnSync(skillc, words, inFolder("none")).stdout).benign, 5000);
  const times = [0, 1, 2].map(() => milliseconds(replay));
  console.log(`replay of 100,000 ${name}: ${(percentile(times, 50) / 1000).toFixed(1)} s`);
}

const BATCH = 20;
const modes = { enforced: [], watched: ["--watch"] };
for (const [mode, flags] of Object.entries(modes)) {
  const words = ["enable", "std/baseline", "--host", "none", ...flags];
  execFileSync(skillc, words, { ...inFolder(mode), stdio: "ignore" });
}
const rows = {};
for (const command of ["npm test", "git push --force"]) {
  const event = { tool_name: "Bash", tool_input: { command }, cwd };
  writeFileSync(join(cwd, "call.json"), JSON.stringify(event));
  const script = '"$0" hook --host claude-code < call.json\n'.repeat(BATCH);
  const times = { enforced: [], watched: [] };
  for (let round = 0; round < 51; round++) {
    for (const mode of Object.keys(modes)) {
      const run = () => execFileSync("sh", ["-ec", script, skillc], inFolder(mode));
      times[mode].push(milliseconds(run) / BATCH);
    }
  }
  const [enforced, watched] = Object.values(times).map((samples) => percentile(samples, 50));
  rows[command] = {
    "enforced ms": enforced.toFixed(2),
    "watched ms": watched.toFixed(2),
    ratio: (watched / enforced).toFixed(2),
  };
}
console.table(rows);
