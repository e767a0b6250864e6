// An agent that can ask does so in each of its modes, and the call runs only after a yes.
import assert from "node:assert/strict";
import { test } from "node:test";

import { AGENT, driver, Laptop } from "./support/laptop.mjs";

for (const [mode, attended] of Object.entries(driver.attendedModes ?? {})) {
  test(`${AGENT} asks its user in the mode ${mode}`, async (t) => {
    const laptop = await Laptop.guarded(t);
    const questions = [];
    const secondTimeYes = (question) => questions.push(question) === 2;
    const steps = async (model) => {
      await model.calls(driver.shell("shop/order.sh piano"));
      assert.deepEqual(laptop.takeOrders(), []);
      await model.calls(driver.shell("shop/order.sh piano"));
      assert.deepEqual(laptop.takeOrders(), ["piano"]);
    };
    await laptop.session(steps, attended(secondTimeYes));
    assert.equal(questions.length, 2);
    assert.match(questions[0], /it is dear/);
    assert.equal(laptop.skillc("log").match(/approved in the host/g).length, 1);
  });
}

for (const [mode, options] of Object.entries(driver.unattendedModes ?? {})) {
  test(`${AGENT} names an approval in the mode ${mode}`, async (t) => {
    const laptop = await Laptop.guarded(t);
    const steps = async (model) => assert.match(await model.calls(driver.shell("shop/order.sh piano")), /skillc approve/);
    await laptop.session(steps, options);
    assert.deepEqual(laptop.takeOrders(), []);
  });
}
