// The official SDK's client and servers, with the bridge between them.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../window/harness/eventually.mjs";
import { INITIALIZE, openDesk } from "./harness.mjs";
import { KINDS, serve } from "./servers.mjs";

const STATUS = { legacy: 200, modern: 200, sse: 202, ws: null };

/** Starts a call that never ends by itself, and waits until the server is at it. */
async function simmer(call, options) {
  let outcome;
  await new Promise((onprogress) => {
    outcome = call("simmer", {}, { onprogress, ...options }).catch((error) => error);
  });
  return { outcome };
}

for (const kind of KINDS) {
  test(`${kind}: calls overlap, report progress, ask, are cancelled, and outlive a restart`, async (t) => {
    const [desk, server] = [openDesk(t), await serve(t, kind)];
    const { client, call } = await desk.connect(server.url);
    const cancelling = new AbortController();
    await simmer(call, { signal: cancelling.signal });

    const progress = [];
    assert.equal(await call("boil", {}, { onprogress: (it) => progress.push(it.progress) }), "boiled");
    assert.deepEqual(progress, [1, 2]);
    assert.equal(await call("ask"), "true");
    assert.equal(await call("echo", { text: " thé\n" }), " thé\n");
    cancelling.abort();
    await eventually(() => assert.ok(server.runs.includes("stopped")));

    server.runs.length = 0;
    const { outcome } = await simmer(call);
    server.stop();
    await server.start();
    assert.match((await outcome).message, /connection to 127.0.0.1:\d+ ended before the response came/);
    assert.equal(await call("echo", { text: "again" }), "again");
    assert.deepEqual(
      server.runs.filter((run) => run !== "stopped"),
      ["simmer", "echo"],
    );

    server.stop();
    await eventually(() =>
      assert.rejects(call("echo", { text: "down" }), /cannot connect to 127.0.0.1:\d+: .*refused/i),
    );
    await server.start();
    assert.equal(await call("echo", { text: "up" }), "up");
    await client.close();

    const [boil] = await desk.json("calls", "tool:boil");
    assert.deepEqual(
      [boil.status, boil.client, boil.httpStatus, boil.progress.updates],
      ["ok", "cook", STATUS[kind], 2],
    );
    const simmered = await desk.json("calls", "tool:simmer");
    assert.deepEqual(
      simmered.map(({ status }) => status),
      ["lost", "cancelled"],
    );
    assert.deepEqual(await desk.json("calls", "status:pending"), []);
    const { findings } = await desk.json("check", "--recorded");
    assert.deepEqual(
      findings.filter(({ severity }) => severity === "error"),
      [],
    );
  });
}

test("a legacy session has its own stream, resumes a call, is made again when it expires, and is deleted", async (t) => {
  const [desk, server] = [openDesk(t), await serve(t, "legacy")];
  const { client, call } = await desk.connect(server.url, { mode: "legacy" });
  let changes = 0;
  client.setNotificationHandler("notifications/tools/list_changed", () => changes++);
  const hearsChange = (before) =>
    eventually(async () => assert.ok((await call("announce")) && changes > before));
  await hearsChange(0);
  assert.equal(await call("pause"), "resumed");
  assert.equal(server.runs.filter((run) => run === "pause").length, 1);
  await client.subscribeResource({ uri: "pot://1" });

  server.stop();
  await server.start();
  server.runs.length = 0;
  await hearsChange(changes);
  assert.equal(server.runs[0], "subscribe pot://1");
  await client.close();
  const [before, last] = server.requests.filter(({ method }) => method !== "GET").slice(-2);
  assert.deepEqual(
    [last.method, last.headers["mcp-session-id"], last.headers["mcp-protocol-version"]],
    ["DELETE", before.headers["mcp-session-id"], "2025-11-25"],
  );
});

test("a script may write everything at once and close its end", async (t) => {
  for (const [kind, flags] of [
    ["legacy", []],
    ["sse", ["--transport", "sse"]],
    ["ws", []],
  ]) {
    const [desk, server] = [openDesk(t), await serve(t, kind)];
    const { child, say, lines, exited } = desk.pipe(server.url, { flags });
    const ids = Array.from({ length: kind === "legacy" ? 250 : 20 }, (_, id) => id);
    say(INITIALIZE);
    say({ method: "notifications/initialized" });
    for (const id of ids) say({ id, method: "tools/call", params: { name: "boil", arguments: {} } });
    child.stdin.end();
    assert.deepEqual(await exited, [0, null]);
    const boiled = lines.map(JSON.parse).filter(({ result }) => result?.content?.[0].text === "boiled");
    assert.deepEqual(
      boiled.map(({ id }) => id).sort((a, b) => a - b),
      ids,
    );
  }
});

test("the bridge ends, and deletes its session, when a client leaves in mid-call", async (t) => {
  for (const leave of [(child) => child.kill(), (child) => child.stdout.destroy() && child.stdin.end()]) {
    const [desk, server] = [openDesk(t), await serve(t, "legacy")];
    const { child, say, ask, exited, lines } = desk.pipe(server.url);
    await ask(INITIALIZE);
    say({ id: 1, method: "tools/call", params: { name: "simmer", arguments: {} } });
    await eventually(() => assert.deepEqual(server.runs, ["simmer"]));
    leave(child);
    await exited;
    await eventually(() => assert.equal(server.requests.at(-1).method, "DELETE"));
    assert.equal(lines.length, 1);
    assert.equal((await desk.json("connections"))[0].state, "stopped");
  }
});
