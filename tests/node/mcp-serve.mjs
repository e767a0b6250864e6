// mcp-serve.mjs SKILLC: the official client, against `skillc mcp --serve`.
import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command] = process.argv.slice(2);
// This client tries the newest revision first, and then takes the server's.
const options = { versionNegotiation: { mode: "auto" }, capabilities: { elicitation: { form: {} } } };
const client = new Client({ name: "test", version: "1.0.0" }, options);
const answers = ["decline", "accept"];
client.setRequestHandler("elicitation/create", ({ params }) => {
  assert.match(params.message, /people use it/);
  return { action: answers.shift(), content: {} };
});
await client.connect(new StdioClientTransport({ command, args: ["mcp", "--serve"], env: process.env }));

const { tools } = await client.listTools();
assert.deepEqual(tools.map(({ name }) => name), ["deploy", "show"]);
const deploy = async (target) => (await client.callTool({ name: "deploy", arguments: { target } })).content[0].text;
assert.equal(await deploy("a"), "shipped --target a with ***\n");
assert.match(await deploy("beta"), /did not approve/);
assert.equal(await deploy("beta"), "shipped --target beta with ***\n");
await client.close();
