// The main jobs of the Windows command line, in order, on one project. scripts/check-windows runs this.

import assert from "node:assert/strict";
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, test } from "node:test";
import {
  connect,
  json,
  nothingIsLeft,
  onLinux,
  processes,
  project,
  scry,
  start,
  tryScry,
  until,
} from "./wine.mjs";

const WORDS = ["-y", "@shop/server@1", "C:\\my files\\", "https://shop.test/?a=1&b=2", "a|b"];
const CONFIG = "C:\\my project\\.cursor\\mcp.json";
const servers = { mcpServers: { shop: { command: "npx", args: WORDS } } };
const original = Buffer.from(`\ufeff${JSON.stringify(servers, null, "\t")}\n`.replaceAll("\n", "\r\n"));

const config = onLinux(CONFIG);
const entry = () => JSON.parse(readFileSync(config, "utf8").slice(1)).mcpServers.shop;
const addRule = (...args) => json("rules", "add", "--server", "shop", ...args);

mkdirSync(dirname(config));
writeFileSync(config, original);
// As Node.js installs it: a shell script, and a batch file that finds its program by PATHEXT.
writeFileSync(onLinux("C:\\my tools\\npx"), "#!/bin/sh\n");
writeFileSync(onLinux("C:\\my tools\\npx.cmd"), "@echo off\r\nserver %*\r\n");

afterEach(nothingIsLeft);

test("a config that another program holds open is left whole, and the error says so", async () => {
  const holder = start("C:\\my tools\\server.exe", ["--hold", CONFIG]);
  assert.deepEqual(await once(holder.lines, "line"), ["held"]);
  const { status, stdout, stderr } = tryScry("wrap", CONFIG);
  holder.stdin.end();
  assert.notEqual(status, 0);
  assert.match(stdout + stderr, /Close the program that has it open/);
  assert.deepEqual([readFileSync(config), readdirSync(dirname(config))], [original, ["mcp.json"]]);
});

test("wrap replaces the config in one step, and keeps Scry's files out of AppData", () => {
  const before = statSync(config).ino;
  scry("wrap", CONFIG);
  assert.notEqual(statSync(config).ino, before);
  const { command, args } = entry();
  assert.match(command, /\\\.local\\lib\\scry\\scry\.exe$/);
  assert.match(args[args.indexOf("--data-dir") + 1], /\\\.local\\share\\scry$/);
});

for (const pathext of [undefined, ".CPL", ".COM;.EXE;.BAT;.CMD"]) {
  test(`npx starts with its arguments when PATHEXT is ${pathext ?? "not set"}`, async (t) => {
    const client = await connect(t, entry(), pathext);
    assert.deepEqual((await client.about()).words, WORDS);
    assert.equal(await client.close(), 0);
  });
}

test("those calls were recorded", () => {
  const calls = json("calls", "tool:about").map(({ server, status }) => [server, status]);
  assert.deepEqual(calls, Array(3).fill(["shop", "ok"]));
});

test("a script starts through its #! line, and words reach a program as they are", async (t) => {
  writeFileSync(join(project, "shop.js"), "#!/usr/bin/env server\r\n");
  const words = ['{"a": "b c"}', "%PATH%", "^&", ""];
  const args = ["relay", "--name", "script", "--", "./shop.js", ...words];
  const client = await connect(t, { command: entry().command, args });
  assert.deepEqual((await client.about()).words, ["C:\\my project\\shop.js", ...words]);
  assert.equal(await client.close(), 0);
});

// A percent sign is left out: the standard library's escape for it is made for cmd.exe, and Wine's own expands it.
test("a batch file's arguments are not run as commands", async (t) => {
  const words = ['{"a": "b c"}', "a^b", "(a) <b >c", ""];
  const args = ["relay", "--name", "batch", "--", "npx", ...words];
  const client = await connect(t, { command: entry().command, args });
  assert.deepEqual((await client.about()).words, words);
  assert.equal(await client.close(), 0);
});

test("Scry itself can be the client", () => {
  assert.match(scry("call", "about", "--server", "shop"), /@shop\/server@1/);
});

test("a rule reaches a running connection and a new one, and so does its removal", async (t) => {
  const running = await connect(t, entry());
  assert.deepEqual(await running.tools(), ["about", "crash", "linger"]);
  addRule("--tool", "crash", "--hide");
  const clients = [running, await connect(t, entry())];
  for (const client of clients) assert.deepEqual(await client.tools(), ["about", "linger"]);
  scry("rules", "remove", "--all");
  for (const client of clients) {
    assert.deepEqual(await client.tools(), ["about", "crash", "linger"]);
    assert.equal(await client.close(), 0);
  }
});

test("keep-alive holds a connection across a restart, a crash and a saved file", async (t) => {
  mkdirSync(join(project, "src"));
  const client = await connect(t, entry());
  addRule("--keep-alive", "--watch", "src");
  const children = () => processes(/--child/).map(({ pid }) => pid);
  const restarts = {
    async "scry restart"() {
      await client.call("linger");
      scry("restart", "shop");
    },
    crash: async () => assert.equal((await client.call("crash")).error.code, -32603),
    save: async () => writeFileSync(join(project, "src/shop.js"), "// saved"),
  };
  for (const [cause, restart] of Object.entries(restarts)) {
    const [{ pid }, [child]] = [await client.about(), children()];
    await restart();
    await until(() => !children().includes(child));
    assert.notEqual((await client.about()).pid, pid, cause);
    assert.deepEqual([children().length, processes(/server.*@shop/).length], [1, 1], cause);
  }
  assert.ok(client.notifications.includes("notifications/tools/list_changed"));
  assert.equal(await client.close(), 0);
  const causes = json("connections").flatMap(({ restartCause }) => restartCause ?? []);
  assert.deepEqual(causes.sort(), ["crash", "files", "request"]);
  scry("rules", "remove", "--all");
});

test("a server's exit code reaches the client", async (t) => {
  const client = await connect(t, entry());
  await assert.rejects(client.call("crash"), /no answer/);
  assert.equal(await client.close(), 3);
});

for (const victim of ["client", "relay"]) {
  test(`a server that ignores its stdin ends when its ${victim} is killed`, async (t) => {
    const client = await connect(t, entry());
    await client.call("linger");
    const [{ pid }] = processes(victim === "client" ? /client\.exe/ : /scry\.exe\0relay/);
    process.kill(pid, "SIGKILL");
    await nothingIsLeft();
  });
}

test("the relay's copy is replaced under a running connection", async (t) => {
  const [client, copy] = [await connect(t, entry()), onLinux(entry().command)];
  appendFileSync(onLinux("C:\\Scry\\scry.exe"), "a later build");
  scry("wrap", CONFIG);
  assert.equal(statSync(copy).size, statSync(onLinux("C:\\Scry\\scry.exe")).size);
  for (const connected of [client, await connect(t, entry())]) {
    assert.deepEqual((await connected.about()).words, WORDS);
    assert.equal(await connected.close(), 0);
  }
});

test("unwrap gives the config back byte for byte", () => {
  assert.ok(!existsSync(join(onLinux(entry().command), "../../../../AppData/Local/scry")));
  scry("unwrap", CONFIG);
  assert.deepEqual(readFileSync(config), original);
});
