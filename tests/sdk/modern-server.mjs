// A server on the official SDK that speaks revision 2026-07-28, with a tool that asks before it acts.
import { acceptedContent, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const requestedSchema = { type: "object", properties: { sure: { type: "boolean" } }, required: ["sure"] };

serveStdio(() => {
  const server = new McpServer({ name: "deployer", version: "2.0.0" });
  server.registerTool("deploy", {}, async (context) => {
    if (acceptedContent(context.mcpReq.inputResponses, "confirm")?.sure) {
      return { content: [{ type: "text", text: "deployed" }] };
    }
    const confirm = inputRequired.elicit({ message: "Deploy now?", requestedSchema });
    return inputRequired({ inputRequests: { confirm } });
  });
  return server;
});
