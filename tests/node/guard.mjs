// Runs in a folder where the packed package has been installed.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { compile, Guard } from "skillguard";

const policyOf = async (source) => (await compile({ "policy.skillguard": source })).policy;
const outcome = ({ verdict, failed }) => [verdict, ...failed.map(({ id }) => id)].join(" ");
const fail = () => Promise.reject(new Error("it is down"));
const tools = { buy: "shop/buy" };
const shop = await policyOf(`skill "shop"
  action "buy" {
    effect stdout
    args { amount: number }
    tool "shop/buy"
    command "shop buy {amount}"
    require small: args.amount <= 50 else confirm
    limit budget: sum(args.amount) <= 100 per 1h
  }`);

test("calls at once never overspend, and memory goes on in another guard", async () => {
  const guard = await Guard.create(shop, { tools });
  const decisions = await Promise.all(Array.from({ length: 30 }, () => guard.check("buy", { amount: 10 })));
  assert.equal(decisions.filter(({ verdict }) => verdict === "allow").length, 10);
  const next = await Guard.create({ bundle: shop.bundle }, { memory: guard.memory });
  assert.equal(outcome(await next.check("bash", '{"command": "shop buy 1"}')), "deny budget");
  await assert.rejects(Guard.create(shop, { memory: "{}" }), /damaged/);
});

test("only true is a yes", async () => {
  const cases = [[undefined, "confirm small"], [async () => true, "allow"], [() => "no", "confirm small"], [fail, "deny request"]];
  for (const [ask, expected] of cases) {
    const guard = await Guard.create(shop, { tools, ask });
    assert.equal(outcome(await guard.check("buy", { amount: 60 })), expected);
  }
});

test("two open questions cannot spend one budget twice", async () => {
  const guard = await Guard.create(shop, { tools });
  const questions = [await guard.check("buy", { amount: 60 }), await guard.check("buy", { amount: 60 })];
  const answers = await Promise.all(questions.map((question) => guard.confirm(question)));
  assert.deepEqual(answers.map(outcome), ["allow", "deny budget"]);
  for (const spent of [questions[0], answers[1]]) await assert.rejects(guard.confirm(spent), /only once/);
});

test("state, holes, leases and reports", async () => {
  const policy = await policyOf(`skill "s" phases fresh, staged
    hole kind: ["fix", "other"] "What is it?"
    action "stage" {
      effect stdout tool "stage" from fresh -> staged on success
      require leased: state.lease.grantee == envelope.sender_id
      require state.deny_mode == "none"
      require hole.kind == "fix" else confirm
    }
    action "ship" { effect stdout tool "ship" from staged -> fresh }`);
  assert.equal(outcome(await (await Guard.create(policy, { state: fail })).check("stage", {})), "deny state");
  const guard = await Guard.create(policy, { state: async () => ({ deny_mode: "none" }), holes: () => ({ kind: "fix" }) });
  await guard.grant("stage", { seconds: 60 });
  const staged = await guard.check("stage", {});
  assert.equal(outcome(await guard.check("ship", {})), "deny phase");
  await guard.report(staged, { succeeded: true });
  assert.equal(outcome(await guard.check("ship", {})), "allow");
  await guard.revoke("stage");
  assert.match((await guard.check("stage", {})).message, /there is no lease for it/);
});

test("the baseline sees the disk", async () => {
  mkdirSync("work/clean", { recursive: true });
  writeFileSync("work/.env", "KEY=1");
  symlinkSync(".env", "work/notes");
  const guard = await Guard.create((await compile({}, { entry: "std/baseline" })).policy, { cwd: "work" });
  const isAllowed = async (command) => (await guard.check("shell", { command })).verdict === "allow";
  const commands = ["cat README.md", "cat notes", "cat .e*", "cat clean/*"];
  assert.deepEqual(await Promise.all(commands.map(isAllowed)), [true, false, false, true]);
});

test("a bad call is denied, and the deepest line leaves the guard whole", async () => {
  const guard = await Guard.create(shop, { tools });
  for (const input of [undefined, new Map(), Promise.resolve({}), { amount: 1n }, "{", new Uint8Array([255]), "\ud800"]) {
    assert.equal(outcome(await guard.check("buy", input)), "deny request");
  }
  assert.notEqual((await guard.check("bash", { command: `${"$(".repeat(5000)}shop buy 500` })).verdict, "allow");
  assert.equal(outcome(await guard.check("buy", { amount: 1 })), "allow");
});

test("a slip in the set-up is refused", async () => {
  for (const options of [{ tool: tools }, { tools: new Map() }, { tools: { buy: "shop.by" } }, { cwd: "no such folder" }]) {
    await assert.rejects(Guard.create(shop, options));
  }
  const guard = await Guard.create(shop, { tools });
  await assert.rejects(guard.grant("buy", { seconds: 1, uses: NaN }), /whole number/);
  for (const options of ["session", null]) assert.equal(outcome(await guard.check("buy", { amount: 1 }, options)), "deny request");
});

test("the command passes on its arguments, its exit code and a signal", async () => {
  const skillc = "node_modules/.bin/skillc";
  assert.deepEqual(["policy.skillguard", "no such file"].map((path) => spawnSync(skillc, ["check", path]).status), [0, 2]);
  const running = spawn(skillc, ["eval", "."]);
  running.stdin.write("{}\n");
  await once(running.stdout, "data");
  running.kill("SIGTERM");
  assert.deepEqual(await once(running, "exit"), [143, null]);
});

test("a value that would be passed over is refused", async () => {
  const guard = await Guard.create(shop, { tools });
  assert.equal(outcome(await guard.check("read_file", { paths: new Set([".env"]) })), "deny request");
  await assert.rejects(guard.grant("buy", { seconds: 60, use: 1 }), /no option `use`/);
  await assert.rejects(Guard.create(shop, { memory: JSON.parse(guard.memory) }), /must be the text/);
});
