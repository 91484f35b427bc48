// The project in the pictures: the practice server beside two reference servers, and some work done with them.
import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, referenceServer } from "../window/harness/clients.mjs";
import { Speaker } from "../window/harness/transcripts.mjs";

const FILES = {
  "README.md": "# Shop\n\nThe storefront and its checkout.\n",
  "docs/shipping.md": "# Shipping\n\nOrders that are collected in person have no address.\n",
  "src/cart.ts": "export const total = (prices: number[]) => prices.reduce((a, b) => a + b, 0);\n",
  "src/checkout.ts": 'import { total } from "./cart";\n\nexport const due = total;\n',
};
const SERVERS = {
  shop: { command: "node", args: ["server.mjs"] },
  files: { command: "node", args: ["mcp/filesystem.js", "."] },
  memory: { command: "node", args: ["mcp/memory.js"] },
};

export function furnish({ project }) {
  cpSync(new URL("../../examples/shop", import.meta.url), project, { recursive: true });
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  }
  // Links, so that no picture has the checkout's path.
  mkdirSync(join(project, "mcp"));
  for (const name of ["filesystem", "memory"]) {
    symlinkSync(referenceServer(name).args[0], join(project, "mcp", `${name}.js`));
  }
  writeFileSync(
    join(project, ".mcp.json"),
    `${JSON.stringify({ mcpServers: SERVERS }, null, 2)}\n`.replace(
      /\[\s+([^\]]*?)\s+\]/g,
      (_, words) => `[${words.replace(/\s+/g, " ")}]`,
    ),
  );
}

/** One session of three agents, through the servers as the config has them now. The round varies it. */
export async function work(sandbox, round) {
  const { mcpServers } = JSON.parse(readFileSync(join(sandbox.project, ".mcp.json"), "utf8"));
  const clients = {};
  for (const [server, entry] of Object.entries(mcpServers)) {
    clients[server] = await connect(sandbox, entry, { name: "shop-agent" });
    await clients[server].listTools();
  }
  const session = randomUUID();
  const pick = (choices, step = 0) => choices[(round + step) % choices.length];
  const steps = [
    ["main", "memory", "search_nodes", { query: pick(["checkout", "shipping", "prices"]) }],
    ["main", "files", "list_directory", { path: pick(["src", "docs", "."]) }],
    ["reviewer", "files", "read_text_file", { path: pick(Object.keys(FILES)), [pick(["head", "tail"])]: 20 }],
    ["analyst", "shop", "list_orders", { since: pick(["last week", "yesterday", "7d", "March"]) }],
    ["analyst", "shop", "list_orders", { since: `2026-03-0${1 + (round % 9)}` }],
    ["main", "shop", "search_products", { query: pick(["green", "teapot", "assam"]) }],
    ["reviewer", "files", "search_files", { path: "src", pattern: pick(["*.ts", "cart*"]) }],
    ["reviewer", "files", "read_text_file", { path: pick([...Object.keys(FILES), "src/tax.ts"], 2) }],
    round % 3 && ["reviewer", "files", "read_text_file", { path: "src/cart.ts", head: 20, tail: 20 }],
    ["analyst", "shop", "list_orders", { since: `2026-03-1${round % 3}` }],
    round % 2 && ["analyst", "shop", "read_log", { day: round }],
    ["main", "shop", "create_cart", { sku: pick(["T-01", "P-01", "T-03"]) }],
    ["main", "memory", "open_nodes", { names: [pick(["checkout", "shipping"])] }],
    ["main", "shop", "quote_shipping", { order: pick([1001, 1002, 1003]) }],
    ["reviewer", "files", "read_text_file", { path: "docs/shipping.md" }],
  ];
  for (const [at, [agent, server, name, given]] of steps.filter(Boolean).entries()) {
    const _meta = { "scry/agent": agent, "scry/session": session };
    // The shop's crash is part of the picture.
    await clients[server].callTool({ name, arguments: given, _meta }).catch(() => {});
    await sleep(60 + ((at * 7 + round * 3) % 5) * 60);
  }
  for (const client of Object.values(clients)) await client.close();
}

/** Claude Code's history of three prompts. The latest has sub-agents. */
export function writeHistory(sandbox) {
  const ago = (minutes) => Date.now() - minutes * 60_000;
  const begin = (prompt, minutes) => new Speaker(sandbox, randomUUID(), prompt, ago(minutes));
  const read = (agent, path) => agent.use("mcp__files__read_text_file", { path }, { after: 2600, ms: 400 });

  read(begin("Which teas cost less than 10 euros?", 95), "README.md")
    .use("mcp__shop__search_products", { query: "tea" })
    .say("Sencha and Assam.")
    .save();
  read(begin("Round the cart's total to whole cents", 50), "src/cart.ts")
    .use("Edit", { file_path: "src/cart.ts" })
    .use("Bash", { command: "npm test" }, { ms: 9000 })
    .say("The total is now rounded once, after the sum.")
    .save();

  const findOrders = (agent) =>
    agent
      .use(
        "mcp__shop__list_orders",
        { since: "last week" },
        { after: 2500, ms: 500, result: "Invalid filter", failed: true },
      )
      .think("The filter may want a date.", 3500)
      .use("mcp__shop__list_orders", { since: "2026-03-02" }, { ms: 700 })
      .use("mcp__shop__read_log", { day: 9 }, { after: 3000, ms: 2400 })
      .use("mcp__shop__quote_shipping", { order: 1001 }, { after: 4000, ms: 600 })
      .use(
        "mcp__shop__quote_shipping",
        { order: 1003 },
        { after: 2000, ms: 600, result: "Connection closed", failed: true },
      )
      .say("Only order 1003 fails. It has no address.", 4000);
  const readCode = (agent) => {
    agent.use("mcp__files__search_files", { path: "src", pattern: "*.ts" }, { after: 2000, ms: 900 });
    for (const path of ["src/checkout.ts", "src/cart.ts", "docs/shipping.md"]) read(agent, path);
    agent.say("Orders that are collected in person have no address.", 4000);
  };
  const review = (agent) =>
    read(agent, "tools.mjs")
      .use("Bash", { command: "npm test" }, { ms: 6000 })
      .say("The change covers it, and the tests pass.", 2500);
  begin("Shipping quotes fail for some orders. Find out which, and fix it", 12)
    .think("The orders and the code can be read side by side.", 4000)
    .use("mcp__memory__search_nodes", { query: "shipping" }, { ms: 500 })
    .delegate(
      ["analyst", "Find the orders that fail", findOrders],
      ["Explore", "Read the checkout code", readCode],
    )
    .think("A missing address should be an error, not a crash.", 5000)
    .use("Edit", { file_path: "tools.mjs" }, { ms: 600 })
    .delegate(["reviewer", "Review the fix", review])
    .say("Orders without an address crashed `quote_shipping`. It now returns an error that says so.", 4000)
    .save();
}
