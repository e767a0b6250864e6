// Diagnostics: their counterexamples, their fixes, and the jump to their place.
import assert from "node:assert/strict";

import { visit } from "./visitor.mjs";

visit("a flaw shows a counterexample, and its fix stops that request", async (visitor) => {
  const { page } = visitor;
  await page.locator("#source .cm-line", { hasText: "G6:" }).click();
  await page.keyboard.press("Home");
  await page.keyboard.type("// 🔑 ");
  await visitor.sees("#findings", "missing-freshness");
  await visitor.sees("#source .cm-lintRange-error", "unlock(front_door)");
  await visitor.click("Try this counterexample");
  await visitor.sees("#request", "1799913600");
  await visitor.sees("#decision h2", "allow");
  await visitor.picture("wide");

  await page.getByRole("button", { name: "Require fresh evidence" }).first().click();
  await visitor.sees("#findings", "No findings");
  await visitor.sees("#decision li.failed", "86400.0 s old");
  assert.equal(await visitor.count("#decision li"), 7);
});

visit("a diagnostic leads to its place in another file", async (visitor) => {
  await visitor.start('skill "s"\nimport "shared.skillguard"\naction "a" { effect stdout use g }');
  await visitor.addFile("shared.skillguard", `${"//\n".repeat(200)}guard g { require "🔑": state.misspelt == 1 }`);
  await visitor.choose("#file", "policy.skillguard");
  await visitor.click("shared.skillguard:201");
  assert.equal(await visitor.page.inputValue("#file"), "shared.skillguard");
  await visitor.page.waitForFunction(() => getSelection().toString() === "misspelt");
});

visit("markup in a policy stays text in a diagnostic", async (visitor) => {
  await visitor.write("#source", 'skill "s" action "<img src=x>" { }');
  await visitor.sees("#findings", "<img src=x>");
  assert.equal(await visitor.count("#findings img"), 0);
});
