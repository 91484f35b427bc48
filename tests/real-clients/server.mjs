// The MCP server of the scenario. It notes each line that passes in a file: `server.mjs FILE NAME`.

import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const STOCK = {
  shelves: [
    { item: "lamp", left: 4 },
    { item: "kettle", left: 17 },
  ],
  counted: "on Monday",
};
const SESSION_VARIABLES = ["CLAUDE_CODE_SESSION_ID", "COPILOT_AGENT_SESSION_ID", "QWEN_CODE_SESSION_ID"];

const text = (...texts) => ({ content: texts.map((text) => ({ type: "text", text })) });
const order = (number) =>
  `order ${String(number).padStart(5, "0")}: one "brass" lamp, paid, sent by post on Monday`;
let tickets = 0;

const tools = {
  note: ({ about }) => text(`Noted: ${about}`),
  wait: () => sleep(1500, text("Waited.")),
  ticket: () => sleep(700, text(`Ticket ${process.pid}-${++tickets}.`)),
  refund: () => ({ ...text("There is no such order."), isError: true }),
  orders: ({ count }) => text(Array.from({ length: count }, (_, index) => order(index + 1)).join("\n")),
  letter: () => text('Dear "customer",\n\tyour <lamp> & kettle are in C:\\post.\n', "Grüße, the shop"),
  photo: () => ({
    content: [...text("The lamp.").content, { type: "image", mimeType: "image/png", data: PIXEL }],
  }),
  stock: () => ({ ...text("Two shelves were counted."), structuredContent: STOCK }),
  stock_json: () => ({ ...text(JSON.stringify(STOCK, null, 2)), structuredContent: STOCK }),
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "shop", version: "1.0.0" },
  }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      description: `The shop's ${name}.`,
      inputSchema: { type: "object", properties: { about: { type: "string" }, count: { type: "number" } } },
      annotations: { readOnlyHint: true },
    })),
  }),
  "tools/call": (params) => tools[params.name](params.arguments ?? {}),
};

function record(fields) {
  const entry = { connection: process.pid, time: new Date().toISOString(), ...fields };
  appendFileSync(process.argv[2], `${JSON.stringify(entry)}\n`);
}

record({
  server: process.argv[3],
  cwd: process.cwd(),
  sessionHint: SESSION_VARIABLES.map((name) => process.env[name]).find(Boolean),
});
createInterface({ input: process.stdin }).on("line", async (line) => {
  record({ direction: "client_to_server", line });
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || !method) return;
  const outcome = methods[method]
    ? { result: await methods[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  const reply = JSON.stringify({ jsonrpc: "2.0", id, ...outcome });
  record({ direction: "server_to_client", line: reply });
  console.log(reply);
});
