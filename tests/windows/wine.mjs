// Scry, a client and their processes in the Wine prefix that scripts/check-windows has made.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const { WINEPREFIX } = process.env;
assert.ok(WINEPREFIX, "run this through scripts/check-windows");

process.env.WINEPATH = "C:\\my tools";

export const onLinux = (path) => join(WINEPREFIX, "drive_c", ...path.split("\\").slice(1));
export const project = onLinux("C:\\my project");
mkdirSync(project, { recursive: true });

export function start(program, args, variables) {
  const env = { ...process.env, ...variables };
  const child = spawn("wine", [program, ...args], { cwd: project, env, stdio: ["pipe", "pipe", "inherit"] });
  return Object.assign(child, { lines: createInterface(child.stdout), ended: once(child, "exit") });
}

export function tryScry(...args) {
  return spawnSync("wine", ["C:\\Scry\\scry.exe", ...args], {
    cwd: project,
    encoding: "utf8",
    timeout: 90_000,
  });
}

export function scry(...args) {
  const { status, stdout, stderr } = tryScry(...args);
  assert.equal(status, 0, `scry ${args.join(" ")}: ${stdout}${stderr}`);
  return stdout;
}

export const json = (...args) => JSON.parse(scry(...args, "--json"));

const quoted = (word) => `"${word.replace(/(\\*)("|$)/g, (_, run, quote) => run + run + (quote && '\\"'))}"`;

/** Starts a config's entry as a client does, and shakes hands. */
export async function connect(t, { command, args }, pathext) {
  const CLIENT_COMMAND = [command, ...args].map(quoted).join(" ");
  const child = start("C:\\my tools\\client.exe", [], { CLIENT_COMMAND, CLIENT_PATHEXT: pathext });
  t.after(() => child.stdin.end());
  const [waiting, notifications] = [[], []];
  child.lines.on("line", (line) => {
    const message = JSON.parse(line);
    if ("id" in message) waiting[message.id](message);
    else notifications.push(message.method);
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      send({ id: waiting.push(resolve) - 1, method, params });
      child.lines.once("close", () => reject(new Error(`${method} got no answer`)));
    });
  const call = (name) => request("tools/call", { name, arguments: {} });
  const clientInfo = { name: "wine", version: "1" };
  await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  return {
    child,
    notifications,
    call,
    tools: async () => (await request("tools/list")).result.tools.map(({ name }) => name),
    async about() {
      const [pid, ...words] = (await call("about")).result.content[0].text.split("\n");
      return { pid, words };
    },
    async close() {
      child.stdin.end();
      return (await child.ended)[0];
    },
  };
}

/** Those of this prefix whose command line matches. */
export function processes(pattern) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const [command, variables] = ["cmdline", "environ"].map((it) =>
        readFileSync(`/proc/${pid}/${it}`, "utf8"),
      );
      const isOurs = variables.split("\0").includes(`WINEPREFIX=${WINEPREFIX}`);
      return isOurs && pattern.test(command) ? [{ pid: Number(pid), command }] : [];
    } catch {
      return [];
    }
  });
}

export async function until(isDone) {
  for (const deadline = Date.now() + 30_000; !isDone() && Date.now() < deadline; ) await sleep(100);
}

export async function nothingIsLeft() {
  const left = () => processes(/(scry|server|client|cmd)\.exe/i);
  await until(() => left().length === 0);
  assert.deepEqual(left(), []);
}
