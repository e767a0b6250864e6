// Completion in the editor. tests/suite/editor/completion.rs checks what is offered where.
import assert from "node:assert/strict";

import { visit } from "./visitor.mjs";

const HEAD = 'skill "s" schema state { mode: "home" | "away", sensors: { "lock.front": bool } }\n';

async function typeAndPick(visitor, typed, label) {
  await visitor.page.keyboard.type(typed);
  await visitor.page.getByRole("option").filter({ has: visitor.page.getByText(label, { exact: true }) }).click();
}

for (const [what, before, typed, label, result] of [
  ["a field, after an emoji", 'guard g { require "🔑": state', ".", "mode", 'guard g { require "🔑": state.mode'],
  ["a key that needs brackets", "guard g { require state.sensors", ".lo", "lock.front", 'guard g { require state.sensors["lock.front"]'],
  ["a value inside its quotes", "guard g { require state.mode == ", '"a', '"away"', 'guard g { require state.mode == "away"'],
  ["a built-in policy", "import ", '"std/g', '"std/git"', 'import "std/git"'],
  ["a label after except", 'import "std/git" except ', "fo", "force", 'import "std/git" except force'],
]) {
  visit(`completion inserts ${what}`, async (visitor) => {
    await visitor.start(HEAD + before);
    await typeAndPick(visitor, typed, label);
    assert.equal(await visitor.text("#source"), HEAD + result);
  });
}

visit("completion offers the project's other files to import", async (visitor) => {
  await visitor.start("");
  await visitor.addFile("lib/team.skillguard", "");
  await visitor.choose("#file", "policy.skillguard");
  await visitor.write("#source", "import ");
  await typeAndPick(visitor, '"', '"lib/team.skillguard"');
  assert.equal(await visitor.text("#source"), 'import "lib/team.skillguard"');
});

visit("completion in an imported file knows the policy's schema", async (visitor) => {
  await visitor.start(`${HEAD}import "shared.skillguard"`);
  await visitor.addFile("shared.skillguard", "guard g { require state");
  await visitor.page.keyboard.type(".sens");
  await visitor.sees(".cm-completionLabel", "sensors");
  await visitor.sees(".cm-completionInfo", /^Trusted: the host supplies it\.$/);
});

visit("a snippet's placeholders are filled in turn", async (visitor) => {
  await visitor.start("");
  await typeAndPick(visitor, "act", "action");
  for (const text of ["go", "stdout"]) {
    await visitor.page.keyboard.insertText(text);
    await visitor.page.keyboard.press("Tab");
  }
  await visitor.page.keyboard.insertText("// here");
  assert.equal(await visitor.text("#source"), 'action "go" {\n  effect stdout\n  // here\n}');
});
