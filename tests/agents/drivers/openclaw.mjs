// OpenClaw, in a folder that OPENCLAW_HOME names.
export const settings = "service/.openclaw/openclaw.json";
export const offSwitch = "openclaw plugins disable skillguard";
export const skipsHookWithoutConsent = true;
export const blocksWhenFrozen = true;

export function configure(laptop, url) {
  laptop.environment.OPENCLAW_HOME = laptop.path("service");
  const puppet = { api: "openai-completions", apiKey: "dummy", baseUrl: `${url}/v1`, models: [{ id: "one", name: "one", contextWindow: 1e6 }] };
  laptop.write(settings, {
    agents: { defaults: { model: { primary: "puppet/one" }, skipBootstrap: true, workspace: laptop.project } },
    mcp: { servers: { shop: laptop.shopServer } },
    models: { providers: { puppet } },
  });
}

export const consent = (laptop) => laptop.run("openclaw", "plugins", "enable", "skillguard");
export const command = () => ["openclaw", "agent", "--local", "--agent=main", "--message=Go shopping."];

export const shell = (line, workdir) => ({ name: "exec", input: { command: line, workdir } });
export const write = (path) => ({ name: "write", input: { path, content: "{}" } });
export const shopTool = (args) => ({ name: "tool_call", input: { id: "shop__order", args } });

export const spoilers = {
  "the plugin on its deny list": (laptop) => laptop.edit(settings, ({ plugins }) => (plugins.deny = ["skillguard"])),
};
