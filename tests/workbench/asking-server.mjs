// A server on the official SDK that speaks revision 2026-07-28, logs, and asks its client for roots and a sample.
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const messages = [{ role: "user", content: { type: "text", text: "Name a tea" } }];
const QUESTIONS = {
  roots: inputRequired.listRoots(),
  sample: inputRequired.createMessage({ messages, maxTokens: 10 }),
};

serveStdio(() => {
  const server = new McpServer({ name: "asker", version: "2.0.0" }, { capabilities: { logging: {} } });
  for (const [name, question] of Object.entries(QUESTIONS)) {
    server.registerTool(name, {}, async ({ mcpReq }) => {
      const answer = mcpReq.inputResponses?.question;
      if (answer) return { content: [{ type: "text", text: JSON.stringify(answer) }] };
      await mcpReq.log("debug", `asking for ${name}`, "asker");
      return inputRequired({ inputRequests: { question } });
    });
  }
  return server;
});
