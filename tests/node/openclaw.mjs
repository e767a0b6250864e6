// Loads the installed plugin as OpenClaw documents, in a home where the skill "trial" is enabled.
// This covers the questions that go through its gateway, which tests/agents does not start.
import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const folder = resolve(".openclaw/extensions/skillguard");
const [entry] = JSON.parse(readFileSync(`${folder}/package.json`)).openclaw.extensions;
const { default: plugin } = await import(pathToFileURL(resolve(folder, entry)).href);
assert.equal(plugin.id, JSON.parse(readFileSync(`${folder}/openclaw.plugin.json`)).id);
const handlers = {};
const config = { agents: { entries: { coder: { cwd: "~/skill" } } } };
const runtime = { config: { current: () => config }, agent: { resolveAgentWorkspaceDir: () => resolve(".") } };
plugin.register({ runtime, on: (event, handler) => (handlers[event] = handler) });
const exec = (command, sessionKey) => handlers.before_tool_call({ toolName: "exec", toolCallId: "c1", params: { command } }, { agentId: "coder", sessionKey });

assert.equal(await exec("ls"), undefined);
assert.match((await exec("./ship.sh --target prod")).blockReason, /args.target/);
assert.equal((await handlers.before_tool_call({ toolName: "cloud__ship-it", params: { target: "prod" } })).block, true);
const { requireApproval } = await exec("./ship.sh --target staging");
assert.match(requireApproval.description, /no lease/);
await requireApproval.onResolution("allow-once");
// A no drops the ticket, so a yes that follows it counts nothing.
const declined = await exec("./ship.sh --target test");
await declined.requireApproval.onResolution("deny");
await declined.requireApproval.onResolution("allow-once");
// Where nobody is asked, or nobody has answered, the call waits for the operator.
assert.match((await exec("./ship.sh --target test", "agent:coder:cron:1")).blockReason, /skillc approve/);
await (await exec("./ship.sh --target test")).requireApproval.onResolution("timeout");
assert.match((await exec("./ship.sh --target test")).blockReason, /skillc approve/);
rmSync(`${folder}/command.json`);
assert.equal((await exec("ls")).block, true);
