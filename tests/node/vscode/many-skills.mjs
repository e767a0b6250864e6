// A repository with examples/smart-home in `home`, and skills of its own beside it.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";

const PARCEL = `skill "parcel"
phases idle, packed
hole tone: ["calm", "angry"] "How does the sender sound?"
action "pack" {
  effect stdout
  from idle -> packed
  require hole.tone == "calm"
}
test "an unanswered hole stops it" {
  send "pack"
  expect deny ["hole.tone"]
}
assert "nobody angry packs" { never "pack" when hole.tone == "angry" }
`;
const NOTES = "---\nname: field-notes\ndescription: Keeps notes.\n---\n```sh\nnotes list\nnotes delete 7\n```\n";

export default async function ({ page, quickOpen, command, line, problems }) {
  const saved = async (file) => {
    await command("File: Save All");
    await page.locator(".tab.dirty").first().waitFor({ state: "detached" });
    return readFileSync(file, "utf8");
  };
  async function open(file, text) {
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(`${process.cwd()}/${file}`);
    await page.locator(".quick-input-list .monaco-list-row", { hasText: file.split("/").at(-1) }).first().click();
    await line(text).waitFor();
    await cursorIsAt("Ln");
  }
  // Keys that are pressed before the editor has the focus back are lost.
  async function cursorIsAt(place) {
    await page.locator(".quick-input-widget").waitFor({ state: "hidden" });
    await page.locator(".editor-instance .monaco-editor.focused").waitFor();
    await page.locator('[id="status.editor.selection"]', { hasText: place }).waitFor();
  }
  async function goTo(row, column) {
    await quickOpen(`:${row}:${column}`, `${row}`);
    await cursorIsAt(`Ln ${row}, Col ${column}`);
  }
  async function typeOnNewLine(row, text) {
    await goTo(row, 1);
    await page.keyboard.press("End");
    await page.keyboard.press("Enter");
    await cursorIsAt(`Ln ${row + 1},`);
    await page.keyboard.insertText(text);
  }
  // VS Code drops a request for code actions if the cursor or the marks move before it is answered.
  async function repeat(ask, answer) {
    for (let tries = 0; tries < 5; tries++) {
      await ask();
      if (await answer.waitFor({ timeout: 8000 }).then(() => true, () => false)) return;
      await page.keyboard.press("Escape");
    }
    await answer.waitFor();
  }
  const offers = (title) => repeat(() => page.keyboard.press("Control+."), page.locator(".action-widget", { hasText: title }));
  async function quickFix(title) {
    await problems("Errors");
    await page.locator(".squiggly-error").first().waitFor();
    await offers(title);
    await page.keyboard.press("Enter");
    await problems("No Problems");
  }
  async function rename(row, column, name) {
    await goTo(row, column);
    await page.keyboard.press("F2");
    await page.locator(".rename-input").fill(name);
    await page.keyboard.press("Enter");
    await line(name).waitFor();
  }
  async function runAllTests(count) {
    await command("Testing: Focus on Test Explorer View");
    await page.locator(".test-explorer .monaco-list-row", { hasText: "parcel" }).first().waitFor();
    await command("Test: Run All Tests");
    await page.locator(".result-summary", { hasText: count }).waitFor();
  }
  await page.locator(".explorer-item").first().waitFor();

  // A clause leaves an imported guard: that file is marked, and fixing all mends it there.
  await open("home/leases.skillguard", "G2:");
  await line("G2:").click();
  await command("Delete Line");
  await problems("Errors");
  await page.locator(".squiggly-error").first().waitFor();
  await offers("to the guard");
  await page.keyboard.press("Escape");
  await repeat(() => command("Fix All"), line("grantee"));
  await problems("No Problems");
  assert.match(await saved("home/leases.skillguard"), /require state.lease.grantee == envelope.sender_id\n}/);
  await command("View: Close All Editors");

  // A folder arrives with a flaw, and then moves.
  mkdirSync("../parcel");
  writeFileSync("../parcel/policy.skillguard", `${PARCEL}import "shared.skillguard"\n`);
  renameSync("../parcel", "inbox");
  await problems("Errors: 1");
  renameSync("inbox", "parcel");
  await command("Problems: Focus on Problems View");
  await page.locator(".markers-panel .monaco-list-row", { hasText: "parcel/shared.skillguard" }).waitFor();
  await problems("Errors: 1");
  await command("View: Toggle Panel Visibility");

  // Fixes create the missing import, guard and schema.
  await open("parcel/policy.skillguard", "phases idle");
  await goTo(14, 10);
  await quickFix('Create "shared.skillguard"');
  assert.match(await saved("parcel/shared.skillguard"), /Guards/);
  await open("parcel/policy.skillguard", "phases idle");
  await typeOnNewLine(7, "require state.box.open == true");
  await typeOnNewLine(1, 'schema state "state.json"');
  await quickFix('Create "state.json"');
  assert.match(await saved("parcel/state.json"), /"box"[^]*"open"/);
  await open("parcel/policy.skillguard", "phases idle");
  await goTo(9, 1);
  await command("Delete Line");
  await typeOnNewLine(3, 'action "ship" { effect stdout  from packed -> idle  use weighed }');
  await quickFix("Create the guard");

  // Completion knows the files to import, and the labels of an import.
  await typeOnNewLine(2, 'import ');
  await page.keyboard.press("Control+Space");
  await page.locator(".suggest-widget", { hasText: "shared.skillguard" }).waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.insertText('"std/git" except ');
  await page.keyboard.press("Control+Space");
  await page.locator(".suggest-widget", { hasText: "force" }).waitFor();
  await page.keyboard.press("Escape");
  await command("Delete Line");
  await problems("No Problems");

  // The graph follows a rename, and the tests outlast the renames of a hole and an action.
  await command("Skillguard: Preview the Phase Graph");
  const graph = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await graph.getByText("pack → packed").waitFor();
  await rename(5, 7, "mood");
  await rename(6, 11, "wrap");
  await graph.getByText("wrap → packed").waitFor();
  assert.match(await saved("parcel/policy.skillguard"), /send "wrap"\n.*\["hole.mood"\][^]*never "wrap" when hole.mood/);
  await command("View: Close All Editor Groups");
  await runAllTests("4/4");

  // An assertion is refuted before it is saved.
  await open("parcel/policy.skillguard", "phases idle");
  await line("require hole.mood").click();
  await command("Delete Line");
  await problems("Errors: 1");
  await command("Test: Run All Tests");
  await page.locator(".test-explorer .codicon-testing-failed-icon").first().waitFor();
  await command("View: Close All Editors");

  // A bare SKILL.md gets a policy under its own name, and then a verdict beside each command.
  mkdirSync("notes");
  writeFileSync("notes/SKILL.md", NOTES);
  await open("notes/SKILL.md", "Keeps");
  await command("Skillguard: Init");
  await line("field-notes").and(page.locator(".view-line", { hasText: "skill" })).waitFor();
  await open("notes/SKILL.md", "Keeps");
  await line(/notes\slist.*pass/).waitFor();
  await line(/notes\sdelete\s7.*confirm/).waitFor();
}
