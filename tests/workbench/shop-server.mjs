// A legacy stdio server for the workbench's tests. FAULT in its environment makes it fail in one way, and
// `prices.js` in its folder stands for the code that its author edits.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const { FAULT } = process.env;
const price = existsSync("prices.js") ? Number(/\d+/.exec(readFileSync("prices.js", "utf8"))) : 3;
const write = (text) => process.stdout.write(`${text}\n`);
const text = (text) => JSON.stringify({ content: [{ type: "text", text }] });
const item = { type: "object", properties: { item: { type: "string" } }, required: ["item"] };
const readOnly = { inputSchema: item, annotations: { readOnlyHint: true } };

const PAGES = [
  [
    { name: "ledger", ...readOnly },
    { name: "order", inputSchema: item },
  ],
  [
    { name: "price", ...readOnly },
    { name: "wait", ...readOnly, inputSchema: { type: "object" } },
  ],
];

const tools = {
  price({ item }) {
    if (FAULT === "dies-on-mug" && item === "mug") process.exit(4);
    return text(JSON.stringify({ item, price, api_key: `k${process.pid}` }));
  },
  order(order) {
    appendFileSync("orders.log", `${JSON.stringify(order)}\n`);
    return text("ordered");
  },
  ledger: () => '{"content":[],"structuredContent":{"id":9007199254740993},"vendorField":1}',
  whoami: () => text(`connected with ${process.env.DB_PASS}`),
  wait(_, { progressToken }) {
    const params = { progressToken, progress: 1, total: 4 };
    write(JSON.stringify({ jsonrpc: "2.0", method: "notifications/progress", params }));
    console.error("waiting for stock");
  },
};

function answer({ method, params }) {
  if (method === "tools/call") return tools[params.name](params.arguments, params._meta);
  if (method === "tools/list") {
    const isFirst = params?.cursor === undefined || ["pages-forever", "one-page"].includes(FAULT);
    const nextCursor = FAULT === "pages-forever" ? "more" : "";
    return JSON.stringify(isFirst ? { tools: PAGES[0], nextCursor } : { tools: PAGES[1] });
  }
  const protocolVersion = FAULT === "old" ? "2023-01-01" : params.protocolVersion;
  const serverInfo = { name: "shop", version: `${price}` };
  return JSON.stringify({ protocolVersion, capabilities: { tools: {} }, serverInfo });
}

if (FAULT === "crashes") throw new Error("the catalogue is corrupt");
if (FAULT === "needs-key") throw new Error("SHOP_API_KEY environment variable is required");
if (FAULT === "noisy") write("Shop listening on stdio");
if (FAULT === "stays") setInterval(() => {}, 1000);
appendFileSync("starts.log", `${JSON.stringify({ pid: process.pid, args: process.argv.slice(2) })}\n`);

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (request.id === undefined || FAULT === "silent") continue;
  if (FAULT === "dies-on-probe" && request.method === "server/discover") process.exit(1);
  if (FAULT === "ignores-probe" && request.method === "server/discover") continue;
  if (FAULT === "refuses") {
    const error = { code: -32602, message: "the envelope is missing" };
    write(JSON.stringify({ jsonrpc: "2.0", id: request.id, error }));
    continue;
  }
  if (FAULT === "refuses-list" && request.method === "tools/list") {
    const error = { code: -32603, message: "the account acme-77 is closed" };
    write(JSON.stringify({ jsonrpc: "2.0", id: request.id, error }));
    continue;
  }
  const isKnown = ["initialize", "tools/list"].includes(request.method) || request.params?.name in tools;
  const [member, json] = isKnown
    ? ["result", answer(request)]
    : ["error", '{"code":-32601,"message":"unknown"}'];
  if (json) write(`{"jsonrpc":"2.0","id":${JSON.stringify(request.id)},"${member}":${json}}`);
  if (FAULT === "dies-after-call" && request.method === "tools/call") setTimeout(() => process.exit(5));
}
