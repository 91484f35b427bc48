// A stateful server on the official SDK, in both protocol eras.
import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const text = (text) => ({ content: [{ type: "text", text }] });
const notes = [];

serveStdio(() => {
  const server = new McpServer({ name: "notes", version: "2.0.0" }, { instructions: "Keep notes short." });
  const outputSchema = fromJsonSchema({ type: "array", items: { type: "string" } });
  server.registerTool("read", { description: "All notes", outputSchema }, () => ({
    ...text(notes.join(", ") || "none"),
    structuredContent: [...notes],
  }));
  const inputSchema = fromJsonSchema({ type: "object", properties: { note: { type: "string" } } });
  server.registerTool("write", { description: "Adds a note", inputSchema }, ({ note }) => {
    if (notes.push(note) === 1)
      server.registerTool("clear", { description: "Deletes all" }, () => text("ok"));
    return text("saved");
  });
  return server;
});
