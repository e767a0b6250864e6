// shop-server.mjs LEDGER: an MCP server whose one tool notes each order in the ledger.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const inputSchema = { type: "object", properties: { item: { type: "string" } }, required: ["item"] };
const METHODS = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "shop", version: "1" } }),
  ping: () => ({}),
  "tools/list": () => ({ tools: [{ name: "order", description: "Orders an item.", inputSchema }] }),
  "tools/call"({ arguments: { item } }) {
    appendFileSync(process.argv[2], `${item}\n`);
    return { content: [{ type: "text", text: "ordered" }] };
  },
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const reply = METHODS[method] ? { result: METHODS[method](params) } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}
