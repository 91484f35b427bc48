import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { createDesk, jsonLines, RUN_CALLS } from "./desk.mjs";
import { lineage, startReceiver } from "./receiver.mjs";

const TRACE = "0af7651916cd43dd8448eb211c80319c";

const spansOf = (text) =>
  jsonLines(text)
    .flatMap((request) => request.resourceSpans[0].scopeSpans[0].spans)
    .map((span) => ({
      ...span,
      attributes: Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
    }));

function rowsOf(csv) {
  const cells = (line) =>
    [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(
      ([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain,
    );
  const [names, ...rows] = csv.trimEnd().split("\r\n").map(cells);
  return rows.map((row) => Object.fromEntries(row.map((cell, at) => [names[at], cell])));
}

test("exports", async (t) => {
  const desk = createDesk(t);
  await desk.playRun();
  const { client, call } = await desk.serve("shop");
  const reasons = ['=SUM(1,"2")', " @x", "a;+1", "two\nlines, café"];
  for (const reason of reasons) await call("fail", { reason });
  await assert.rejects(call("refuse"));
  const _meta = { traceparent: `00-${TRACE}-b7ad6b7169203331-01` };
  await client.callTool({ name: "say", arguments: { words: "a teapot" }, _meta });
  const calls = await desk.json("calls", "--limit", "0");

  await t.test("CSV has a row a call, and no formula", async () => {
    const rows = rowsOf(await desk.text("export", "--format", "csv"));
    assert.deepEqual(
      rows.map(({ id }) => Number(id)),
      calls.map(({ id }) => id).reverse(),
    );
    const messages = rows.filter(({ tool }) => tool === "fail").map((row) => row.errorMessage);
    assert.deepEqual(messages, ['\'=SUM(1,"2")', "' @x", "a;'+1", "two lines, café"]);
    await desk.text("export", "teapot", "--payloads", "--output", desk.file("one.csv"));
    const saved = readFileSync(desk.file("one.csv"), "utf8");
    assert.ok(saved.startsWith("\ufeffid,"));
    const names = saved.split("\r\n")[0].split(",");
    assert.deepEqual(names.slice(25, 29), ["preview", "arguments", "result", "resultTokens"]);
    assert.equal(rowsOf(saved)[0].arguments, '{"words":"a teapot"}');
  });

  await t.test("HAR has each call's frames and outcome", async () => {
    const { log } = JSON.parse(await desk.text("export", "server:shop", "-tool:fail", "--format", "har"));
    assert.equal(log.version, "1.2");
    assert.deepEqual(
      log.entries.map(({ request, response }) => [request.url, response.status]),
      [
        ["http://mcp.invalid/shop/initialize", 200],
        ["http://mcp.invalid/shop/tools/call/refuse", 500],
        ["http://mcp.invalid/shop/tools/call/say", 200],
      ],
    );
    const { request, response, time, timings } = log.entries[2];
    assert.equal(JSON.parse(request.postData.text).params.arguments.words, "a teapot");
    assert.equal(JSON.parse(response.content.text).result.content[0].text, "a teapot");
    assert.deepEqual([time, timings], [calls[0].durationMs, { send: 0, wait: time, receive: 0 }]);
    assert.deepEqual(JSON.parse(await desk.text("export", "server:none", "--format", "har")).log.entries, []);
  });

  const otlp = await desk.text("export", "--format", "otlp");
  const spans = spansOf(otlp);
  const named = (name, among = spans) => among.find((span) => span.name === name);

  await t.test("OTLP nests calls under their agents and turn", async () => {
    assert.equal(spans.filter(({ attributes }) => attributes["mcp.method.name"]).length, calls.length);
    assert.equal(new Set(spans.map(({ spanId }) => spanId)).size, spans.length);
    const attributed = calls.filter(({ agent }) => agent);
    assert.equal(attributed.length, RUN_CALLS);
    for (const { id, toolUseId, tool } of attributed) {
      const agents = (await desk.json("show", String(id))).lineage.map((name) => `invoke_agent ${name}`);
      const span = spans.find(({ attributes }) => attributes["gen_ai.tool.call.id"] === toolUseId);
      assert.deepEqual(lineage(spans, span), ["turn", ...agents, `tools/call ${tool}`]);
    }
  });

  await t.test("OTLP follows the conventions, with payloads only when asked", async () => {
    const { kind, status, attributes } = named("tools/call refuse");
    assert.deepEqual([kind, status.code], [3, 2]);
    assert.deepEqual(attributes, {
      ...attributes,
      "mcp.method.name": "tools/call",
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": "refuse",
      "jsonrpc.request.id": "5",
      "error.type": "-32603",
      "rpc.response.status_code": "-32603",
      "network.transport": "pipe",
    });
    assert.equal(named("tools/call fail").attributes["error.type"], "tool_error");
    assert.equal(named("tools/call say").traceId, TRACE);
    assert.doesNotMatch(otlp, /teapot|SUM|exhausted/);
    const full = spansOf(await desk.text("export", "--format", "otlp", "--payloads"));
    assert.equal(
      named("tools/call say", full).attributes["gen_ai.tool.call.arguments"],
      '{"words":"a teapot"}',
    );
    assert.match(named("tools/call say", full).attributes["gen_ai.tool.call.result"], /teapot/);
    assert.equal(named("tools/call refuse", full).status.message, "the pool is exhausted");
  });

  await t.test("a teammate's store gives the same spans", async (t) => {
    const other = createDesk(t);
    await (await other.serve("own")).call("say", { words: "mine" });
    await desk.text("export", "--output", desk.file("all.jsonl"));
    await other.text("import", "capture", desk.file("all.jsonl"));
    assert.deepEqual(spansOf(await other.text("export", "-server:own", "--format", "otlp")), spans);
  });

  await t.test("an endpoint gets them in protobuf, in pieces if it must", async (t) => {
    const receiver = await startReceiver(t);
    const busy = [{ status: 503, headers: { "retry-after": "0" } }];
    receiver.answer = (sent) => busy.pop() ?? (sent.length > 8 ? { status: 413 } : {});
    await desk.text(
      "export",
      "--endpoint",
      receiver.url,
      "--header",
      "X-Team=tea",
      "--attribute",
      "service.name=shop",
    );
    const ids = (list) => list.map(({ traceId, spanId, parentSpanId }) => [traceId, spanId, parentSpanId]);
    assert.deepEqual(ids(receiver.spans), ids(spans));
    const [{ path, headers }] = receiver.requests;
    assert.deepEqual(
      [path, headers["content-type"], headers["x-team"]],
      ["/v1/traces", "application/x-protobuf", "tea"],
    );
    assert.equal(receiver.spans[0].resource["service.name"], "shop");

    const outcomes = [
      [{ body: Buffer.from("\n\x08\x08\x02\x12\x04late") }, 1, /rejected 2 spans: late/],
      [{ headers: { "content-type": "text/html" }, body: "<html>" }, 2, /with a web page/],
      [{ status: 307, headers: { location: "/elsewhere" } }, 2, /answered 307/],
    ];
    for (const [answer, code, message] of outcomes) {
      receiver.answer = () => answer;
      const outcome = await desk.run("export", "--endpoint", receiver.url);
      assert.equal(outcome.code, code);
      assert.match(outcome.stderr, message);
    }
  });

  await t.test("bad input is named, and leaves no file", async () => {
    const before = readdirSync(desk.sandbox.root);
    const faults = [
      [["duration>soon", "--output", desk.file("bad.csv")], /\^\^/],
      [["--output", desk.file("missing/a.csv")], /cannot write .*missing\/a\.csv/],
      [["--format", "csv", "--endpoint", "http://127.0.0.1"], /only OTLP/],
      [["--endpoint", "localhost:4318"], /http or https URL/],
      [["--endpoint", "http://ada:hunter2@127.0.0.1"], /^(?!.*hunter2).*holds a secret/],
    ];
    for (const [args, message] of faults) {
      const { code, stderr } = await desk.run("export", ...args);
      assert.equal(code, 2);
      assert.match(stderr, message);
    }
    assert.deepEqual(readdirSync(desk.sandbox.root), before);
  });
});
