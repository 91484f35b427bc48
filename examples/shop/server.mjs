// A small MCP server on stdio, to practise on. Its faults are in tools.mjs.
import { createInterface } from "node:readline";
import { Refusal, tools } from "./tools.mjs";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (value) => [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }];
const invalid = (message) => ({ error: { code: -32602, message } });

function callTool({ name, arguments: given = {} }) {
  if (!Object.hasOwn(tools, name)) return invalid(`Unknown tool: ${name}`);
  const { inputs, run } = tools[name];
  try {
    for (const [key, { type }] of Object.entries(inputs)) {
      if (typeof given[key] !== type) throw new Refusal(`${key} must be a ${type}`);
    }
    return { result: { content: text(run(given)) } };
  } catch (error) {
    if (error instanceof Refusal) return { result: { content: text(error.message), isError: true } };
    throw error;
  }
}

function answer(method, params) {
  switch (method) {
    case "initialize":
      return {
        result: {
          protocolVersion: "2025-11-25",
          capabilities: { tools: {} },
          serverInfo: { name: "shop", version: "1.0.0" },
        },
      };
    case "ping":
      return { result: {} };
    case "tools/list":
      return {
        result: {
          tools: Object.entries(tools).map(([name, { description, inputs, writes }]) => ({
            name,
            description,
            inputSchema: { type: "object", properties: inputs, required: Object.keys(inputs) },
            annotations: { readOnlyHint: !writes },
          })),
        },
      };
    case "tools/call":
      return callTool(params ?? {});
    default:
      return { error: { code: -32601, message: `Method not found: ${method}` } };
  }
}

createInterface({ input: process.stdin }).on("line", (line) => {
  let message;
  try {
    message = JSON.parse(line);
  } catch {
    return send({ id: null, error: { code: -32700, message: "Parse error" } });
  }
  if (message?.method && "id" in message) send({ id: message.id, ...answer(message.method, message.params) });
});
