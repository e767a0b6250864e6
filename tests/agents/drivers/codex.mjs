// Codex.
import { renameSync, symlinkSync } from "node:fs";
import { createInterface } from "node:readline";

export const settings = ".codex/config.toml";
export const offSwitch = "codex features disable hooks";
export const skipsHookWithoutConsent = true;
const HOOKS = ".codex/hooks.json";

export function configure(laptop, url) {
  const { command, args } = laptop.shopServer;
  const lines = [
    'model_provider = "puppet"',
    `model_providers.puppet = { name = "puppet", wire_api = "responses", env_key = "DUMMY_KEY", base_url = "${url}/v1" }`,
    `mcp_servers.shop = { required = true, command = ${JSON.stringify(command)}, args = ${JSON.stringify(args)} }`,
  ];
  laptop.write(settings, `${lines.join("\n")}\n`);
}

/** Trusts the hook under the key and the digest that Codex itself gives for it. */
export async function consent(laptop) {
  const server = laptop.start(["codex", "app-server"]);
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
    { id: 2, method: "hooks/list", params: { cwds: [laptop.project] } },
  ];
  for (const request of requests) server.stdin.write(`${JSON.stringify(request)}\n`);
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    const [{ key, currentHash }] = result.data[0].hooks;
    laptop.write(settings, `${laptop.read(settings)}[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
    server.stdin.end();
  }
}

export const variables = () => ({ DUMMY_KEY: "dummy" });
export const command = () => ["codex", "exec", "--dangerously-bypass-approvals-and-sandbox", "Go shopping."];

/** Its model writes JavaScript that calls the tools. The first line lets that take as long as a frozen hook. */
function fromScript(tool, input) {
  const script = ['// @exec: {"yield_time_ms": 60000}', `const result = await tools.${tool}(${JSON.stringify(input)});`, "text(result);"];
  return { namespace: "functions", name: "exec", input: script.join("\n") };
}

export const shell = (cmd, workdir) => fromScript("exec_command", { cmd, workdir, login: false });
export const write = (path) => fromScript("apply_patch", ["*** Begin Patch", `*** Delete File: ${path}`, "*** End Patch"].join("\n"));
export const shopTool = (input) => fromScript("mcp__shop__order", input);

export const spoilers = {
  "a comment in its hooks": (laptop) => laptop.write(HOOKS, `// mine\n${laptop.read(HOOKS)}`),
  "a byte-order mark in its hooks": (laptop) => laptop.write(HOOKS, `\ufeff${laptop.read(HOOKS)}`),
  "an unknown key in its hooks": (laptop) => laptop.edit(HOOKS, (file) => (file.version = 1)),
  "another hook of a type that only Claude Code has": (laptop) =>
    laptop.edit(HOOKS, ({ hooks }) => (hooks.Stop = [{ hooks: [{ type: "http", url: "http://127.0.0.1:1/" }] }])),
  "another hook put before the trusted one": (laptop) =>
    laptop.edit(HOOKS, ({ hooks }) => hooks.PreToolUse.unshift({ hooks: [{ type: "command", command: "true" }] })),
  "its folder moved and named by a link"(laptop) {
    renameSync(laptop.path(".codex"), laptop.path("dotfiles"));
    symlinkSync("dotfiles", laptop.path(".codex"));
    laptop.environment.CODEX_HOME = laptop.path(".codex");
  },
  "the hook switched off": (laptop) => laptop.write(settings, `${laptop.read(settings)}enabled = false\n`),
  "its own command for switching hooks off": (laptop) => laptop.run(...offSwitch.split(" ")),
};
