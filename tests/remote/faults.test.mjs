// Servers that misbehave, and what must never be sent or stored.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createPlainServer } from "node:http";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import express from "express";
import { INITIALIZE, openDesk } from "./harness.mjs";
import { serve } from "./servers.mjs";

const KEY = "k3y-of-no-known-shape";
const WITH_KEY = {
  flags: ["--transport", "http", "--header-env", "X-Pantry=SCRY_HEADER_1"],
  env: { SCRY_HEADER_1: KEY },
};
const posting = (t, answer) =>
  serve(t, null, (app) => app.post("/mcp", express.text({ type: "*/*" }), answer));

test("each kind of refusal is an error that names its cause, and nothing is sent twice", async (t) => {
  const elsewhere = await serve(t, "legacy");
  const events = (response, text) => response.type("text/event-stream").end(text);
  const cases = [
    [
      (it) => it.status(502).send("<html><title>Bad\n gateway</title>"),
      /HTTP 502 Bad Gateway with an HTML page \(Bad gateway\)/,
    ],
    [
      (it) => it.send("<!doctype html><title>Welcome</title>"),
      /HTTP 200 OK with an HTML page \(Welcome\), which is not/,
    ],
    [
      (it) => it.status(429).set("retry-after", "7").json({ message: "slow down" }),
      /\(slow down\). Retry-After: 7/,
    ],
    [(it) => it.status(403).send(`no such key: ${KEY}`), /HTTP 403 Forbidden \(no such key: \[REDACTED\]\)/],
    [
      (it) => it.status(401).json({ error: "key expired" }),
      /offers no OAuth sign-in.*401 Unauthorized \(key expired\)/,
    ],
    [(it) => it.status(202).end(), /HTTP 202 Accepted with no body/],
    [
      (it) => it.status(400).json({ jsonrpc: "2.0", id: null, error: { code: -32022, message: "old" } }),
      /^old$/,
    ],
    [(it) => it.json({ jsonrpc: "2.0", id: null, error: { code: -32700, message: "garbled" } }), /^garbled$/],
    [(it) => events(it, ": alive\n\ndata: no message\n\n"), /the server closed its stream/],
    [(it) => it.socket.destroy(), /ended before the response came/],
    [(it) => it.redirect(303, "/done"), /HTTP 303/],
    [
      (it) => it.redirect(307, elsewhere.url),
      /redirects to http:\/\/127.0.0.1:\d+, and Scry follows no redirect/,
    ],
  ];
  const server = await posting(t, ({ body }, response) => cases[JSON.parse(body).id][0](response));
  const desk = openDesk(t);
  const { ask, lines } = desk.pipe(server.url, WITH_KEY);
  for (const [id, [, expected]] of cases.entries()) {
    const answer = await ask({ id, method: "tools/call", params: { name: `case-${id}` } });
    assert.equal(answer.id, id);
    assert.match(answer.error.message, expected);
  }
  const posts = server.requests.filter(({ method, url }) => method === "POST" && url === "/mcp");
  assert.deepEqual([posts.length, lines.length, elsewhere.requests], [cases.length, cases.length, []]);
  assert.deepEqual(JSON.parse(lines[0]).error.data, { source: "scry", cause: "refused", httpStatus: 502 });
  assert.equal((await desk.json("calls", "tool:case-0"))[0].httpStatus, 502);
});

test("messages pass byte for byte through a redirect, and a header that is repeated back is not stored", async (t) => {
  const server = await posting(t, ({ path, body, headers }, response) => {
    if (path === "/mcp") return response.redirect(307, "/mcp/");
    const result = `{"n":12345678901234567890123,\r\n"key":"${headers["x-pantry"]}","sent":${body}}`;
    response.type("json").send(`{"jsonrpc":"2.0","id":1.0,"result":${result}}\n`);
  });
  const desk = openDesk(t);
  const { ask, lines, child, exited } = desk.pipe(server.url, WITH_KEY);
  const sent = '{ "id":1,"jsonrpc":"2.0", "method":"x", "params":{"b":1e400,"a":"\\ud800 oolong"}}';
  await ask(sent);
  assert.deepEqual(lines, [
    `{"jsonrpc":"2.0","id":1.0,"result":{"n":12345678901234567890123,  "key":"${KEY}","sent":${sent}}}`,
  ]);
  assert.deepEqual(desk.filesWith(KEY), []);
  child.stdin.end();
  await exited;
  assert.equal((await desk.json("calls")).length, 1);
  assert.deepEqual([desk.filesWith(KEY), desk.filesWith("oolong").length > 0], [[], true]);
});

test("a bridge that is badly described says so without quoting a value", async (t) => {
  const desk = openDesk(t);
  for (const [flags, expected] of [
    [["--url", "localhost:1"], /must begin with https/],
    [["--url", "http://127.0.0.1:1", "--bearer-env", "PANTRY_TOKEN"], /`PANTRY_TOKEN` is not set/],
    [["--url", "http://127.0.0.1:1", "--header-env", `X-Key=${KEY}`], /^scry: the variable is not set/],
  ]) {
    const { code, stderr } = await desk.run(["relay", ...flags]);
    assert.equal(code, 2);
    assert.match(stderr, expected);
  }
  assert.match((await desk.json("connections"))[0].diagnosis.message, /variable is not set/);
});

test("TLS uses the system's certificates and the proxy variables, for WebSocket too", async (t) => {
  const desk = openDesk(t);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(desk.sandbox.root, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=kitchen";
  const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
  execFileSync("openssl", [...`${request} ${extensions}`.split(" "), "-keyout", key, "-out", cert], {
    stdio: "ignore",
  });
  const secure = (app) => createServer({ key: readFileSync(key), cert: readFileSync(cert) }, app);

  for (const [kind, scheme] of [
    ["legacy", "https"],
    ["ws", "wss"],
  ]) {
    const { port } = await serve(t, kind, undefined, secure);
    const url = `${scheme}://127.0.0.1:${port}/mcp`;
    assert.match((await desk.pipe(url).ask(INITIALIZE)).error.message, /cannot connect .*certificate/);

    const tunnels = [];
    const proxy = await serve(t, null, undefined, (app) =>
      createPlainServer(app).on("connect", async ({ url }, client) => {
        tunnels.push(url);
        const upstream = connect(port, "127.0.0.1").on("error", () => client.destroy());
        await once(upstream, "connect");
        client.on("error", () => upstream.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
        client.pipe(upstream).pipe(client);
      }),
    );
    const env = { SSL_CERT_FILE: cert, HTTPS_PROXY: `http://127.0.0.1:${proxy.port}` };
    assert.equal((await desk.pipe(url, { env }).ask(INITIALIZE)).result.serverInfo.name, "kitchen");
    assert.deepEqual(tunnels, [`127.0.0.1:${port}`]);
  }
});

test("a key in the URL that a refusal repeats is neither shown nor stored", async (t) => {
  const server = await posting(t, (_, response) => response.status(403).send(`unknown key ${KEY}_revoked`));
  const desk = openDesk(t);
  const { ask, child, exited } = desk.pipe(`${server.url}?api_key=${KEY}`);
  const answer = await ask({ id: 1, method: "tools/call", params: { name: "brew" } });
  assert.match(answer.error.message, /unknown key \[REDACTED\]_revoked/);
  child.stdin.end();
  await exited;
  assert.equal((await desk.json("calls")).length, 1);
  assert.deepEqual(desk.filesWith(KEY), []);
});
