// A small legacy server whose tools misbehave on request. It notes each start and each line that it gets in `seen`.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, writeFileSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";

appendFileSync("../seen", `start ${process.pid}\n`);
if (existsSync("broken.js")) process.exit(7);
if (existsSync("writes")) writeFileSync("state.json", `${Math.random()}`);

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const tools = {
  pid: (answer) => answer(process.pid),
  slow: (answer) => setTimeout(() => answer(process.pid), 700),
  hang() {},
  save: (answer) => answer(writeFileSync("state.json", `${Math.random()}`) ?? process.pid),
  flood() {
    const start = `{"jsonrpc":"2.0","result":{"content":"${"x".repeat(33 << 20)}`;
    process.stdout.write(start, () => process.exit(4));
  },
  child: (answer) => answer(spawn("sleep", ["60"], { stdio: "ignore" }).pid),
  crash() {
    writeSync(1, '{"jsonrpc":"2.0","id":');
    process.exit(3);
  },
};

createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    appendFileSync("../seen", `${[method, params?.name ?? params?.uri].join(" ").trim()}\n`);
    const answer = (text) => send({ id, result: { content: [{ type: "text", text: `${text}` }] } });
    if (method === "tools/call") tools[params.name](answer);
    else if (method === "initialize")
      send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} } } });
    else if (method === "tools/list")
      send({ id, result: { tools: Object.keys(tools).map((name) => ({ name })) } });
    else if (method && id !== undefined) send({ id, result: {} });
  })
  .on("close", () => process.exit(0));
