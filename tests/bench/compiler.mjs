// How the compiler's time and memory grow with the number of actions. Needs GNU time.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { doors, milliseconds, percentile, releaseBuild, scratchFolder } from "./support.mjs";

const [skillc, folder] = [releaseBuild(), scratchFolder()];

function measure(command, policy, status) {
  writeFileSync(join(folder, "policy.skillguard"), policy);
  let ran;
  const times = Array.from({ length: 7 }, () => {
    rmSync(join(folder, "skillguard"), { recursive: true, force: true });
    return milliseconds(() => (ran = spawnSync("time", ["-f", "%M", skillc, command], { cwd: folder, encoding: "utf8" })));
  });
  assert.equal(ran.status, status, ran.error ?? ran.stderr);
  return { ms: percentile(times, 50), MiB: Number(ran.stderr.trim().split("\n").at(-1)) / 1024, said: ran.stderr };
}

/** More pigeons than holes, which takes a SAT solver exponentially many steps to refute. */
function pigeons(holes) {
  const names = Array.from({ length: holes + 1 }, (_, pigeon) => `state.p${pigeon}`);
  const clauses = names.flatMap((name, at) => [
    `require ${name} in ${JSON.stringify([...Array(holes).keys()])}`,
    ...names.slice(0, at).map((other) => `require ${name} != ${other}`),
  ]);
  return `skill "pigeons" schema state { ... } action "a" { effect payment ${clauses.join("\n")} }`;
}

const rows = [];
for (const command of ["check", "build"]) {
  let last;
  for (const actions of [20, 200, 2000, 20000]) {
    const now = measure(command, doors(actions), 0);
    const growth = (key) => (last ? Number((now[key] / last[key]).toFixed(1)) : "");
    rows.push({ command, actions, ms: Math.round(now.ms), "x time": growth("ms"), MiB: Math.round(now.MiB), "x memory": growth("MiB") });
    last = now;
  }
}
console.table(rows);

const hard = measure("check", pigeons(16), 1);
assert.match(hard.said, /could not prove/);
console.log(`17 pigeons in 16 holes: "could not prove" after ${Math.round(hard.ms)} ms`);
