// A server on the official SDK, for both eras, whose one other tool is named by the file that it is given.
import { readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const name = readFileSync(process.argv[2], "utf8");

serveStdio(() => {
  const server = new McpServer({ name: "lasting", version: "1.0.0" });
  server.registerTool(name, {}, async () => ({ content: [{ type: "text", text: name }] }));
  server.registerTool("crash", {}, async () => process.exit(3));
  server.registerTool("grow", {}, async () => {
    server.registerTool("grown", {}, async () => ({ content: [] }));
    return { content: [] };
  });
  return server;
});
