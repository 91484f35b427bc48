// A server whose replies are its argument: `{method: reply}`. A reply is JSON text, which keeps long numbers
// whole. "progress" stands for progress without end.
import { createInterface } from "node:readline";

const replies = JSON.parse(process.argv[2]);
const NOT_FOUND = '"error":{"code":-32601,"message":"Method not found"}';

function reportForever({ progressToken }) {
  let progress = 0;
  const message = () => ({
    method: "notifications/progress",
    params: { progressToken, progress: ++progress },
  });
  setInterval(() => console.log(JSON.stringify({ jsonrpc: "2.0", ...message() })), 50).unref();
}

createInterface({ input: process.stdin }).on("line", (line) => {
  if (!line.endsWith("}")) return;
  const { id, method, params = {} } = JSON.parse(line);
  if (id === undefined) return;
  const reply = params.name === "scry-check-no-such-tool" ? undefined : replies[method];
  if (reply === "progress") reportForever(params._meta);
  else console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${reply ?? NOT_FOUND}}`);
});
