// Servers that the official SDK's client works with, and failures that are Scry's own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import express from "express";
import { INITIALIZE, openDesk } from "./harness.mjs";
import { serve } from "./servers.mjs";

const GREETING = {
  protocolVersion: "2025-11-25",
  capabilities: {},
  serverInfo: { name: "plain", version: "1" },
};
const reply = (id, result = {}) => JSON.stringify({ jsonrpc: "2.0", id, result });
const stream = (response) => response.type("text/event-stream");

/** It does the handshake, and leaves all else to `answer`. */
const greeting = (t, answer) =>
  serve(t, null, (app) =>
    app.all("/mcp", express.json(), (request, response) => {
      const { id, method } = request.body ?? {};
      if (method === "initialize")
        return response.set("mcp-session-id", "one").type("json").end(reply(id, GREETING));
      return method && id === undefined ? response.status(202).end() : answer(request, response);
    }),
  );

test("an answer is read in every encoding, and one that cannot be is named", async (t) => {
  const same = (text) => text;
  const cases = [
    ["br", brotliCompressSync],
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["deflate", deflateRawSync],
    ["gzip, br", (text) => brotliCompressSync(gzipSync(text))],
    ["utf-8", same],
    ["gzip", same, /not in the encoding that it names, `gzip`/],
    ["compress", gzipSync, /in the encoding `compress`, which Scry cannot read/],
  ];
  const server = await greeting(t, ({ body: { id, method } }, response) => {
    const [name, pack] = cases[id];
    const text = method === "streamed" ? `data: ${reply(id)}\n\n` : reply(id);
    (method === "streamed" ? stream(response) : response.type("json"))
      .set("content-encoding", name)
      .end(pack(text));
  });
  const { ask } = openDesk(t).pipe(server.url);
  for (const [id, [name, , failure]] of cases.entries()) {
    if (failure) assert.match((await ask({ id, method: "whole" })).error.message, failure);
    else
      for (const method of ["whole", "streamed"])
        assert.deepEqual((await ask({ id, method })).result, {}, name);
  }
});

test("an array is split into its messages, unless the client sent a batch", async (t) => {
  const log = JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
  const server = await greeting(t, ({ body }, response) =>
    response.type("json").end(Array.isArray(body) ? `[${reply(body[0].id)}]` : `[${log}, ${reply(body.id)}]`),
  );
  const { ask, lines, child, exited } = openDesk(t).pipe(server.url);
  await ask('[{"jsonrpc":"2.0","id":1,"method":"ping"}]');
  await ask({ id: 2, method: "ping" });
  child.stdin.end();
  await exited;
  assert.deepEqual(lines, [`[${reply(1)}]`, log, reply(2)]);
});

test("a call's stream is polled until its answer, through empty polls and a failed one", async (t) => {
  let polls = 0;
  const server = await greeting(t, ({ method, headers }, response) => {
    if (method === "POST") return stream(response).end("id: 1\nretry: 1\ndata:\n\n");
    if (headers["last-event-id"] !== "1") return response.sendStatus(405);
    if (++polls === 3) return response.sendStatus(500);
    response.end(polls < 10 ? "" : `data: ${reply(1)}\n\n`);
  });
  const { ask } = openDesk(t).pipe(server.url);
  await ask(INITIALIZE);
  assert.deepEqual([(await ask({ id: 1, method: "slow" })).result, polls], [{}, 10]);
});

test("a session may be renamed, an id quoted, and an answer sent on a stream whose head is late", async (t) => {
  let resolve;
  const own = new Promise((given) => {
    resolve = given;
  });
  const server = await greeting(t, async ({ method, headers, body }, response) => {
    if (method === "GET") return resolve(response);
    if (method === "DELETE") return response.end();
    if (body.id === 1) return response.set("mcp-session-id", "two").type("json").end(reply("1"));
    response.status(202).end();
    stream(await own).write(`data: ${reply(2, { session: headers["mcp-session-id"] })}\n\n`);
  });
  const { ask, say, lines, child, exited } = openDesk(t).pipe(server.url);
  await ask(INITIALIZE);
  say({ method: "notifications/initialized" });
  await ask({ id: 1, method: "rename" });
  assert.deepEqual((await ask({ id: 2, method: "later" })).result, { session: "two" });
  child.stdin.end();
  await exited;
  assert.equal(lines.length, 3);
});

