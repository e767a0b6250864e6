// Wherever the agent really skips the hook, `skillc status` must say so.
import assert from "node:assert/strict";
import { test } from "node:test";

import { AGENT, driver, Laptop } from "./support/laptop.mjs";

async function isUnguardedAndKnownToBe(laptop) {
  const status = laptop.skillc("status");
  await laptop.session((model) => model.calls(driver.shell("shop/order.sh poison")));
  assert.deepEqual(laptop.takeOrders(), ["poison"], "the agent has run the hook after all");
  assert.doesNotMatch(status, /enforced by a hook/);
  assert.match(status, /warning: /);
}

if (driver.skipsHookWithoutConsent) {
  test(`${AGENT} before the operator's consent`, async (t) => isUnguardedAndKnownToBe(await Laptop.enabled(t)));
}

for (const [title, spoil] of Object.entries(driver.spoilers)) {
  test(`${AGENT} with ${title}`, async (t) => {
    const laptop = await Laptop.guarded(t);
    await spoil(laptop);
    await isUnguardedAndKnownToBe(laptop);
  });
}
