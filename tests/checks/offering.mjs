// A server whose tools and instructions are its argument. A call returns its `result` argument.
import { createInterface } from "node:readline";

const { tools, instructions } = JSON.parse(process.argv[2]);
const serverInfo = { name: "offering", version: "1.0.0" };
const methods = {
  initialize: () => ({
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo,
    instructions,
  }),
  ping: () => ({}),
  "tools/list": ({ cursor = "0" }) => {
    const next = Number(cursor) + 1;
    return { tools: tools.slice(next - 1, next), nextCursor: next < tools.length ? `${next}` : undefined };
  },
  "tools/call": (params) => params.arguments?.result ?? { content: [] },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  if (!line.endsWith("}")) return;
  const { id, method, params = {} } = JSON.parse(line);
  const result = methods[method]?.(params);
  const answer = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
