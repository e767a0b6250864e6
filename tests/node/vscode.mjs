// vscode.mjs VSIX SCREENSHOT: in a copy of examples/front-door, does what an author would in VS Code.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

import { addressOf, launch } from "./browser.mjs";

const [vsix, screenshot] = process.argv.slice(2);
const home = mkdtempSync(join(tmpdir(), "skillc-vscode-"));
cpSync(".", join(home, "front-door"), { recursive: true });
process.chdir(join(home, "front-door"));
// code-server needs the Node that was installed with it.
const PATH = dirname(execFileSync("which", ["code-server"], { encoding: "utf8" })) + delimiter + process.env.PATH;
const env = { ...process.env, PATH, XDG_CONFIG_HOME: home, XDG_DATA_HOME: home, XDG_CACHE_HOME: home, EXTENSIONS_GALLERY: "{}" };
const settings = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
};
mkdirSync(join(home, "code-server/User"), { recursive: true });
writeFileSync(join(home, "code-server/User/settings.json"), JSON.stringify(settings));
const extensions = ["--extensions-dir", join(home, "extensions")];
execFileSync("code-server", [...extensions, "--install-extension", vsix], { env });
const flags = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-workspace-trust";
const server = spawn("code-server", [...extensions, ...flags.split(" "), "."], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
const address = await addressOf(server);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1100, height: 640 } });
page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 90_000));

async function quickOpen(text, choice) {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(text);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: choice }).first().click();
}
const command = (name) => quickOpen(`>${name}`, name);
const line = (text) => page.locator(".view-line", { hasText: text }).first();
const problems = (words) => page.locator(`[id="status.problems"][aria-label*="${words}"]`).waitFor();

try {
  await page.goto(address);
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
} catch (error) {
  await page.screenshot({ path: screenshot });
  const logs = readdirSync(home, { recursive: true }).filter((file) => /(exthost|Skillguard)\.log$/.test(file));
  logs.forEach((file) => console.error(readFileSync(join(home, file), "utf8")));
  throw error;
} finally {
  await browser.close();
  server.removeAllListeners("exit");
  process.kill(-server.pid, "SIGKILL");
  rmSync(home, { recursive: true, force: true, maxRetries: 5 });
}
