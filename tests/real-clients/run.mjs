// Runs one real client through the scenario, behind Scry's relay, and writes down what truly happened.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { CLIENTS } from "./clients.mjs";
import { startModel } from "./model.mjs";
import { OWN_SERVER, PARTS, PROMPTS, SERVER } from "./scenario.mjs";

export const readLines = (file) => readFileSync(file, "utf8").split("\n").filter(Boolean).map(JSON.parse);

export function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`);
}

/** Sets a client up in `folder`, with its servers wrapped, and gives it each prompt in turn. Returns its version. */
export async function converse({ name, installed, folder, scry }, { url, server, own, prompts }) {
  assert.deepEqual(
    Object.keys(networkInterfaces()),
    ["lo"],
    "a real client runs only where there is no network",
  );
  const client = CLIENTS[name];
  const home = join(folder, "home");
  for (const made of ["home/shop", "tmp"]) mkdirSync(join(folder, made), { recursive: true });
  const setting = { home, url, server, own };
  for (const [path, content] of Object.entries(client.files(setting))) write(join(home, path), content);

  const output = openSync(join(folder, "output.txt"), "a");
  const env = { PATH: process.env.PATH, HOME: home, TMPDIR: join(folder, "tmp"), ...client.env(setting) };
  // The package's own install script runs here, where it has no network.
  execFileSync("npm", ["rebuild", "--offline", client.package], {
    cwd: installed,
    env,
    stdio: ["ignore", output, output],
  });
  scry("wrap", "--all");
  for (const [turn, prompt] of prompts.entries()) {
    const child = spawn(join(installed, "node_modules/.bin", client.program), client.args(prompt, turn > 0), {
      cwd: join(home, "shop"),
      env,
      stdio: ["ignore", output, output],
      detached: true,
    });
    // Most clients are a launcher and the program that it starts.
    const limit = setTimeout(() => process.kill(-child.pid, "SIGKILL"), 180_000);
    assert.deepEqual(
      await once(child, "exit").finally(() => clearTimeout(limit)),
      [0, null],
      `${name} failed: see output.txt`,
    );
  }
  return JSON.parse(readFileSync(join(installed, "node_modules", client.package, "package.json"))).version;
}

/** Leaves `home/`, `wire.jsonl`, `expected.json`, `requests.jsonl` and `output.txt` in `folder`. */
export async function run(name, installed, folder, scry) {
  const wire = join(folder, "wire.jsonl");
  const model = await startModel(CLIENTS[name], join(folder, "requests.jsonl"));
  const command = (server) => [process.execPath, join(import.meta.dirname, "server.mjs"), wire, server];
  const version = await converse(
    { name, installed, folder, scry },
    { url: model.url, server: command(SERVER), own: command(OWN_SERVER), prompts: PROMPTS },
  ).finally(model.stop);
  write(join(folder, "expected.json"), {
    version,
    turns: turnsOf(model),
    calls: callsOf(model, readLines(wire)),
  });
}

function turnsOf({ replies, parents }) {
  return PROMPTS.map((prompt, turn) => {
    const own = replies.filter(({ part }) => PARTS[part].turn === turn);
    const sum = (key) => own.reduce((total, { usage }) => total + usage[key], 0);
    const parts = [...new Set(own.map(({ part }) => part))];
    return {
      prompt,
      parents: Object.fromEntries(
        parts.map((part) => [PARTS[part].agent, PARTS[parents[part]]?.agent ?? null]),
      ),
      usage: {
        apiMessages: own.length,
        inputTokens: sum("input"),
        cacheReadInputTokens: sum("cached"),
        outputTokens: sum("output"),
      },
    };
  });
}

/** The server's calls in order, each with the agent that asked for it and what the model was then given. */
function callsOf(model, wire) {
  const frames = wire.filter(({ line }) => line).map((entry) => ({ ...entry, ...JSON.parse(entry.line) }));
  const left = [...model.calls];
  const calls = frames
    .filter(({ method }) => method === "tools/call")
    .map(({ connection, id, params }) => {
      const { result } = frames.find(
        (frame) => frame.connection === connection && frame.id === id && frame.result,
      );
      // Identical calls come in the order in which they were made, except for tickets, which their results tell apart.
      const at = left.findIndex(
        (call) =>
          call.tool === params.name &&
          JSON.stringify(call.arguments) === JSON.stringify(params.arguments ?? {}) &&
          (call.tool !== "ticket" || call.received.text.includes(result.content[0].text)),
      );
      assert.notEqual(at, -1, `the model did not ask for ${JSON.stringify(params)}`);
      const [{ part, server, tool, arguments: args, meet, direct, received }] = left.splice(at, 1);
      const { agent, turn } = PARTS[part];
      const status = result.isError ? "tool_error" : "ok";
      return {
        server,
        tool,
        arguments: args,
        status,
        agent,
        turn,
        overlaps: Boolean(meet),
        direct: Boolean(direct),
        sent: result,
        received,
      };
    });
  assert.deepEqual(left, [], "these calls never reached the server");
  return calls;
}
