// A server on the official SDK. For the target "ask", it has a question of its own.
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

serveStdio(() => {
  const server = new McpServer({ name: "cloud", version: "1.0.0" });
  server.registerTool("ship-it", { inputSchema: z.object({ target: z.string() }) }, ({ target }, context) => {
    const region = inputRequired.elicit({ message: "Which region?", requestedSchema: { type: "object", properties: {} } });
    if (target === "ask" && !context.mcpReq.inputResponses?.region) return inputRequired({ requestState: "own", inputRequests: { region } });
    return { content: [{ type: "text", text: `shipped to ${target}` }] };
  });
  return server;
});
