// mcp-client.mjs SKILLC REVISION: the official client, through the proxy.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, revision] = process.argv.slice(2);
const args = ["mcp", "--", "node", fileURLToPath(new URL("mcp-server.mjs", import.meta.url))];
const pinned = revision === "2025-11-25" ? { supportedProtocolVersions: [revision] } : { versionNegotiation: { mode: { pin: revision } } };

/** Calls the tool once, and gives the result and the questions. With no `action`, the client cannot be asked. */
async function ship(target, action) {
  const [client, questions] = [new Client({ name: "test", version: "1.0.0" }, { ...pinned, capabilities: action ? { elicitation: { form: {} } } : {} }), []];
  if (action) client.setRequestHandler("elicitation/create", ({ params }) => questions.push(params.message) && { action, content: {} });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  assert.equal(client.getNegotiatedProtocolVersion(), revision);
  assert.equal((await client.listTools()).tools.length, 1);
  const result = await client.callTool({ name: "ship-it", arguments: { target } });
  await client.close();
  return `${result.isError ? "refused" : "done"} after ${questions.length}: ${result.content[0].text}`;
}

assert.match(await ship("prod", "accept"), /^refused after 0: .*args.target/);
assert.match(await ship("staging"), /^refused after 0: [^]*skillc approve/);
assert.match(await ship("staging", "decline"), /^refused after 1: .*did not approve/);
assert.equal(await ship("staging", "accept"), "done after 1: shipped to staging");
assert.equal(await ship("ask", "accept"), "done after 2: shipped to ask");
