// What the tests share: the repository's files, scratch folders, and running programs.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../../..", import.meta.url));

/** The text of a file of the repository. */
export const read = (path) => readFileSync(join(repository, path), "utf8");

/** An empty folder, which is removed when the tests end. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "skillguard-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a program to its end, whatever its exit status. A program that is missing fails the test. */
export function attempt(program, args, options = {}) {
  const result = spawnSync(program, args, { encoding: "utf8", timeout: 120_000, maxBuffer: 2 ** 26, ...options });
  assert.notEqual(result.error?.code, "ENOENT", `\`${program}\` is not on PATH; .ci/run shows how to install it`);
  assert.ifError(result.error);
  return result;
}

/** The output of a program that has to succeed. */
export function run(program, args, options) {
  const { status, stdout, stderr } = attempt(program, args, options);
  assert.equal(status, 0, `\`${program} ${args.join(" ")}\` failed:\n${stdout}${stderr}`);
  return stdout;
}

/** The code blocks of `language` in a Markdown text, each with the number of its first line. */
export function codeBlocks(markdown, language) {
  const block = new RegExp(`^ *\`\`\`${language}(?: .*)?\\n([^]*?)^ *\`\`\`$`, "gm");
  return [...markdown.matchAll(block)].map((match) => ({
    line: markdown.slice(0, match.index).split("\n").length,
    code: match[1],
  }));
}
