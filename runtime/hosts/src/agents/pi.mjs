// Written by `skillc enable`. Hands each of pi's tool calls to `skillc hook`.
import { runHook } from "./run-hook.mjs";

/**
 * @typedef {{ toolName: string, toolCallId: string, input: object }} ToolEvent
 * @typedef {{
 *   cwd: string,
 *   hasUI: boolean,
 *   ui: { confirm(title: string, text: string): Promise<boolean> },
 *   sessionManager?: { getSessionId(): string },
 * }} Context
 */

/** @type {(reason: string) => { block?: string, ask?: string }} */
const block = (reason) => ({ block: reason });

/**
 * @param {ToolEvent} event
 * @param {Context} context
 */
async function beforeToolCall({ toolName, toolCallId, input }, { cwd, hasUI, ui, sessionManager }) {
  const message = {
    tool_name: toolName,
    tool_input: input,
    tool_use_id: toolCallId,
    session_id: sessionManager?.getSessionId(),
    cwd,
    skillguard_unattended: !hasUI,
  };
  let reply = await runHook(message, block);
  if (reply?.ask !== undefined) {
    if (await ui.confirm("Skillguard asks for your approval", reply.ask)) {
      reply = await runHook({ ...message, hook_event_name: "PostToolUse" }, block);
    } else {
      await runHook({ ...message, skillguard_answer: "declined" }, block);
      reply = block(`${reply.ask}\nThe user said no.`);
    }
  }
  return reply && { block: true, reason: reply.block };
}

/** @param {{ on(event: string, handler: typeof beforeToolCall): void }} pi */
export default function register(pi) {
  pi.on("tool_call", beforeToolCall);
}
