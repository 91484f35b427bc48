// `scry tools`, `call`, `replay` and `check` with a remote target.
import assert from "node:assert/strict";
import { test } from "node:test";
import express from "express";
import { openDesk } from "./harness.mjs";
import { serve } from "./servers.mjs";

const KEY = "k3y-of-no-known-shape";

test("a URL with a header is listed, called and checked", async (t) => {
  const [desk, server] = [openDesk(t), await serve(t, "modern")];
  const target = ["--url", server.url, "-H", `X-Pantry: ${KEY}`];
  assert.deepEqual(
    (await desk.json("tools", ...target)).map(({ name }) => name),
    ["echo", "boil", "simmer", "ask"],
  );
  const called = await desk.run(["call", "echo", "--args", JSON.stringify({ text: `is ${KEY}` }), ...target]);
  assert.equal(called.stdout, "is [REDACTED]\n", called.stderr);
  const report = await desk.json("check", ...target);
  assert.deepEqual(report.protocolVersions, ["2026-07-28"]);
  assert.deepEqual(
    report.findings.filter(({ severity }) => severity !== "info"),
    [],
  );
  assert.ok(server.requests.every(({ headers }) => headers["x-pantry"] === KEY));
  assert.deepEqual(desk.filesWith(KEY), []);
});

test("a configured entry is reached with its variables, and its call is replayed", async (t) => {
  const server = await serve(t, "ws");
  // biome-ignore lint/suspicious/noTemplateCurlyInString: these are a config's placeholders.
  const [query, headers] = ["?shelf=${PANTRY}", { Authorization: "Bearer ${PANTRY}" }];
  const desk = openDesk(t, { kitchen: { type: "ws", url: server.url + query, headers } });
  const unset = await desk.run(["tools", "--server", "kitchen"]);
  assert.deepEqual([unset.code, /needs a value for PANTRY/.test(unset.stderr)], [2, true]);

  desk.sandbox.env.PANTRY = KEY;
  assert.equal(
    (await desk.run(["call", "echo", "--args", '{"text":"tea"}', "--server", "kitchen"])).stdout,
    "tea\n",
  );
  const [call] = await desk.json("calls", "tool:echo transport:ws");
  assert.equal((await desk.json("replay", call.id))[0].verdict, "same");
  const { url, headers: sent } = server.requests.at(-1);
  assert.deepEqual([url, sent.authorization], [`/mcp?shelf=${KEY}`, `Bearer ${KEY}`]);
  assert.deepEqual(desk.filesWith(KEY), []);
});

test("a check reports how the server uses HTTP", async (t) => {
  const acknowledgeWith200 = (app) =>
    app.use((_, response, next) => {
      const writeHead = response.writeHead.bind(response);
      response.writeHead = (status, ...rest) => writeHead(status === 202 ? 200 : status, ...rest);
      next();
    });
  const [desk, server] = [openDesk(t), await serve(t, "legacy", acknowledgeWith200)];
  const { findings } = await desk.json("check", "--url", server.url);
  const rules = new Set(findings.map(({ rule }) => rule).filter((rule) => rule.startsWith("http-")));
  assert.deepEqual([...rules], ["http-notification-status"]);
});

test("a check holds no failure of the bridge's against the server", async (t) => {
  const answer = (app) => {
    // Or Express would log the malformed line that a check sends.
    app.set("env", "test");
    app.post("/mcp", express.json(), ({ body: { id, method } = {} }, response) => {
      if (method === "ping") return response.redirect(307, "https://other.example/");
      const result = {
        protocolVersion: "2025-11-25",
        capabilities: {},
        serverInfo: { name: "s", version: "1" },
      };
      const outcome = method === "initialize" ? { result } : { error: { code: -32601, message: "No" } };
      return id === undefined
        ? response.status(202).end()
        : response.json({ jsonrpc: "2.0", id, ...outcome });
    });
  };
  const [desk, server] = [openDesk(t), await serve(t, null, answer)];
  const { findings } = await desk.json("check", "--url", server.url);
  const aboutIt = findings.filter(({ rule, message }) => rule === "ping-failed" || /redirects/.test(message));
  assert.deepEqual(
    aboutIt.map(({ rule, side }) => [rule, side]),
    [["start-failed", "client"]],
  );
});

test("a server that is down, or at another path, is named as the cause", async (t) => {
  const [desk, server] = [openDesk(t), await serve(t, "legacy")];
  const astray = await desk.run(["tools", "--url", `${server.url}s`]);
  assert.deepEqual(
    [astray.code, /HTTP 404 Not Found .*Cannot POST \/mcps/.test(astray.stderr)],
    [1, true],
    astray.stderr,
  );
  server.stop();
  const { findings } = await desk.json("check", "--url", server.url);
  assert.deepEqual(
    findings.map(({ rule }) => rule),
    ["start-failed"],
  );
  assert.match(findings[0].message, /cannot connect to 127.0.0.1:\d+/);
  assert.equal((await desk.run(["tools", "--url", "ftp://127.0.0.1"])).code, 2);
  for (const command of ["tools", "relay"]) {
    assert.match(
      (await desk.run([command, "-H", "X-Pantry: 1", "--", "true"])).stderr,
      /cannot be used with/,
    );
  }
});
