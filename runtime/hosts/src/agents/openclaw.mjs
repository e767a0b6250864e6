// Written by `skillc enable`. Hands each of OpenClaw's tool calls to `skillc hook`.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { runHook } from "./run-hook.mjs";

/**
 * @typedef {{ toolName: string, params: object, toolCallId?: string }} ToolEvent
 * @typedef {{ agentId?: string, sessionKey?: string, sessionId?: string }} Context
 * @typedef {{ block?: boolean, blockReason?: string, requireApproval?: { onResolution?: (answer: string) => unknown } }} Reply
 * @typedef {{ agents?: { defaults?: { cwd?: string }, entries?: Record<string, { cwd?: string }> } }} Config
 * @typedef {{
 *   on(event: string, handler: (event: ToolEvent, context?: Context) => unknown): void,
 *   runtime: { config: { current(): Config }, agent: { resolveAgentWorkspaceDir(config: Config, agentId: string): string } },
 * }} Api
 */

/** @type {(reason: string) => Reply} */
const block = (blockReason) => ({ block: true, blockReason });

/**
 * For each session, the call whose question nobody has answered. If it comes again, it waits for
 * `skillc approve` instead.
 * @type {Map<string | undefined, string>}
 */
const unanswered = new Map();

/**
 * The agent's workspace, and the folder that its tools run in. An older OpenClaw tells a plugin neither.
 * @param {Api} api
 * @param {Context} context
 */
function foldersOf(api, { agentId = "main" }) {
  const config = api.runtime?.config?.current?.();
  const workspace = config && api.runtime.agent?.resolveAgentWorkspaceDir?.(config, agentId);
  const cwd = config?.agents?.entries?.[agentId]?.cwd ?? config?.agents?.defaults?.cwd;
  return { workspace, cwd: cwd ? resolve(cwd.replace(/^~(?=\/|$)/, homedir)) : workspace };
}

/**
 * Whether OpenClaw has nobody to ask in this run: in `openclaw agent`, and in a scheduled job.
 * @param {Context} context
 */
function isUnattended({ sessionKey }) {
  return (process.argv.includes("agent") && process.argv.includes("--local")) || Boolean(sessionKey?.includes(":cron:"));
}

/**
 * @param {Api} api
 * @param {ToolEvent} event
 * @param {Context} context
 */
async function beforeToolCall(api, event, context) {
  const call = JSON.stringify([event.toolName, event.params]);
  const skillguard_unattended = isUnattended(context) || unanswered.get(context.sessionKey) === call;
  const session_id = context.sessionId ?? context.sessionKey;
  const reply = await runHook({ ...event, ...foldersOf(api, context), session_id, skillguard_unattended }, block);
  if (reply?.requireApproval) {
    reply.requireApproval.onResolution = (answer) => {
      if (answer.startsWith("allow")) return runHook({ ...event, hook_event_name: "PostToolUse" }, block);
      if (answer !== "deny") unanswered.set(context.sessionKey, call);
      return runHook({ ...event, skillguard_answer: "declined" }, block);
    };
  }
  return reply;
}

export default {
  id: "skillguard",
  name: "Skillguard",
  description: "Judges tool calls against the policies that skillc has enabled",
  /** @param {Api} api */
  register: (api) => api.on("before_tool_call", (event, context) => beforeToolCall(api, event, context ?? {})),
};
