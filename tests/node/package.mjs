// Runs in a built copy of examples/front-door, where the packed package has been installed.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { build, compile, complete, diff, format, inspect, load, runTests, samples } from "skillguard";

const read = (name) => readFileSync(name, "utf8");
const text = read("policy.skillguard");
const files = (source) => ({ "policy.skillguard": source, "./state.schema.json": readFileSync("state.schema.json") });
const [requests, decisions] = ["requests.jsonl", "decisions.jsonl"].map((name) => read(name).trim().split("\n"));
const benign = requests.at(-1);

test("every way to get a policy gives skillc's bytes", async () => {
  const { policy, diagnostics } = await compile(files(`\uFEFF${text.replaceAll("\n", "\r\n")}`));
  assert.deepEqual(diagnostics, []);
  const [bundle, wasm] = [read("skillguard/policy.json"), readFileSync("skillguard/policy.wasm")];
  assert.equal(policy.bundle, bundle);
  assert.deepEqual(Buffer.from(policy.wasm), wasm);
  assert.equal((await inspect(policy)).outputs["rust/src/rules.rs"], read("skillguard/rust/src/rules.rs"));
  const plain = new URL("skillguard/actions/unlock_front_door.json", import.meta.url);
  for (const source of [bundle, JSON.parse(bundle), Buffer.from(bundle), wasm, new WebAssembly.Module(wasm), plain]) {
    assert.deepEqual(requests.map((await load(source)).decideJson), decisions);
  }
  assert.equal(policy.decide(JSON.parse(benign)).verdict, "allow");
});

test("a flaw gives diagnostics, and no policy unless one is asked for", async () => {
  const flawed = files(text.replace(/require G6.*/, ""));
  const { policy, diagnostics } = await compile(flawed);
  assert.equal(policy, null);
  assert.deepEqual(diagnostics.map(({ code, line }) => [code, line]), [["missing-freshness", 13]]);
  assert.equal((await compile(flawed, { unproved: true })).policy.decide(diagnostics[0].counterexample).verdict, "allow");
  for (const broken of ["[".repeat(100_000), 'skill "\ud83d', ""]) assert.equal((await compile(files(broken))).policy, null);
});

test("text keeps its 64-bit integers, and params are set", async () => {
  const source = 'skill "s" param id = 1 action "unlock(front_door)" { effect stdout args { n: integer } require args.n == id }';
  const { policy } = await compile({ "a/b.skillguard": source }, { entry: "a/b.skillguard", params: { id: 9007199254740993n } });
  const verdict = (n) => policy.decide(benign.replace('"action":', `"args":{"n":${n}},"action":`)).verdict;
  assert.deepEqual(["9007199254740993", "9007199254740992"].map(verdict), ["allow", "deny"]);
});

test("format and diff", async () => {
  assert.equal(await format(text.replaceAll("\n  ", "\n")), text);
  await assert.rejects(format("action {"), /line 1, column 8/);
  const [old, looser] = [(await compile(files(text))).policy, files(text.replace("30s", "2m"))];
  const { relation, witnesses } = await diff(old, looser);
  assert.deepEqual([relation, old.decide(witnesses[0]).verdict], ["looser", "deny"]);
  assert.equal((await diff(looser, old.bundle)).relation, "tighter");
  await assert.rejects(diff(old, files("action")), /does not compile/);
});

test("build gives each file that skillc writes", async () => {
  const built = await build((await compile(files(text))).policy);
  const written = read("skillguard/.skillc-outputs").split("\n").filter((line) => line !== "" && !line.startsWith("#"));
  assert.deepEqual(Object.keys(built).sort(), written.sort());
  for (const path of written) assert.deepEqual(Buffer.from(built[path]), readFileSync(`skillguard/${path}`), path);
});

test("runTests places a failure, and takes params", async () => {
  const source = 'skill "s" param n = 1 action "a" { effect stdout limit rate: n per 1h }\ntest "t" { send "a" send "a"\nexpect deny }';
  const passed = await runTests(files(source));
  assert.deepEqual([passed.tests[0].failure, passed.never_failed], [null, []]);
  const failed = await runTests(files(source), { params: { n: 2 } });
  assert.deepEqual([failed.tests[0].failure.line, failed.never_failed[0].id], [3, "rate"]);
  assert.equal(await runTests(files("action")), null);
});

test("samples gives a request that the action allows", async () => {
  const [{ rule, request_text }] = await samples(files(text));
  const { verdict, action } = (await compile(files(text))).policy.decide(request_text);
  assert.deepEqual([verdict, action], ["allow", rule]);
  assert.deepEqual(await samples(files("action")), []);
});

test("complete offers the other files to import", async () => {
  const given = { "policy.skillguard": "", "a.skillguard": "import ", "b.json": "" };
  const items = await complete(given, { file: "a.skillguard", line: 0, character: 7 });
  assert.deepEqual(items.slice(0, 2).map(({ label }) => label), ['"policy.skillguard"', '"std/baseline"']);
});

test("a bad call rejects, and a bad request is denied", async () => {
  await assert.rejects(compile({}), /cannot read `policy.skillguard`/);
  await assert.rejects(compile({ "policy.skillguard": 5 }), /is not text/);
  await assert.rejects(load('{"format": 99}'), /cannot read the policy/);
  const { policy } = await compile(files(text));
  for (const request of [undefined, null, "{", { now: 1n }]) assert.equal(policy.decide(request).failed[0].id, "request");
});

test("1 MiB is decided, and a byte more is refused", async () => {
  const policy = await load(readFileSync("skillguard/policy.wasm"));
  assert.deepEqual([0, 1, 0].map((more) => policy.decide(benign.padEnd(2 ** 20 + more)).verdict), ["allow", "deny", "allow"]);
});

test("a million calls leave an instance's memory flat", () => {
  const { memory, skillguard_input, skillguard_decide } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync("skillguard/policy.wasm"))).exports;
  const inputs = [...requests, "{", benign.replace(/"now":\d+/, "$&.25")].map((request) => Buffer.from(request));
  const sizes = new Set();
  for (let call = 0; call < 1_000_000; call++) {
    const input = inputs[call % inputs.length];
    const place = skillguard_input(input.length);
    new Uint8Array(memory.buffer).set(input, place);
    skillguard_decide(input.length);
    if (call > inputs.length) sizes.add(memory.buffer.byteLength);
  }
  assert.equal(sizes.size, 1);
});
