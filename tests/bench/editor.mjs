// From an edit to its diagnostics, and the server's memory. Linux only, for /proc.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { doors, percentile, releaseBuild, scratchFolder } from "./support.mjs";

const skillc = releaseBuild();
const folder = scratchFolder();
const uri = pathToFileURL(join(folder, "policy.skillguard")).href;

/** One assertion about every action, and one about the order of two. */
const ASSERTIONS = `assert "locked down" { never "unlock(*)" when state.deny_mode == "lockdown" }
assert "in order" { never "unlock(0)" after "unlock(1)" when state.deny_mode == "vacation" }
`;

async function open(text) {
  const server = spawn(skillc, ["lsp"], { stdio: ["pipe", "pipe", "inherit"] });
  let buffer = Buffer.alloc(0);
  let version = 1;
  let listener;
  server.stdout.on("data", (data) => {
    buffer = Buffer.concat([buffer, data]);
    for (
      let header;
      (header = /^Content-Length: (\d+)\r\n\r\n/.exec(buffer.toString("latin1", 0, 40)));
    ) {
      const end = header[0].length + Number(header[1]);
      if (buffer.length < end) return;
      listener(JSON.parse(buffer.toString("utf8", header[0].length, end)));
      buffer = buffer.subarray(end);
    }
  });
  function send(message, isAnswer) {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    server.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
    return new Promise(
      (resolve) => (listener = (answer) => isAnswer(answer) && resolve(answer.params)),
    );
  }
  const checked = (method, params) =>
    send({ method, params }, (answer) => answer.params?.version === version);
  await send(
    { id: 1, method: "initialize", params: { capabilities: {} } },
    (answer) => answer.id === 1,
  );
  send({ method: "initialized", params: {} }, () => false);
  await checked("textDocument/didOpen", {
    textDocument: { uri, languageId: "skillguard", version, text },
  });
  return {
    /** Replaces a line, and checks how many findings there are then. */
    async edit(line, text, findings) {
      const start = performance.now();
      const range = { start: { line, character: 0 }, end: { line, character: 999 } };
      const answer = await checked("textDocument/didChange", {
        textDocument: { uri, version: ++version },
        contentChanges: [{ range, text }],
      });
      assert.equal(answer.diagnostics.length, findings);
      return performance.now() - start;
    },
    MiB: () =>
      Math.round(
        /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1] / 1024,
      ),
    stop: () => server.kill(),
  };
}

// Every edit makes a rule that the server has not seen, so nothing that it changes comes from a cache.
const lineOf = (text) =>
  doors(1)
    .split("\n")
    .findIndex((line) => line.includes(text));
const inAction = (editor, n) =>
  n % 2
    ? editor.edit(
        lineOf("fresher_than"),
        `require state.presence_observed_at fresher_than ${n}ms`,
        0,
      )
    : editor.edit(lineOf("fresher_than"), "", 1);
const inGuard = (editor, n) =>
  editor.edit(lineOf("issuer"), `require state.lease.issuer == "root${n}"`, 0);

const rows = [];
for (const actions of [20, 200, 2000]) {
  const editor = await open(doors(actions) + ASSERTIONS);
  const row = { actions };
  for (const [place, edit, count] of [
    ["action", inAction, 200],
    ["guard", inGuard, 40],
  ]) {
    const times = [];
    for (let n = 0; n < count; n++) times.push(await edit(editor, n));
    for (const percent of [50, 95])
      row[`${place} p${percent} ms`] = Number(percentile(times, percent).toFixed(1));
  }
  rows.push({ ...row, MiB: editor.MiB() });
  editor.stop();
}
console.table(rows);

const editor = await open(doors(200));
for (let n = 1; n <= 10_000; n++) {
  await inAction(editor, n);
  if (n === 100 || n % 2500 === 0)
    console.log(`200 actions, after ${n} edits: ${editor.MiB()} MiB`);
}
editor.stop();