test("a plain 404 to discovery asks for no event stream, and is no fault", async (t) => {
  const [desk, server] = [
    openDesk(t),
    await greeting(t, (_, response) => response.status(404).end("no session")),
  ];
  const { ask, child, exited } = desk.pipe(server.url);
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  assert.match(
    (await ask({ id: 1, method: "server/discover", params: { _meta } })).error.message,
    /HTTP 404/,
  );
  child.stdin.end();
  await exited;
  assert.deepEqual([server.requests.length, (await desk.json("connections"))[0].diagnosis], [1, null]);
});

test("the bridge's own errors are lost calls and no finding, but a server's copy of one is the server's", async (t) => {
  const copy = { code: -32603, message: "scry: down", data: { source: "scry", cause: "unreachable" } };
  const answers = [
    ["http_error", (it) => it.sendStatus(502)],
    ["unauthorized", (it) => it.sendStatus(403)],
    ["refused", (it) => it.redirect(307, "https://other.example/")],
    ["stream_ended", (it) => it.socket.destroy()],
  ];
  const server = await greeting(t, ({ body }, response) =>
    body?.id === "copy"
      ? response.json({ jsonrpc: "2.0", id: "copy", error: copy })
      : (answers[body?.id]?.[1](response) ?? response.end()),
  );
  const desk = openDesk(t);
  const broken = async () =>
    (await desk.json("check", "--recorded")).findings
      .filter(({ side }) => side === "server")
      .map(({ rule }) => rule);
  const { ask } = desk.pipe(server.url);
  await ask(INITIALIZE);
  for (const id of answers.keys()) await ask({ id, method: "ping" });
  server.stop();
  await ask({ id: "down", method: "ping" });
  const lost = await desk.json("calls", "method:ping status:lost");
  assert.deepEqual(
    lost.map(({ errorType }) => errorType).sort(),
    [...answers.map(([type]) => type), "unreachable"].sort(),
  );
  assert.deepEqual(await broken(), []);

  await server.start();
  await ask({ id: "copy", method: "ping" });
  assert.deepEqual(await broken(), ["ping-failed"]);
});

test("a certificate that the user names is trusted as Node trusts it, and no other", async (t) => {
  const desk = openDesk(t);
  const file = (name) => join(desk.sandbox.root, name);
  function certify(name, flags) {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${flags}`.split(" ");
    execFileSync("openssl", [...request, "-keyout", `${name}.key`, "-out", name], {
      stdio: "ignore",
      cwd: file(""),
    });
  }
  const address = "-addext subjectAltName=IP:127.0.0.1";
  certify("authority", "-subj /CN=Authority");
  certify(
    "issued",
    `-subj /CN=x ${address} -CA authority -CAkey authority.key -addext basicConstraints=CA:FALSE`,
  );
  certify("own", `-subj /CN=x ${address}`);
  certify("bare", "-subj /CN=localhost");
  const expiring = "x509 -in own -key own.key -days -1 -out expired".split(" ");
  execFileSync("openssl", expiring, { stdio: "ignore", cwd: file("") });

  for (const [served, trusted, host, failure] of [
    ["issued", "authority", "127.0.0.1"],
    ["own", "own", "127.0.0.1"],
    ["bare", "bare", "localhost"],
    ["issued", "own", "127.0.0.1", /authority that is not trusted.*NODE_EXTRA_CA_CERTS/],
    ["issued", "absent", "127.0.0.1", /NODE_EXTRA_CA_CERTS names no readable PEM/],
    ["own", "authority", "127.0.0.1", /self-signed.*not trusted/],
    ["own", "own", "localhost", /certificate not valid for name "localhost"/],
    ["bare", "bare", "127.0.0.1", /certificate not valid for name/],
    ["expired", "expired", "127.0.0.1", /certificate has expired/],
  ]) {
    const [key, cert] = [`${served === "expired" ? "own" : served}.key`, served].map((name) =>
      readFileSync(file(name)),
    );
    const answer = (_, response) => response.end(reply(INITIALIZE.id));
    const { port } = await serve(t, null, undefined, () => createServer({ key, cert }, answer));
    const env = { NODE_EXTRA_CA_CERTS: file(trusted) };
    const { error } = await desk.pipe(`https://${host}:${port}/mcp`, { env }).ask(INITIALIZE);
    if (failure) assert.match(error?.message, failure);
    else assert.equal(error, undefined, served);
  }
});
