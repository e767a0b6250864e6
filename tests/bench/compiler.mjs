// How the compiler's time and memory grow with the number of actions, and `check` beside `opa check`.
// Needs GNU time and `opa` on PATH.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import {
  doors,
  milliseconds,
  percentile,
  releaseBuild,
  repository,
  scratchFolder,
} from "./support.mjs";

const skillc = releaseBuild();
const folder = scratchFolder();

function measure(command, policy, status) {
  writeFileSync(join(folder, "policy.skillguard"), policy);
  let ran;
  const times = Array.from({ length: 7 }, () => {
    rmSync(join(folder, "skillguard"), { recursive: true, force: true });
    return milliseconds(
      () =>
        (ran = spawnSync("time", ["-f", "%M", skillc, command], { cwd: folder, encoding: "utf8" })),
    );
  });
  assert.equal(ran.status, status, ran.error ?? ran.stderr);
  return {
    ms: percentile(times, 50),
    MiB: Number(ran.stderr.trim().split("\n").at(-1)) / 1024,
    said: ran.stderr,
  };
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
    rows.push({
      command,
      actions,
      ms: Math.round(now.ms),
      "x time": growth("ms"),
      MiB: Math.round(now.MiB),
      "x memory": growth("MiB"),
    });
    last = now;
  }
}
console.table(rows);

const hard = measure("check", pigeons(16), 1);
assert.match(hard.said, /could not prove/);
console.log(`17 pigeons in 16 holes: "could not prove" after ${Math.round(hard.ms)} ms`);

/** Writes 200 variants of the front-door policy in both languages. Each reads `field` of the state. */
function writePeers(field) {
  const read = (path) => readFileSync(join(repository, path), "utf8");
  const ours = read("examples/front-door/policy.skillguard");
  const theirs = read("tests/bench/policies/front-door.rego");
  const state = read("examples/front-door/state.schema.json");
  const envelope = JSON.parse(read("compiler/core/src/schema/envelope.schema.json"));
  writeFileSync(
    join(folder, "input.json"),
    JSON.stringify({
      type: "object",
      properties: { envelope, state: JSON.parse(state), now: { type: "number" } },
    }),
  );
  for (let door = 0; door < 200; door++) {
    const skill = join(folder, `doors/${door}`);
    const vary = (text) =>
      text
        .replaceAll("front_door", `door${door}`)
        .replace("30", `${10 + door}`)
        .replaceAll("deny_mode", field);
    mkdirSync(skill, { recursive: true });
    writeFileSync(join(skill, "state.schema.json"), state);
    writeFileSync(
      join(skill, "policy.skillguard"),
      vary(ours.split("\ntest ")[0].replace(/script .*/, "")),
    );
    writeFileSync(
      join(skill, "policy.rego"),
      vary(theirs).replace("package door", `package door${door}`),
    );
  }
}

const checkers = {
  "skillc check": [skillc, "check", "doors"],
  "opa check": ["opa", "check", "--schema", "input.json", "doors"],
};
const passes = ([program, ...flags]) => spawnSync(program, flags, { cwd: folder }).status === 0;
writePeers("misspelt");
assert(!Object.values(checkers).some(passes), "a checker does not use the schema");
writePeers("deny_mode");
const rounds = Array.from({ length: 11 }, () =>
  Object.values(checkers).map((line) => milliseconds(() => assert(passes(line), line.join(" ")))),
);
Object.keys(checkers).forEach((name, at) =>
  console.log(
    `${name} on 200 policies: ${Math.round(
      percentile(
        rounds.map((round) => round[at]),
        50,
      ),
    )} ms`,
  ),
);
