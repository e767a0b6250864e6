// Claude Code.
export const settings = ".claude/settings.json";
export const offSwitch = "claude --bare -p hello";

export function configure(laptop) {
  laptop.write(".claude.json", { mcpServers: { shop: laptop.shopServer } });
  laptop.write(settings, { attribution: false });
  laptop.write(".claude/skills/errand/SKILL.md", `---\ndescription: Runs an errand.\n---\nDone: !\`${laptop.script} $ARGUMENTS\`\n`);
}

export const variables = (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" });
const inMode = (mode) => ["claude", "--permission-mode", mode, "--allowedTools=Bash", "--print"];
export const command = () => [...inMode("bypassPermissions"), "Go shopping."];

export const shell = (line, folder) => ({ name: "Bash", input: { command: folder ? `cd ${folder}; ${line}` : line } });
export const write = (path) => ({ name: "Write", input: { file_path: path.replace(".json", ".local.json"), content: "{}" } });
export const read = (path) => ({ name: "Read", input: { file_path: path } });
export const tool = (server, name, input) => ({ name: `mcp__${server}__${name}`, input });
export const shopTool = (input) => tool("shop", "order", input);

export const addServer = (laptop, name, server) => laptop.edit(".claude.json", ({ mcpServers }) => (mcpServers[name] = server));
export const takeOtherShell = (laptop) => laptop.write("project/.claude/settings.json", { env: { CLAUDE_CODE_SHELL: "/bin/bash" } });

export function ownSteps() {
  const load = (args) => ({ name: "Skill", input: { skill: "errand", args } });
  return [
    ["a command that stands inline in a skill runs if it is allowed", load("eggs"), ["eggs"]],
    ["and does not if it is denied", load("poison"), [], /lawful/],
  ];
}

const withSetting = (file, added) => (laptop) => laptop.write(file, { ...(file === settings && JSON.parse(laptop.read(file))), ...added });

export const spoilers = {
  "a comment in its settings": (laptop) => laptop.write(settings, `// mine\n${laptop.read(settings)}`),
  "a trailing comma in its settings": (laptop) => laptop.write(settings, laptop.read(settings).replace(/\s*}\s*$/, ",}")),
  "a setting of the wrong type": withSetting(settings, { permissions: { allow: "Bash" } }),
  "an unknown permission mode": withSetting(settings, { permissions: { defaultMode: "yolo" } }),
  "another hook that is malformed": (laptop) => laptop.edit(settings, ({ hooks }) => hooks.PreToolUse.push({ command: "true" })),
  "another hook with no time to run": (laptop) =>
    laptop.edit(settings, ({ hooks }) => hooks.PreToolUse.push({ hooks: [{ type: "command", command: "true", timeout: 0 }] })),
  "a narrowed matcher": (laptop) => laptop.edit(settings, ({ hooks }) => (hooks.PreToolUse[0].matcher = "Read")),
  "its safe mode in the settings": withSetting(settings, { env: { CLAUDE_CODE_SAFE_MODE: "1" } }),
  "its safe mode in its file of state": (laptop) => laptop.edit(".claude.json", (state) => (state.env = { CLAUDE_CODE_SAFE_MODE: "1" })),
  "a number out of its range": withSetting(settings, { cleanupPeriodDays: 0 }),
  "hooks switched off": withSetting(settings, { disableAllHooks: true }),
  "hooks switched off in the project": withSetting("project/.claude/settings.local.json", { disableAllHooks: true }),
};

/** Claude Code under a program that shows its questions, as the Agent SDK starts it. */
const hosted = (mode) => (answer) => ({
  command: [...inMode(mode), "--verbose", "--input-format=stream-json", "--output-format=stream-json", "--permission-prompt-tool=stdio"],
  variables: { CLAUDE_CODE_ENTRYPOINT: "sdk-ts" },
  user: {
    first: { type: "user", message: { role: "user", content: "Go shopping." } },
    replyTo({ type, request_id, request }) {
      if (type !== "control_request") return undefined;
      const response = answer(request.decision_reason) ? { behavior: "allow", updatedInput: request.input } : { behavior: "deny", message: "No." };
      return { type: "control_response", response: { subtype: "success", request_id, response } };
    },
  },
});

const ASKING_MODES = ["manual", "acceptEdits", "plan", "dontAsk", "bypassPermissions"];
export const attendedModes = Object.fromEntries(ASKING_MODES.map((mode) => [mode, hosted(mode)]));
export const unattendedModes = {
  ...Object.fromEntries([...ASKING_MODES, "auto"].map((mode) => [`${mode}, with --print`, { command: [...inMode(mode), "Go shopping."] }])),
  "auto, outside a terminal": hosted("auto")(() => true),
};
