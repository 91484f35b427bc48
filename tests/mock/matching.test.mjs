// Which answer a request gets, on captures that are written here and on those of the first release.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { createDesk } from "../sharing/desk.mjs";
import { ask, mockOf, pathOf, says, tool, writeCapture } from "./harness.mjs";

const textOf = ({ result, error }) => result?.content[0].text ?? error.data.reason;

/** Holds each `[request, expected text or reason]` against a capture of `calls`. */
function expect(t, calls, cases) {
  const desk = createDesk(t);
  const answered = ask(
    desk,
    [writeCapture(desk, calls)],
    cases.map(([request]) => request),
  );
  assert.deepEqual(
    answered.replies.map((reply, at) => [cases[at][0], textOf(reply)]),
    cases,
  );
  assert.ok(!existsSync(desk.sandbox.data));
  return answered;
}

test("a request is matched by its meaning, and its answer passes as it was written", (t) => {
  const written =
    '"result":{"z":9007199254740993,"2":1.50,"1":1e400,"content":[{"type":"text","text":"big"}]}';
  const calls = [
    { request: tool("find", '{"q":"é","page":{"size":100,"at":0},"in":[1,2]}'), answer: says("found") },
    { request: tool("get", '{"id":9007199254740993}'), answer: written },
    { request: tool("all"), answer: says("all") },
  ];
  const { lines } = expect(t, calls, [
    [tool("get", '{"id":9007199254740993}'), "big"],
    [tool("get", '{"id":9007199254740992}'), "unrecorded"],
    [tool("get", '{"id":"9007199254740993"}'), "unrecorded"],
    [tool("find", '{ "in":[1.0,2], "page":{"at":-0.0,"size":1e2}, "q":"\\u00e9" }'), "found"],
    [tool("find", '{"q":"é","page":{"size":100,"at":0},"in":[2,1]}'), "unrecorded"],
    [tool("find", '{"q":"é","page":{"size":0,"at":100},"in":[1,2]}'), "unrecorded"],
    [["tools/call", '{"_meta":{"progressToken":1},"name":"all"}'], "all"],
    [tool("all", '{"_meta":1}'), "unrecorded"],
    [tool("all", '{"only":null}'), "unrecorded"],
    [tool("all", `{"deep":${"[".repeat(5000)}${"]".repeat(5000)}}`), "unrecorded"],
  ]);
  assert.equal(lines[0], `{"jsonrpc":"2.0","id":0,${written}}`);
});

test("a mask stands for any value, and for nothing around it", (t) => {
  const calls = [
    { request: tool("login", '{"user":"ada","password":"[REDACTED]"}'), answer: says("ada") },
    { request: tool("login", '{"user":"ada","password":""}'), answer: says("empty") },
    { request: tool("run", '{"line":"get --token [REDACTED] /a"}'), answer: says("a") },
    { request: tool("run", '{"line":"get --token [REDACTED] /b"}'), answer: says("b") },
    { request: tool("post", '{"body":"{\\"pin\\":\\"[REDACTED]\\"}"}'), answer: says("pin") },
    { request: tool("rate", '{"by":{"[REDACTED]":5}}'), answer: says("key") },
  ];
  const { replies } = expect(t, calls, [
    [tool("login", '{"user":"bo","password":"hunter2"}'), "unrecorded"],
    [tool("login", '{"password":"hunter2","user":"ada"}'), "ada"],
    [tool("login", '{"user":"ada","password":{"any":[1]}}'), "ada"],
    [tool("login", '{"user":"ada","password":""}'), "empty"],
    [tool("login", '{"user":"ada"}'), "unrecorded"],
    [tool("run", '{"line":"get --token x /b"}'), "b"],
    [tool("run", '{"line":"get --token x /c"}'), "unrecorded"],
    [tool("post", '{"body":"{\\"pin\\":1234}"}'), "pin"],
    [tool("rate", '{"by":{"ada@example.com":5}}'), "key"],
    [tool("rate", '{"by":{"ada@example.com":4}}'), "unrecorded"],
  ]);
  assert.deepEqual(replies[0].error.data.differences, ['arguments.user: recorded "ada", sent "bo"']);
});

test("answers come in their order, a connection at a time, and a missing one says so", (t) => {
  const bridge =
    '"error":{"code":-32603,"message":"scry: down","data":{"cause":"unreachable","source":"scry"}}';
  const calls = [
    { request: tool("next"), answer: says("1") },
    { request: tool("next"), answer: says("other"), connection: "second" },
    { request: tool("next"), status: "cancelled" },
    { request: tool("next"), answer: says("2") },
    { request: tool("large"), answer: '"result":{"content":[{"te', cut: true },
    { request: tool("remote"), answer: bridge, status: "lost" },
  ];
  const turns = ["1", "unanswered", "2", "other", "other"].map((text) => [tool("next"), text]);
  const { replies } = expect(t, calls, [
    ...turns,
    [tool("large"), "unanswered"],
    [tool("remote"), "unanswered"],
  ]);
  assert.match(
    replies[1].error.message,
    new RegExp(`without a whole answer \\(line ${calls[2].line} .*cancelled`),
  );
  assert.match(replies[5].error.message, /too large/);
});

