// One policy: a flaw, its fix, a build and a test run.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

export default async function ({ page, quickOpen, command, line, problems, screenshot }) {
  await page.locator(".explorer-item", { hasText: "policy.skillguard" }).dblclick();
  await page.locator(".codelens-decoration a", { hasText: "Run test" }).first().click();
  await page.getByText('test "a resident at home gets in" passed').first().waitFor();
  await command("Notifications: Clear All Notifications");

  // The flaw is flagged before it is saved.
  await line("G6:").click();
  await command("Delete Line");
  await problems("Errors: 1");
  await page.keyboard.press("F8");
  await page.locator(".marker-widget", { hasText: "is a day old" }).waitFor();
  await line("D1:").click();
  await page.keyboard.press("Control+.");
  await page.locator(".action-widget", { hasText: "Require fresh evidence" }).waitFor();
  await page.screenshot({ path: screenshot });
  await page.keyboard.press("Enter");
  await problems("No Problems");
  assert.match(readFileSync("policy.skillguard", "utf8"), /G6:/);

  await command("Skillguard: Build");
  await page.getByText("built into").first().waitFor({ state: "attached" });
  assert.ok(existsSync("skillguard/policy.wasm"));
  assert.match(readFileSync("policy.skillguard", "utf8"), /lockdown"\]\n {2}require state.presence_observed_at fresher_than 30s/);
  await command("Skillguard: Test");
  await page.getByText("4 passed, 1 failed").first().waitFor({ state: "attached" });

  // An unsaved schema counts, also for a server that starts anew.
  await page.locator(".explorer-item", { hasText: "state.schema.json" }).dblclick();
  await line('"issuer": {').click();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText("false");
  await problems("Errors: 1");
  await command("Skillguard: Restart the Language Server");
  await page.waitForTimeout(2000);
  await problems("Errors: 1");
  await command("File: Revert File");
  await problems("No Problems");

  writeFileSync("skillguard/policy.json", readFileSync("skillguard/policy.json", "utf8").replace('"format": 2', '"format": 99'));
  await quickOpen("skillguard/policy.json", "policy.json");
  await problems("Warnings: 1");
}
