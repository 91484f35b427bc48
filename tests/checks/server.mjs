// A correct server for both eras, without an SDK. `node server.mjs FAULT` breaks it in one way: see faults.mjs.
import { createInterface } from "node:readline";
import { FAULTS } from "./faults.mjs";

const MODERN = "2026-07-28";
const META = "io.modelcontextprotocol/";
const serverInfo = { name: "subject", version: "1.0.0" };
const fault = FAULTS[process.argv[2]] ?? {};

const capabilities = {
  tools: { listChanged: true },
  resources: { subscribe: true },
  prompts: {},
  completions: {},
  logging: {},
};
const numbers = { a: { type: "number" }, b: { type: "number" } };
const tools = [
  {
    name: "add",
    description: "Adds two numbers.",
    inputSchema: { type: "object", properties: numbers, required: ["a", "b"] },
    outputSchema: { type: "object", properties: { sum: { type: "number" } }, required: ["sum"] },
  },
  {
    name: "echo",
    description: "Says it back.",
    inputSchema: { type: "object", properties: { text: { type: "string" } } },
  },
];
const prompts = [{ name: "greet" }, { name: "review", arguments: [{ name: "file", required: true }] }];
const text = (text) => ({ type: "text", text });
const refuse = (code, message, data) => {
  throw Object.assign(new Error(message), { code, data });
};

const write = (line) => process.stdout.write(`${typeof line === "string" ? line : JSON.stringify(line)}\n`);
const notify = (method, params = {}) => write({ jsonrpc: "2.0", method, params });

const BOTH = {
  "tools/list": ({ cursor }) => {
    if (cursor === undefined) return { tools: tools.slice(0, 1), nextCursor: "" };
    return cursor === "" ? { tools: tools.slice(1) } : refuse(-32602, "Invalid cursor");
  },
  "tools/call": ({ name, arguments: args = {}, _meta }) => {
    if (name === "echo") return { content: [text(args.text ?? "")] };
    if (name !== "add") refuse(-32602, "Unknown tool");
    if (typeof args.a !== "number") return { content: [text("a must be a number")], isError: true };
    const progressToken = _meta?.progressToken;
    for (const progress of progressToken === undefined ? [] : [1, 2]) {
      notify("notifications/progress", { progressToken, progress });
    }
    const sum = { sum: args.a + args.b };
    return { content: [text(JSON.stringify(sum))], structuredContent: sum };
  },
  "resources/list": () => ({ resources: [{ name: "readme", uri: "note://readme" }] }),
  "resources/templates/list": () => ({ resourceTemplates: [] }),
  "resources/read": ({ uri }) =>
    uri === "note://readme" ? { contents: [{ uri, text: "Hello" }] } : refuse(-32602, "No such resource"),
  "prompts/list": () => ({ prompts }),
  "prompts/get": ({ name, arguments: args }) =>
    name === "greet" || args?.file
      ? { messages: [{ role: "user", content: text("Hello") }] }
      : refuse(-32602, "`file` is required"),
  "completion/complete": () => ({ completion: { values: ["main.rs"] } }),
};
const LEGACY_ONLY = {
  initialize: () => ({ protocolVersion: "2025-11-25", capabilities, serverInfo }),
  ping: () => ({}),
  "logging/setLevel": () => ({}),
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
};
const MODERN_ONLY = { "server/discover": () => ({ supportedVersions: [MODERN], capabilities }) };

function answer({ id, method, params = {} }) {
  const version = params._meta?.[`${META}protocolVersion`];
  if (version && version !== MODERN)
    refuse(-32022, "Unsupported version", { supported: [MODERN], requested: version });
  if (version && !params._meta[`${META}clientCapabilities`]) refuse(-32602, "No capabilities");
  if (version && method === "subscriptions/listen") {
    const acknowledgement = { notifications: params.notifications, _meta: { [`${META}subscriptionId`]: id } };
    return { method: "notifications/subscriptions/acknowledged", params: acknowledgement };
  }
  const handler = { ...BOTH, ...(version ? MODERN_ONLY : LEGACY_ONLY) }[method];
  const result = handler ? structuredClone(handler(params)) : refuse(-32601, "Method not found");
  const modern = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  return { id, result: version ? { ...modern, ...result } : result };
}

function receive(line) {
  let request = {};
  let reply;
  try {
    request = JSON.parse(line);
    reply = request.id === undefined || !request.method ? undefined : answer(request);
  } catch ({ code = -32700, message, data }) {
    reply = { id: request.id, error: { code, message, data } };
  }
  reply &&= { jsonrpc: "2.0", ...reply };
  const modern = Boolean(request.params?._meta?.[`${META}protocolVersion`]);
  const applies =
    [fault.on].flat().includes(request.method ?? "malformed") && (fault.modern ?? modern) === modern;
  const replaced = applies
    ? fault.break({ request, reply, result: reply?.result, write, notify })
    : undefined;
  if (replaced !== null && (replaced ?? reply)) write(replaced ?? reply);
}

fault.start?.({ write, tools, capabilities });
createInterface({ input: process.stdin }).on("line", receive);
