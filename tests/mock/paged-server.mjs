// Lists its tools on two pages, and renames the second one at each `bump`.
import { createInterface } from "node:readline";

let version = 1;
const tool = (name) => ({ name, description: name, inputSchema: { type: "object" } });
const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, prompts: {} },
    serverInfo: { name: "paged", version: "1.0.0" },
  }),
  "tools/list": (params) =>
    params?.cursor ? { tools: [tool(`v${version}`)] } : { tools: [tool("bump")], nextCursor: "next" },
  "prompts/list": () => ({ prompts: [{ name: "greet" }] }),
  "tools/call": ({ name }) => {
    if (name === "bump") version += 1;
    return { content: [{ type: "text", text: name }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method](params) }));
}
