import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { referenceServer } from "../window/harness/clients.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { createDesk, jsonLines } from "./desk.mjs";
import { blocksOf, nodesOf, runInShell } from "./markdown.mjs";

const ISSUE_CHARACTERS = 65_536;
const reportOf = (desk, ...query) => desk.text("export", ...query, "--format", "markdown");

test("a bug report", async (t) => {
  const [desk, author] = [createDesk(t), createDesk(t)];
  const { home, project, data } = desk.sandbox;
  const { call } = await desk.serve("shop");
  await call("fail", { reason: `no ${project}/cart for acme_1234`, api_key: "hunter2hunter2" });
  for (let count = 0; count < 20; count++)
    await call("fail", { reason: `sold out ${"very ".repeat(20_000)}` });
  await assert.rejects(call("refuse"));
  const dying = await desk.serve("till");
  await dying.call("say", { words: "a teapot" });
  await assert.rejects(dying.call("crash"));

  await t.test(
    "has the versions, the calls before, stderr and the end, and its commands crash again",
    async () => {
      await desk.text("export", "tool:crash", "--output", desk.file("bug.md"));
      const report = readFileSync(desk.file("bug.md"), "utf8");
      const scry = (await desk.text("--version")).match(/\d\S+/)[0];
      assert.match(report, /^## `crash` on `till`: no response\n/);
      assert.match(
        report,
        /\| `scripted` `1.0.0` \| `test-client` `1.0.0` \| `20[-\d]{8}` \| `stdio` \| \w+ \w+ \|/,
      );
      assert.ok(report.includes(`| ${scry} |`));
      assert.match(report, /\| `say` \| `{"words":"a teapot"}` \| ok \|/);
      assert.match(report, /It exited with code 3, .* The client had not asked it to stop/);
      assert.deepEqual(blocksOf(report, "text"), ["fatal: out of connections"]);
      assert.doesNotMatch(report, /sold out/);
      const commands = blocksOf(report, "sh");
      assert.equal(commands.length, 2);
      for (const command of commands) {
        const { status, stdout, stderr } = runInShell(author.sandbox, command);
        assert.match(stdout + stderr, /code 3/);
        assert.equal(status, 1);
      }
    },
  );

  await t.test("hides the home folder and what today's rules hide, and names masked arguments", async () => {
    writeFileSync(join(data, "settings.json"), JSON.stringify({ redaction: { patterns: ["acme_\\d+"] } }));
    const report = await reportOf(desk, "arg.api_key:*");
    for (const secret of [home, "hunter2", "acme_1234"]) assert.ok(!report.includes(secret), secret);
    assert.match(report, /upstream said: no ~\/shop\/cart for \[REDACTED]/);
    assert.match(report, /\*\*Masked:\*\* the argument `\w+` of `fail`, the argument `\w+` of `fail`\./);
    const { stdout } = runInShell(author.sandbox, blocksOf(report, "sh")[0]);
    assert.equal(stdout, `no ${author.sandbox.home}/shop/cart for [REDACTED]\n`);
  });

  await t.test(
    "of many large calls fits an issue, leads with the commonest failure and marks its cuts",
    async () => {
      const report = await reportOf(desk);
      assert.ok(report.length < ISSUE_CHARACTERS, `${report.length}`);
      assert.match(
        report,
        /^## 26 calls, of which 23 failed\n\n.*\n.*\n\| 20 \| `shop` \| `fail` \| tool error/,
      );
      assert.equal(nodesOf(report).filter(({ depth }) => depth === 3).length, 3);
      assert.match(report, /\*Cut: the first \d+ of 100\d{3} bytes\.\*/);
      assert.match(report, /\*Cut: the last \d+ of 20 calls\.\*/);
      assert.match(report, /too large for one.*scry export id:\d+ --lead-up/s);
    },
  );

  await t.test("of no call is refused, and writes no file", async () => {
    const { code, stderr } = await desk.run("export", "tool:none", "--output", join(project, "none.md"));
    assert.deepEqual([code, readdirSync(project)], [2, []]);
    assert.match(stderr, /no call matches/);
  });
});

test("a report's command builds up the state that its call needs, in another user's home", async (t) => {
  const [desk, author] = [createDesk(t), createDesk(t)];
  const { project } = desk.sandbox;
  const { client, call } = await desk.serve("files", referenceServer("filesystem"), {
    capabilities: { roots: {} },
  });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: `file://${project}` }] }));
  await client.listTools();
  await eventually(async () => assert.ok(!(await call("list_directory", { path: project })).isError));
  await call("write_file", { path: join(project, "it's.txt"), content: "one" });
  await call("list_directory", { path: project });
  await call("edit_file", { path: join(project, "it's.txt"), edits: [{ oldText: "two", newText: "2" }] });

  const report = await reportOf(desk, "tool:edit_file");
  assert.ok(!report.includes(desk.sandbox.home));
  assert.equal(JSON.parse(blocksOf(report, "json")[2]).name, "edit_file");
  assert.match(report, /This sends 1 earlier call that it may depend on/);
  const [together] = blocksOf(report, "sh");
  const { status, stdout, stderr } = runInShell(author.sandbox, together);
  assert.equal(status, 0, stdout + stderr);
  assert.match(stdout, /same.*edit_file|edit_file.*same/);
  assert.equal(readFileSync(join(author.sandbox.project, "it's.txt"), "utf8"), "one");
});

