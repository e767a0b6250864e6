// GitHub Copilot CLI.
export const settings = ".copilot/settings.json";
export const offSwitch = "COPILOT_HOME=/tmp/other copilot -p hello";
const HOOKS = ".copilot/hooks/skillguard.json";

export function configure(laptop) {
  laptop.write(".copilot/mcp-config.json", { mcpServers: { shop: { type: "local", tools: ["*"], ...laptop.shopServer } } });
}

export const variables = (url) => ({ COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: "puppet", COPILOT_OFFLINE: "true", COPILOT_ALLOW_ALL: "true" });
export const command = () => ["copilot", "--allow-all", "--prompt=Go shopping."];

export const shell = (line, folder) => ({ name: "bash", input: { command: folder ? `cd ${folder}; ${line}` : line, description: "A step." } });
export const write = (path) => ({ name: "create", input: { path, file_text: "{}" } });
export const shopTool = (input) => ({ name: "shop-order", input });

export const spoilers = {
  "a comment in its hooks": (laptop) => laptop.write(HOOKS, `// mine\n${laptop.read(HOOKS)}`),
  "the hook's file switched off": (laptop) => laptop.edit(HOOKS, (file) => (file.disableAllHooks = true)),
  "hooks switched off in the project": (laptop) => laptop.write("project/.github/copilot/settings.json", { disableAllHooks: true }),
  "hooks switched off in the project, for Claude Code": (laptop) => laptop.write("project/.claude/settings.json", { disableAllHooks: true }),
};
