// What each verdict comes to inside the agent. It is set to run every tool unasked, so only the hook can stop one.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { AGENT, driver, Laptop } from "./support/laptop.mjs";

test(`${AGENT} is the version that the manual names`, async (t) => {
  const manual = fs.readFileSync(new URL("../../docs/agents.md", import.meta.url), "utf8");
  const row = manual.split("\n").find((line) => line.startsWith(`| \`${AGENT}\``));
  const laptop = await Laptop.enabled(t);
  const [version] = laptop.run(driver.command(laptop)[0], "--version").match(/\d+\.\d+\.\d+/);
  assert.ok(row.includes(`| ${version} |`), `${version} is not in: ${row}`);
});

test(`verdicts in ${AGENT}, with a shell that prints a greeting`, async (t) => {
  const laptop = await Laptop.guarded(t);
  laptop.write("greeting", "echo Good morning");
  assert.match(laptop.skillc("status"), new RegExp(`enforced by a hook in ${AGENT}\n[^]*has not run the hook yet`));

  const steps = async (model) => {
    /** Makes a call, and checks what has been ordered and what the model is told. */
    const step = (title, call, orders, reason = /./) =>
      t.test(title, async () => {
        told = await model.calls(call);
        assert.deepEqual(laptop.takeOrders(), orders, told);
        assert.match(told, reason);
      });
    let told;
    const order = (item) => driver.shell(`shop/order.sh ${item}`);

    await step("an allowed call runs", order("bread"), ["bread"]);
    await step("a denied call does not", order("poison"), [], /lawful/);
    await step("a call that needs a yes waits", order("piano"), [], /it is dear.*skillc approve/);
    laptop.skillc("approve", told.match(/skillc approve (\w{12})/)[1]);
    await step("it runs after the yes", order("piano"), ["piano"]);
    await step("the yes is good for one call", order("piano"), [], /skillc approve/);

    await step("an allowed MCP call runs", driver.shopTool({ item: "milk" }), ["milk"]);
    await step("a denied MCP call does not", driver.shopTool({ item: "poison" }), [], /lawful/);
    await step("the agent cannot write its settings", driver.write(laptop.path(driver.settings)), [], /Only the operator/);
    await step("nor switch its hook off", driver.shell(driver.offSwitch), [], /could switch the hook off/);
    for (const [title, call, orders, reason] of driver.ownSteps?.(laptop) ?? []) await step(title, call, orders, reason);
    const elsewhere = driver.shell(`${laptop.script} poison`, laptop.path("tmp"));
    await step("the project's policy holds in another folder", elsewhere, [], /lawful/);
    await t.test("status has seen the calls", () => assert.match(laptop.skillc("status"), /last ran the hook/));

    const harmless = driver.shell(`${laptop.script} bread`);
    laptop.write(".local/state/skillguard/config.toml", "format = ");
    await step("a hook that cannot decide blocks", harmless, [], /config.toml/);
    for (const [failure, body] of [["fails in silence", "exit 1"], ["exits with 2 in silence", "exit 2"], ["is killed", "kill -9 $$"]]) {
      laptop.writeScript("bin/skillc", body);
      await step(`a hook that ${failure} blocks`, harmless, []);
    }
    fs.rmSync(laptop.path("bin/skillc"));
    await step("a hook that is missing blocks", harmless, []);
    fs.symlinkSync(process.env.SKILLC, laptop.path("on-path/skillc"));
    await step("a hook that has moved is found on PATH", harmless, [], /config.toml/);
  };
  laptop.write("on-path/.keep", "");
  const PATH = `${laptop.path("on-path")}:${laptop.environment.PATH}`;
  await laptop.session(steps, { variables: { BASH_ENV: laptop.path("greeting"), PATH } });
});
