// Written by `skillc enable`. Hands each of OpenCode's tool calls to `skillc hook`.
import { runHook } from "./run-hook.mjs";

/** @param {{ directory: string }} project */
export async function Skillguard({ directory }) {
  return {
    /**
     * OpenCode takes an exception for a refusal, and tells the model its text.
     * @param {{ tool: string, sessionID: string, callID: string }} call
     * @param {{ args: object }} input
     */
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const message = { tool_name: tool, tool_input: args ?? {}, tool_use_id: callID, session_id: sessionID, cwd: directory };
      const reply = await runHook(message, (reason) => ({ block: reason }));
      if (reply !== undefined) throw new Error(reply.block);
    },
  };
}
