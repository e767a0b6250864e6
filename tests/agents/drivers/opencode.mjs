// OpenCode.
export const settings = ".config/opencode/plugins/skillguard.js";
export const offSwitch = "opencode run --pure hello";
export const blocksWhenFrozen = true;

export function configure(laptop, url) {
  const { command, args } = laptop.shopServer;
  laptop.write(".config/opencode/opencode.json", {
    mcp: { shop: { type: "local", command: [command, ...args] } },
    model: "puppet/one",
    permission: "allow",
    provider: { puppet: { npm: "@ai-sdk/openai-compatible", models: { one: {} }, options: { apiKey: "dummy", baseURL: `${url}/v1` } } },
  });
}

export const variables = () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1", npm_config_offline: "true" });
export const command = () => ["opencode", "run", "Go shopping."];

export const shell = (line, workdir) => ({ name: "bash", input: { command: line, workdir } });
export const write = (path) => ({ name: "write", input: { filePath: path, content: "" } });
export const shopTool = (input) => ({ name: "shop_order", input });

export const spoilers = {
  "an emptied plugin": (laptop) => laptop.write(settings, ""),
  "plugins switched off by a variable": (laptop) => (laptop.environment.OPENCODE_PURE = "1"),
};
