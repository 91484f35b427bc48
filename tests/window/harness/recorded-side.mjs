// Plays one side of a fixture's `wire.jsonl`. Run as a script, it is the server.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/** Sends the lines that went in `direction`, each once all that came before it has arrived. */
export async function playSide(wire, direction, input, output) {
  const incoming = createInterface({ input })[Symbol.asyncIterator]();
  for (const text of readFileSync(wire, "utf8").trim().split("\n")) {
    const record = JSON.parse(text);
    if (record.direction === direction) output.write(`${record.line}\n`);
    else await incoming.next();
  }
}

export const script = fileURLToPath(import.meta.url);

if (process.argv[1] === script)
  await playSide(process.argv[2], "server_to_client", process.stdin, process.stdout);
