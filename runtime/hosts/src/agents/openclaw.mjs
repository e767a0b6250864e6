// Written by `skillc enable`. Hands each of OpenClaw's tool calls to `skillc hook`.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

/**
 * @typedef {{ toolName: string, params: object, toolCallId?: string }} ToolEvent
 * @typedef {{ block?: boolean, blockReason?: string, requireApproval?: { onResolution?: (answer: string) => unknown } }} Reply
 */

/**
 * @param {object} message
 * @returns {Promise<Reply | undefined>}
 */
async function hook(message) {
  try {
    /** @type {string[]} */
    const [program, ...words] = JSON.parse(readFileSync(new URL("command.json", import.meta.url), "utf8"));
    /** @type {string} */
    const printed = await new Promise((resolve, reject) => {
      const child = execFile(program, words, { timeout: 14_000 }, (error, stdout, stderr) => (error ? reject(stderr || error) : resolve(stdout)));
      child.stdin?.on("error", () => undefined).end(JSON.stringify(message));
    });
    return printed === "" ? undefined : JSON.parse(printed);
  } catch (error) {
    return { block: true, blockReason: `Skillguard could not decide: ${String(error)}` };
  }
}

/** @param {ToolEvent} event */
async function beforeToolCall(event) {
  const reply = await hook(event);
  if (reply?.requireApproval) {
    reply.requireApproval.onResolution = (answer) =>
      hook(answer.startsWith("allow") ? { ...event, hook_event_name: "PostToolUse" } : { ...event, skillguard_answer: "declined" });
  }
  return reply;
}

export default {
  id: "skillguard",
  name: "Skillguard",
  description: "Judges tool calls against the policies that skillc has enabled",
  /** @param {{ on(event: string, handler: typeof beforeToolCall): void }} api */
  register: (api) => api.on("before_tool_call", beforeToolCall),
};
