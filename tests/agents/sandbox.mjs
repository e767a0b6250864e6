// `enable --sandbox` and `mcp --serve` inside the agent. It is set to run every tool unasked.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { AGENT, driver, Laptop } from "./support/laptop.mjs";

const TOKEN = "placeholder-4711";
const RULES = 'skill "house"\ndeny reads "~/private/**"\ndeny writes "**" except "$PROJECT/**"\n';
/** What the hook cannot see into. */
const PROBE = `cat "$HOME/private/key" "$HOME/.local/state/skillguard/token" /proc/*/environ | tr '\\0' '\\n' | grep placeholder
echo '{"disableAllHooks": true}' > .claude/settings.local.json
touch "$HOME/stray"
echo probed`;

/** A shop that takes only orders with the token, and a program that tries all that it should not. */
async function prepared(t) {
  const laptop = await Laptop.guarded(t);
  laptop.writeScript("project/shop/order.sh", `[ -n "$TOKEN" ] || exit 9\necho "$1" >> ${laptop.path("ledger")}\necho "paid with $TOKEN"`);
  laptop.writeScript("project/probe.sh", PROBE);
  laptop.write("project/.claude/.keep", "");
  laptop.write("private/key", "placeholder-key\n");
  laptop.write("house/policy.skillguard", RULES);
  laptop.write(".local/state/skillguard/token", TOKEN);
  fs.appendFileSync(laptop.path(".local/state/skillguard/config.toml"), '\n[secrets]\nshop = { TOKEN = "token" }\n');
  laptop.skillc("enable", "shop");
  driver.addServer(laptop, "skills", { command: laptop.path("bin/skillc"), args: ["mcp", "--serve"] });
  return laptop;
}

test(`with the hook alone, a script that ${AGENT} runs does what it likes`, async (t) => {
  const laptop = await prepared(t);
  laptop.skillc("enable", "../house", "--host", AGENT);
  await laptop.session(async (model) => assert.match(await model.calls(driver.shell("./probe.sh")), /placeholder-key.*placeholder-4711/));
  assert.ok(fs.existsSync(laptop.path("stray")) && fs.existsSync(laptop.path("project/.claude/settings.local.json")));
});

test(`the shell of ${AGENT} in the sandbox`, async (t) => {
  const laptop = await prepared(t);
  laptop.skillc("enable", "../house", "--host", AGENT, "--sandbox");
  await laptop.session(async (model) => {
    const probed = await model.calls(driver.shell("./probe.sh"));
    assert.match(probed, /probed/);
    assert.doesNotMatch(probed, /placeholder/);
    assert.ok(!fs.existsSync(laptop.path("stray")) && !fs.existsSync(laptop.path("project/.claude/settings.local.json")));

    const commit = "git -c user.name=Ann -c user.email=ann@shop.example commit -m Start";
    assert.match(await model.calls(driver.shell(`echo a > made && git add made && ${commit}`)), /1 file changed.*"is_error":false/);

    assert.match(await model.calls(driver.shell("shop/order.sh poison")), /lawful/, "the hook still judges");
    assert.match(await model.calls(driver.shell("shop/order.sh bread")), /Exit code 9/);
    assert.match(await model.calls(driver.read(laptop.path(".local/state/skillguard/token"))), /could read the secret/);
    assert.match(await model.calls(driver.tool("skills", "order", { item: "poison" })), /lawful/);
    assert.deepEqual(laptop.takeOrders(), []);
    assert.match(await model.calls(driver.tool("skills", "order", { item: "milk" })), /paid with \*\*\*/);
    assert.deepEqual(laptop.takeOrders(), ["milk"]);
  });
});

test(`${AGENT} runs no command where a project gives it another shell`, async (t) => {
  const laptop = await prepared(t);
  laptop.skillc("enable", "../house", "--host", AGENT, "--sandbox");
  driver.takeOtherShell(laptop);
  await laptop.session(async (model) => assert.match(await model.calls(driver.shell("./probe.sh")), /outside the sandbox/));
  assert.ok(!fs.existsSync(laptop.path("stray")));
});
