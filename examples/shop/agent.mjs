// Stands in for a coding agent: `node agent.mjs` runs six sessions, and `node agent.mjs checkout` one short one.
// It is a script, with no model. Like a real client, it starts the server as .mcp.json says.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const folder = new URL(".", import.meta.url);
const { command, args } = JSON.parse(readFileSync(new URL(".mcp.json", folder), "utf8")).mcpServers.shop;
const tally = { calls: 0, failed: 0 };

/** Starts the server, and gives `work` a way to call its tools, and their definitions. */
async function session(work) {
  const server = spawn(command, args, { cwd: folder, stdio: ["pipe", "pipe", "ignore"] });
  const ended = once(server, "close");
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  let isConnected = true;

  /** The result, or undefined after an error or a crash. */
  async function request(method, params) {
    send({ id: ++id, method, params });
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const message = JSON.parse(line.value);
      if (message.id === id) return message.result;
    }
    isConnected = false;
  }

  const clientInfo = { name: "practice", version: "1.0.0" };
  if (!(await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }))) {
    console.error("The server did not start. `scry connections` says why.");
    process.exit(1);
  }
  send({ method: "notifications/initialized" });
  const { tools } = await request("tools/list");
  const sessionId = randomUUID();

  async function call(agent, name, given) {
    if (!isConnected) return;
    const _meta = { "scry/agent": agent, "scry/session": sessionId, "scry/turn": sessionId };
    const result = await request("tools/call", { name, arguments: given, _meta });
    tally.calls += 1;
    if (result && !result.isError) return result.content[0].text;
    tally.failed += 1;
  }

  await work(call, tools);
  server.stdin.end();
  await ended;
}

async function checkout(call) {
  await call("buyer", "search_products", { query: "sencha" });
  const cart = await call("buyer", "create_cart", { sku: "T-01" });
  if (cart) await call("buyer", "get_cart", { id: JSON.parse(cart).id });
}

async function support(call, tools, round) {
  await call("support", "search_products", { query: ["green", "black", "teapot"][round % 3] });
  if (round === 0) await call("support", "get_settings", {});

  // It guesses the form of `since`, unless the tool's description tells it.
  const isTold = /date/i.test(tools.find(({ name }) => name === "list_orders")?.description);
  const guesses = ["last week", "yesterday", "7d", "March", "this month", "48h"];
  for (const since of isTold ? [] : [guesses[round], guesses[(round + 3) % 6]]) {
    await call("analyst", "list_orders", { since });
  }
  for (const day of [1, 2, 3, 4]) {
    await call("analyst", "list_orders", { since: `2026-03-0${round + day}` });
  }
  if (round % 2) await call("analyst", "read_log", { day: round });

  await call("support", "quote_shipping", { order: round % 2 ? 1003 : 1001 });
  await call("support", "search_products", { query: "jasmine" });
}

if (process.argv[2] === "checkout") {
  await session(checkout);
} else {
  for (let round = 0; round < 6; round++) await session((call, tools) => support(call, tools, round));
}
console.log(`${tally.calls} tool calls, ${tally.failed} failed`);