test("a miss shows the nearest call among many, and how it differs", (t) => {
  const read = (a, b, c, more = "") => tool("read", `{"a":${a},"b":${b},"path":"/srv/shop/${c}"${more}}`);
  const calls = Array.from({ length: 500 }, (_, n) => ({
    request: read(n % 10, Math.floor(n / 10) % 10, `file-${Math.floor(n / 100)}`),
    answer: says(n),
  }));
  const cases = [
    [read(7, 4, "file-3x"), 347, 'arguments.path: recorded "/srv/shop/file-3", sent "/srv/shop/file-3x"'],
    [read(7, 4, "file-3", ',"all":true'), 347, "arguments.all: recorded nothing, sent true"],
    [tool("reed", '{"a":1,"b":2,"path":"/srv/shop/file-4"}'), 421, 'name: recorded "read", sent "reed"'],
  ];
  const { replies, stderr } = expect(
    t,
    calls,
    cases.map(([request]) => [request, "unrecorded"]),
  );
  for (const [at, { error }] of replies.entries()) {
    const [, nearest, difference] = cases[at];
    assert.deepEqual([error.code, error.data.nearest.line], [-32602, calls[nearest].line]);
    assert.ok(error.message.endsWith(`${calls[nearest].request[1]}\n${difference}`), error.message);
  }
  assert.match(stderr, /not recorded: tools\/call reed\n/);
});

test("a bad message is refused, and the next one is served", (t) => {
  const desk = createDesk(t);
  const file = writeCapture(desk, [{ request: tool("say"), answer: says("hello") }]);
  const batch =
    '[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","method":"notifications/other"}]';
  const { replies } = ask(desk, [file], ["{", '{"id":1}', "\r", ["prompts/list"], batch, tool("say")]);
  assert.deepEqual(
    replies.slice(0, 3).map(({ error }) => error.code),
    [-32700, -32600, -32601],
  );
  assert.deepEqual([replies[3], textOf(replies[4])], [[{ jsonrpc: "2.0", id: "a", result: {} }], "hello"]);
});

test("recorded progress goes to a client that asks for it, under its own token", (t) => {
  const desk = createDesk(t);
  const file = writeCapture(desk, [{ request: tool("brew"), answer: says("tea"), progress: [1, 2] }]);
  const asking = ["tools/call", '{"name":"brew","_meta":{"progressToken":"mine"}}'];
  assert.deepEqual(
    ask(desk, [file], [asking, tool("brew")]).replies.map((reply) => reply.params ?? textOf(reply)),
    [...[1, 2].map((progress) => ({ progressToken: "mine", progress })), "tea", "tea"],
  );
});

test("a file that cannot be served is refused by its line, or by its servers", (t) => {
  const desk = createDesk(t);
  const calls = ["shop", "bank"].map((server) => ({ server, request: tool("say"), answer: says(server) }));
  const file = writeCapture(desk, calls);
  const whole = readFileSync(file, "utf8");
  const cases = [
    [whole, [], "several servers: `bank`, `shop`. Choose one with --server"],
    [whole, ["--server", "mill"], "no calls to a server `mill`. It has `bank`, `shop`"],
    [whole.replace('"role":"request"', '"role":7'), [], "line 4: this frame's `role` must be"],
    [whole.replace('"text":"{', '"text":"'), [], "line 4: this frame's `text` is not a JSON-RPC message"],
    [whole.slice(0, -30), [], "line 9: it is cut off"],
    ['\n{"log":{}}\n', [], "is not a Scry capture: line 2"],
    ['{"type":"capture","version":1}\n{"type":"end"}', [], "has no calls"],
  ];
  for (const [text, flags, message] of cases) {
    writeFileSync(file, text);
    const { status, stderr, lines } = ask(desk, [file, ...flags], [tool("say")]);
    assert.ok(status === 2 && stderr.includes(message) && lines.length === 0, stderr);
  }
  writeFileSync(file, Buffer.from(`\ufeff${whole.replaceAll("\n", "\r\n")}`, "utf16le"));
  assert.equal(textOf(ask(desk, [file, "--server", "bank"], [tool("say")]).replies[0]), "bank");
});

test("the first release's captures are served, with or without their handshakes and lists", async (t) => {
  const desk = createDesk(t);
  const requests = [
    ["initialize", '{"protocolVersion":"2025-06-18"}'],
    ["tools/list"],
    tool("get-sum", '{"b":3,"a":2}'),
  ];
  const whole = ask(
    desk,
    [pathOf("../fixtures/data/traces-8/capture.jsonl"), "--server", "everything"],
    requests,
  );
  assert.equal(whole.replies[1].result.tools[0].name, "echo");
  assert.equal(whole.stderr, "");

  const file = pathOf("../fixtures/captures/first-release.jsonl");
  const { replies, stderr } = ask(desk, [file], requests);
  assert.match(stderr, /no handshake of `everything`.*\n.*no whole `tools\/list`/);
  assert.deepEqual(replies[0].result, {
    protocolVersion: "2025-06-18",
    serverInfo: { name: "mcp-servers/everything", version: "2.0.0" },
    capabilities: { tools: { listChanged: true }, logging: {} },
  });
  const names = ["echo", "get-resource-reference", "get-sum", "trigger-long-running-operation"];
  assert.deepEqual(
    replies[1].result.tools,
    names.map((name) => ({ name, inputSchema: { type: "object" } })),
  );
  const checked = await desk.run("check", "--", mockOf().command, "mock", file);
  assert.equal(checked.code, 0, checked.stdout);
  assert.deepEqual([textOf(replies[2]), replies[2]], ["The sum of 2 and 3 is 5.", whole.replies[2]]);
  assert.equal((await desk.json("import", "capture", file)).calls, 7);
});
