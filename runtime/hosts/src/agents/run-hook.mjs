// Written by `skillc enable`. Runs `skillc hook` for the plugin beside it.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

/** Longer than the hook's own deadline, and shorter than OpenClaw waits for a plugin. */
const TIMEOUT_MS = 14_000;

/**
 * Gives the hook's reply to a message, or nothing if the call may go on. If the hook fails in any way,
 * the reply is the one that `block` makes.
 * @template Reply
 * @param {object} message
 * @param {(reason: string) => Reply} block
 * @returns {Promise<Reply | undefined>}
 */
export async function runHook(message, block) {
  try {
    /** @type {string[]} */
    const [registered, ...words] = JSON.parse(readFileSync(new URL("command.json", import.meta.url), "utf8"));
    // After an upgrade has moved skillc, it is found on PATH.
    const program = existsSync(registered) ? registered : "skillc";
    /** @type {string} */
    const printed = await new Promise((resolve, reject) => {
      const options = { timeout: TIMEOUT_MS, killSignal: /** @type {const} */ ("SIGKILL") };
      const child = execFile(program, words, options, (error, stdout, stderr) => (error ? reject(stderr || error) : resolve(stdout)));
      child.stdin?.on("error", () => undefined).end(JSON.stringify(message));
    });
    return printed === "" ? undefined : JSON.parse(printed);
  } catch (error) {
    return block(`Skillguard could not decide: ${String(error)}`);
  }
}
