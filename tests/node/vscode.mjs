// vscode.mjs VSIX SCREENSHOT SCENARIO: opens a copy of the current folder in VS Code, and plays
// vscode/SCENARIO.mjs there.
import { execFileSync, spawn } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";

import { addressOf, launch } from "./browser.mjs";

const [vsix, screenshot, name] = process.argv.slice(2);
const { default: scenario } = await import(`./vscode/${name}.mjs`);
const home = mkdtempSync(join(tmpdir(), "skillc-vscode-"));
cpSync(".", join(home, name), { recursive: true });
process.chdir(join(home, name));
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
  await scenario({ page, quickOpen, command, line, problems, screenshot });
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