test("a report blames no server for what a rule did", async (t) => {
  const desk = createDesk(t);
  await desk.text("rules", "add", "--server", "shop", "--tool", "say", "--fail", "planned");
  const { call } = await desk.serve("shop");
  await call("say", { words: "never sent" });
  await call("fail", { reason: "sold out" });
  assert.match(await reportOf(desk, "tool:say"), /The server never saw it/);
  const report = await reportOf(desk, "status:error");
  assert.match(report, /^## 2 calls, of which 1 failed.*### `fail`.*answered by Scry/s);
  assert.doesNotMatch(blocksOf(report, "sh").join(), /never sent/);
});

const PIECES = [
  ..."`'\"\\|$*_#<>&;!-~ \t\n\r\u001b\u007f\u0085\u009b\u202e\u2028é😀",
  ...[
    "```",
    "\n```\n",
    "\n~~~\n",
    `\n${"`".repeat(300)}\n`,
    "\\|",
    "\\\\|",
    "\n\n# ",
    "\n    ",
    "\r\n",
    "\u001b[31m",
  ],
  ...[
    "</details>",
    "<img src=x>",
    "<!--",
    "[a](http://a.invalid)",
    "www.a.invalid",
    "@octo",
    "&amp;",
    "\u001b]0;a\u0007",
  ],
  ...[
    "$(touch ran)",
    "`touch ran`",
    "'; touch ran; '",
    '"; touch ran; "',
    "\ntouch ran\n",
    "$HOME",
    "%s",
    "--yes",
  ],
];
const MARK = "Zq";
/** Stands in for `scry`, and prints its arguments and then the capture that it was given. */
const ECHO = `scry() { printf '%s\\0' "$@"; if [ "$1" = replay ]; then cat "$2"; fi; }\n`;

/** A connection with two calls, in which all that a server or a client can choose is `text()`. */
function hostile(key, text) {
  const at = "2026-01-31T09:30:00Z";
  const [server, tool, command] = [text(), MARK + text(), [text(), text()]];
  const args = { [text()]: text() };
  const names = ["client", "clientVersion", "protocolVersion", "serverName", "serverVersion", "startError"];
  const said = Object.fromEntries(names.map((name) => [name, text()]));
  const lines = [
    {
      type: "connection",
      key,
      server,
      transport: "stdio",
      command,
      startedAt: at,
      state: "crashed",
      ...said,
    },
  ];
  const frame = (role, direction, text, call) =>
    lines.push({
      type: "frame",
      id: lines.length,
      connection: key,
      call,
      at,
      direction,
      role,
      size: 1,
      text,
    });
  const exchange = (id, method, params, result, more) => {
    lines.push({
      ...{
        type: "call",
        id,
        connection: key,
        source: "wire",
        startedAt: at,
        server,
        method,
        status: "ok",
        ...more,
      },
      ...{ direction: "client_to_server", requestBytes: 1, fingerprint: "1", rounds: 1, progressUpdates: 0 },
      ...{ preview: "", argumentTypes: {}, client: text(), transport: text() },
    });
    frame("request", "client_to_server", JSON.stringify({ jsonrpc: "2.0", id, method, params }), id);
    frame("response", "server_to_client", JSON.stringify({ jsonrpc: "2.0", id, result }), id);
  };
  exchange(1, "tools/list", {}, { tools: [{ name: tool, description: text() }] });
  for (const [id, status] of [
    [2, "ok"],
    [3, "tool_error"],
  ]) {
    const result = { content: [{ type: "text", text: text() }] };
    exchange(id, "tools/call", { name: tool, arguments: args }, result, {
      tool,
      status,
      errorMessage: text(),
    });
  }
  frame("stderr", "server_to_client", text());
  const finding = {
    connection: key,
    rule: "stdout-noise",
    side: "server",
    message: text(),
    call: 3,
    frame: 2,
  };
  lines.push({ type: "finding", count: 1, lastAt: at, ...finding }, { type: "callFinding", ...finding });
  return { lines, tool, command, args };
}

test("no text from the traffic leaves its block, its cell or its word, or reaches a terminal", async (t) => {
  const desk = createDesk(t);
  let seed = 18;
  const below = (limit) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % limit;
  };
  const piece = () => PIECES[below(PIECES.length)] + (below(2) ? MARK : "");
  const text = () => Array.from({ length: 1 + below(8) }, piece).join("") + MARK + piece();
  const cases = Array.from({ length: 16 }, (_, at) => hostile(`run-${at}`, at === 0 ? () => MARK : text));
  const lines = [{ type: "capture", version: 1 }, ...cases.flatMap((it) => it.lines), { type: "end" }];
  writeFileSync(desk.file("hostile.jsonl"), lines.map((line) => JSON.stringify(line)).join("\n"));
  await desk.text("import", "capture", desk.file("hostile.jsonl"));

  function structureOf(report) {
    assert.doesNotMatch(report, /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/u);
    // GitHub's parser takes no longer fence.
    assert.doesNotMatch(report, /`{80}/);
    const nodes = nodesOf(report);
    const isCode = ({ type }) => type === "code" || type === "inlineCode";
    assert.deepEqual(
      nodes.filter((node) => !isCode(node) && `${node.value}${node.url}`.includes(MARK)),
      [],
    );
    return nodes.map(({ type, lang }) => `${type} ${lang ?? ""}`);
  }
  let harmless;
  for (const [at, { tool, command, args }] of cases.entries()) {
    const report = await reportOf(desk, `connection:${at + 1}`, "status:error");
    harmless ??= structureOf(report);
    assert.deepEqual(structureOf(report), harmless, report);
    assert.match(report, /Protocol checks/);

    const [together, alone] = blocksOf(report, "sh").map((it) => runInShell(desk.sandbox, ECHO + it));
    assert.deepEqual([together.stderr, alone.stderr], ["", ""]);
    const words = alone.stdout.split("\0").slice(0, -1);
    assert.deepEqual([words[1], JSON.parse(words[3]), words.slice(6)], [tool, args, ["--", ...command]]);
    const replayed = together.stdout.split("\0");
    const requests = jsonLines(replayed.pop()).filter(({ role }) => role === "request");
    assert.deepEqual(replayed.slice(2), ["--yes", "--", ...command]);
    assert.deepEqual(
      requests.map(({ text }) => JSON.parse(text).params),
      Array(2).fill({ name: tool, arguments: args }),
    );
  }
  const all = await reportOf(desk);
  structureOf(all);
  assert.ok(all.length < ISSUE_CHARACTERS);
  assert.deepEqual(readdirSync(desk.sandbox.project), []);
});
