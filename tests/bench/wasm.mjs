// Our module beside OPA's for the front-door policy, in one Node process. Needs `opa` on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { loadPolicy } from "@open-policy-agent/opa-wasm";

import {
  doors,
  milliseconds,
  percentile,
  releaseBuild,
  repository,
  scratchFolder,
} from "./support.mjs";

const skillc = releaseBuild();
const cwd = scratchFolder();
const skill = join(repository, "examples/front-door");
const rego = join(repository, "tests/bench/policies/front-door.rego");
execFileSync(skillc, ["build", skill, "--out", "ours"], { cwd });
execFileSync("opa", ["build", "-t", "wasm", "-O", "2", "-e", "door/allow", rego], { cwd });
const modules = {
  skillguard: readFileSync(join(cwd, "ours/policy.wasm")),
  opa: execFileSync("tar", ["-xzOPf", "bundle.tar.gz", "/policy.wasm"], { cwd }),
};
const ours = await (await import(pathToFileURL(join(cwd, "ours/policy.mjs")).href)).load();
const theirs = await loadPolicy(modules.opa);
const encoder = new TextEncoder();
// Each takes text and gives a parsed result. OPA's SDK is made for objects, and bytes are its shortcut.
const engines = {
  skillguard: (text) => ours.decide(text).verdict === "allow",
  opa: (text) => theirs.evaluate(JSON.parse(text))[0]?.result === true,
  "opa, given bytes": (text) => theirs.evaluate(encoder.encode(text).buffer)[0]?.result === true,
};

const CALLS = 2000;
const nanoseconds = (decide) =>
  (milliseconds(() => Array.from({ length: CALLS }, decide)) * 1e6) / CALLS;

const denied = JSON.stringify(JSON.parse(readFileSync(join(skill, "fixtures/stale-request.json"))));
const requests = { allowed: denied.replace("1799999813", "1799999998"), denied };
const rows = Object.fromEntries(
  Object.entries(modules).map(([name, bytes]) => [name, { bytes: bytes.length }]),
);
for (const [kind, request] of Object.entries(requests)) {
  const times = Object.fromEntries(Object.keys(engines).map((name) => [name, []]));
  for (let round = 0; round < 31; round++) {
    for (const [name, allows] of Object.entries(engines)) {
      assert.equal(allows(request), kind === "allowed");
      times[name].push(nanoseconds(() => allows(request)));
    }
  }
  for (const name of Object.keys(engines))
    (rows[name] ??= {})[`${kind} ns`] = Math.round(percentile(times[name], 50));
}
console.table(rows);

async function amongActions(count) {
  writeFileSync(join(cwd, "policy.skillguard"), doors(count));
  execFileSync(skillc, ["build", "--out", `doors${count}`], { cwd });
  const policy = await (
    await import(pathToFileURL(join(cwd, `doors${count}/policy.mjs`)).href)
  ).load();
  const request = requests.allowed.replaceAll("front_door", count - 1);
  return () => assert.equal(policy.decide(request).verdict, "allow");
}
const sized = [await amongActions(10), await amongActions(10_000)];
const rounds = Array.from({ length: 101 }, () => sized.map(nanoseconds));
const [few, many] = sized.map((_, at) =>
  Math.round(
    percentile(
      rounds.map((round) => round[at]),
      50,
    ),
  ),
);
console.log(`Our module takes ${few} ns among 10 actions, and ${many} ns among 10,000`);
