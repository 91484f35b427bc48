// A server under development, which is copied into the project and edited there: `server.mjs FILE`.
// It notes each call in FILE, and keeps its state beside its code.

import { appendFileSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const EDITION = 1;

const order = (number) => `order ${String(number).padStart(5, "0")}: one "brass" lamp, paid, sent on Monday`;
const tools = {
  edition: () => `Edition ${EDITION}.`,
  orders: ({ count }) => Array.from({ length: count }, (_, index) => order(index + 1)).join("\n"),
  crash: () => process.exit(3),
  close_down: () => "Closed for good.",
  ...(EDITION > 1 && { gift_wrap: () => "Wrapped." }),
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "shop", version: "1.0.0" },
  }),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      description: `The shop's ${name}.`,
      inputSchema: { type: "object", properties: { count: { type: "number" } } },
      annotations: { readOnlyHint: true },
    })),
  }),
  "tools/call"({ name, arguments: args }) {
    appendFileSync(process.argv[2], `${JSON.stringify({ tool: name, pid: process.pid })}\n`);
    writeFileSync(new URL("state.json", import.meta.url), JSON.stringify({ at: Date.now() }));
    return { content: [{ type: "text", text: tools[name](args) }] };
  },
};

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || !method) return;
  const outcome = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
});
