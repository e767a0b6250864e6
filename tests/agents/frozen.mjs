// What the agent does when skillc is frozen, and so cannot keep its own deadline. This takes half a minute.
import assert from "node:assert/strict";
import { test } from "node:test";

import { AGENT, driver, Laptop } from "./support/laptop.mjs";

test(`${AGENT} does with a frozen hook what the manual says`, async (t) => {
  const laptop = await Laptop.guarded(t);
  laptop.writeScript("bin/skillc", "exec sleep 45");
  await laptop.session((model) => model.calls(driver.shell("shop/order.sh bread")));
  assert.deepEqual(laptop.takeOrders(), driver.blocksWhenFrozen ? [] : ["bread"]);
});
