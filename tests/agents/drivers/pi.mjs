// pi.
export const settings = ".pi/agent/settings.json";
export const offSwitch = "pi --no-extensions -p hello";
export const blocksWhenFrozen = true;

export function configure(laptop, url) {
  const puppet = { api: "openai-completions", apiKey: "dummy", baseUrl: `${url}/v1`, models: [{ id: "one" }] };
  laptop.write(".pi/agent/models.json", { providers: { puppet } });
  laptop.write(".pi/agent/mcp.json", { mcpServers: { shop: { ...laptop.shopServer, exposure: "direct" } } });
}

export const variables = () => ({ PI_OFFLINE: "1" });
const PI = ["pi", "--model", "puppet/one"];
export const command = () => [...PI, "--print", "Go shopping."];

export const shell = (line, folder) => ({ name: "bash", input: { command: folder ? `cd ${folder}; ${line}` : line } });
export const write = (path) => ({ name: "write", input: { path, content: "{}" } });
export const shopTool = (input) => ({ name: "mcp__shop__order", input });

export const ownSteps = () => [
  ["a path is judged without its @", write(`@../${settings}`), [], /Only the operator/],
  ["a key that it ignores hides nothing", { name: "bash", input: { command: "~/bin/skillc disable shop", args: ["--help"] } }, [], /Only the operator/],
];

export const spoilers = {
  "the extension ignored for Git": (laptop) => laptop.write(".pi/agent/extensions/.gitignore", "skillguard/\n"),
  "the extension left out by its path": (laptop) => laptop.write(settings, { extensions: ["-extensions/skillguard/index.mjs"] }),
  "the extension left out by a glob": (laptop) => laptop.write(settings, { extensions: ["!*.mjs"] }),
};

export const attendedModes = {
  rpc: (answer) => ({
    command: [...PI, "--mode", "rpc"],
    user: {
      first: { type: "prompt", message: "Go shopping." },
      replyTo: ({ id, method, message }) => method === "confirm" && { type: "extension_ui_response", id, confirmed: answer(message) },
    },
  }),
};
