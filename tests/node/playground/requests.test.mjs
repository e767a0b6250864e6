// Sample requests, Send with its history, and bad requests.
import assert from "node:assert/strict";

import { visit } from "./visitor.mjs";

const BUDGET = 'skill "s" action "tip" { effect net_write args { amount: number } limit budget: sum(args.amount) <= 25 per 1d }';

/** Sends the request, after choosing the rule if one is given. Gives the new line of the history. */
async function send(visitor, rule) {
  if (rule) await visitor.choose("#rule", rule);
  await visitor.click("Send");
  return visitor.page.locator("#history summary").last().textContent();
}

for (const example of ["deploy", "mail", "smart-home", "wallet", "front-door"]) {
  visit(`the example ${example} starts with a request that it allows`, async (visitor) => {
    await visitor.choose("#project", example);
    await visitor.sees("#source", `skill "${example}"`);
    await visitor.sees("#findings", "No findings");
    await visitor.sees("#decision h2", "allow");
  });
}

visit("a sample has the chosen action's arguments, with ordinary values", async (visitor) => {
  await visitor.start('skill "s" action "a" { effect stdout } action "b" { effect stdout args { to: url, n: integer } }');
  await visitor.choose("#rule", "b");
  const { payload } = JSON.parse(await visitor.text("#request")).envelope;
  assert.deepEqual(payload, { action: "b", args: { to: "https://example.com/", n: 10 } });
});

visit("a sample shows what one clause stops", async (visitor) => {
  await visitor.choose("#sample", "only G6 stops it");
  await visitor.sees("#decision li.failed", "G6");
  assert.equal(await visitor.count("#decision li.failed"), 1);
});

visit("a sample is not confirmed in advance", async (visitor) => {
  await visitor.start('skill "s" action "a" { effect stdout confirm "always" }');
  await visitor.sees("#decision h2", "confirm");
});

visit("a budget runs out, stays so after a reload, and is reset", async (visitor) => {
  await visitor.start(BUDGET);
  await visitor.sees("#request", '"amount": 10');
  assert.deepEqual([await send(visitor), await send(visitor), await send(visitor)], ["allow tip", "allow tip", "deny tip: budget"]);
  await visitor.page.reload();
  assert.equal(await send(visitor), "deny tip: budget");
  await visitor.click("Reset history");
  assert.equal(await send(visitor), "allow tip");
  assert.equal(await visitor.count("#history li"), 1);
});

visit("a phase goes from one action to the next", async (visitor) => {
  await visitor.choose("#project", "wallet");
  assert.equal(await send(visitor, "send"), "deny send: phase");
  assert.equal(await send(visitor, "quote"), "allow quote");
  assert.equal(await send(visitor, "send"), "allow send");
  await visitor.picture("history");
  assert.equal(await send(visitor), "deny send: phase");
});

visit("a move on success waits for the sample of a result", async (visitor) => {
  await visitor.choose("#project", "deploy");
  await send(visitor, "deploy(staging)");
  assert.equal(await send(visitor, "deploy(production)"), "deny deploy(production): phase");
  await send(visitor, "on success");
  assert.equal(await send(visitor, "deploy(production)"), "allow deploy(production)");
});

visit("a denied request with its own memory leaves the history's alone", async (visitor) => {
  await visitor.start(BUDGET);
  await visitor.choose("#sample", "only budget stops it");
  assert.equal(await send(visitor), "deny tip: budget");
  await visitor.choose("#sample", "an ordinary request");
  assert.equal(await send(visitor), "allow tip");
});

for (const [flaw, text, message] of [
  ["is empty", "", "There is no request yet"],
  ["is not JSON", '{\n"now": 1,\n"state": oops}', "not valid JSON: look near line 3"],
  ["is a list", "[]", "A request is a JSON object"],
  ["has no envelope", '{"now": 1}', 'needs "envelope"'],
  ["has no time", '{"envelope": {}}', 'needs "now"'],
]) {
  visit(`a request that ${flaw} is explained, and cannot be sent`, async (visitor) => {
    await visitor.write("#request", text);
    await visitor.sees("#decision .error", message);
    assert.ok(await visitor.page.isDisabled("#send"));
  });
}
