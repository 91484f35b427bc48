import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scriptedServer } from "../window/harness/clients.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { createDesk, jsonLines } from "./desk.mjs";

const LOCAL = ["id", "callId", "connectionId", "turnId", "query"];
const withoutIds = (value) =>
  JSON.parse(JSON.stringify(value, (key, inner) => (LOCAL.includes(key) ? undefined : inner)));
const asText = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

async function allThatShows(desk) {
  const calls = await desk.json("calls", "--limit", "0");
  const shown = [];
  for (const call of calls.slice(0, 6)) shown.push(await desk.json("show", String(call.id)));
  return withoutIds({
    calls,
    shown,
    found: await desk.json("calls", "teapot"),
    connections: await desk.json("connections"),
    turns: await desk.json("turns"),
    usage: await desk.json("analytics", "mcp-usage"),
    checks: JSON.parse((await desk.run("check", "--recorded", "--json")).stdout).findings,
  });
}

async function importText(desk, text, ...flags) {
  writeFileSync(desk.file("given.jsonl"), text);
  return desk.run("import", "capture", desk.file("given.jsonl"), ...flags);
}

test("a capture", async (t) => {
  const ada = createDesk(t);
  await ada.playRun();
  const noisy = {
    command: "sh",
    args: ["-c", 'echo starting up; exec "$@"', "sh", process.execPath, ...scriptedServer.args],
  };
  const { call } = await ada.serve("shop", noisy);
  await call("say", { words: "a teapot", customer_email: "ada@example.com" });
  await call("order");
  await call("fail", { reason: "sold out" });
  await assert.rejects(call("crash"));
  await ada.run("relay", "--name", "broken", "--", "./no-such-server");
  await eventually(async () => assert.ok((await ada.json("connections")).every((run) => run.endedAt)));
  const file = ada.file("all.jsonl");
  const { stderr } = await ada.run("export", "--conversation", "--output", file);
  const [capture, expected] = [readFileSync(file, "utf8"), await allThatShows(ada)];
  const lines = jsonLines(capture);

  await t.test("shows a teammate the same, under new ids, and adds nothing twice", async (t) => {
    assert.equal(statSync(file).mode & 0o777, 0o600);
    assert.ok(
      expected.checks.length > 0 && expected.found.length === 1 && expected.turns[0].agents.length > 2,
    );
    const bo = createDesk(t);
    assert.equal((await bo.json("import", "capture", file)).calls, expected.calls.length);
    assert.deepEqual(await allThatShows(bo), expected);
    assert.match(await bo.text("export", "tool:order"), /9007199254740993/);

    const cy = createDesk(t);
    await (await cy.serve("own")).call("say", { words: "mine" });
    const own = await cy.json("calls");
    await importText(cy, await bo.text("export", "--conversation"));
    assert.ok((await cy.json("calls", "-server:own")).every(({ id }) => id > own[0].id));
    const passedOn = await cy.text("export", "-server:own");
    for (const [desk, text] of [
      [ada, capture],
      [ada, passedOn],
      [bo, capture + passedOn],
    ]) {
      const { calls, connections, turns } = JSON.parse((await importText(desk, text, "--json")).stdout);
      assert.deepEqual([calls, connections, turns], [0, 0, 0]);
      assert.equal(jsonLines(await desk.text("export")).length, lines.length);
    }
    assert.deepEqual(await allThatShows(ada), expected);
  });

  await t.test(
    "holds the conversation only when asked, and keeps its turns and agents without it",
    async (t) => {
      assert.match(stderr, /holds the prompts, thinking and answers of 1 turn/);
      const fields = { turn: ["prompt"], step: ["text"], agent: ["description"], toolUse: ["preview"] };
      const textsOf = (lines) =>
        lines.flatMap((line) => (fields[line.type] ?? []).flatMap((name) => line[name] ?? []));
      const bare = await ada.text("export");
      assert.deepEqual(textsOf(jsonLines(bare)), []);
      const sentences = textsOf(lines).filter((text) => text.includes(" "));
      assert.ok(sentences.includes(expected.turns[0].prompt));
      const others = ["csv", "har", "otlp"].map((format) => ["--format", format, "--payloads"]);
      for (const flags of [["--no-conversation"], ...others]) {
        const exported = await ada.text("export", ...flags);
        assert.deepEqual(
          sentences.filter((text) => exported.includes(text)),
          [],
          flags.join(" "),
        );
      }
      const bo = createDesk(t);
      await importText(bo, bare);
      const [[turn], [{ usage, agents }]] = [await bo.json("turns"), expected.turns];
      assert.deepEqual([turn.prompt, turn.content, turn.usage], [null, "", usage]);
      const names = (agents) => agents.map(({ agent, agentId, parentId }) => [agent, agentId, parentId]);
      assert.deepEqual(names(turn.agents), names(agents));
      await importText(bo, capture);
      assert.deepEqual(withoutIds(await bo.json("turns")), expected.turns);
    },
  );

  await t.test("holds only what the filter picks", async () => {
    const ofType = async (type, query) =>
      jsonLines(await ada.text("export", query)).filter((it) => it.type === type);
    assert.deepEqual(
      (await ofType("call", "tool:fail")).map(({ tool }) => tool),
      ["fail"],
    );
    assert.deepEqual(
      (await ofType("connection", "tool:fail")).map(({ server }) => server),
      ["shop"],
    );
    assert.deepEqual(await ofType("turn", "tool:fail"), []);
    assert.deepEqual(
      (await ofType("connection", "server:broken")).map(({ state }) => state),
      ["start_failed"],
    );
    const everyKey =
      "-tool:a -agent:a -http:500 -cause:a -session:a -body:a duration>1s size>1kb turn:1 word";
    assert.deepEqual(await ofType("call", everyKey), []);
  });

  await t.test("is redacted again, and starts nothing", async (t) => {
    const bo = createDesk(t);
    await bo.text("index");
    const rules = JSON.stringify({ redaction: { keys: ["customer_email"] } });
    writeFileSync(join(bo.sandbox.data, "settings.json"), rules);
    const command = ["touch", bo.file("started"), "--password", "hunter2"];
    const edited = lines.map((line) => (line.type === "connection" ? { ...line, command } : line));
    await importText(bo, asText(edited).replaceAll("sold out", "password=hunter2"));
    const seen = JSON.stringify(await allThatShows(bo));
    assert.match(seen, /customer_email/);
    assert.doesNotMatch(seen, /hunter2|ada@example/);
    assert.deepEqual(await bo.json("calls", "body:hunter2"), []);
    const entry = { command: "touch", args: [bo.file("started")] };
    writeFileSync(join(ada.sandbox.project, ".mcp.json"), JSON.stringify({ mcpServers: { shop: entry } }));
    assert.match(
      (await bo.run("replay", "--query", "tool:order", "--yes")).stderr,
      /no config .* defines `shop`/,
    );
    assert.ok(!existsSync(bo.file("started")));

    writeFileSync(join(ada.sandbox.data, "settings.json"), rules);
    for (const format of ["jsonl", "csv", "har", "otlp"]) {
      assert.doesNotMatch(await ada.text("export", "--format", format, "--payloads"), /ada@example/, format);
    }
  });

  await t.test("is read as Windows saves it", async (t) => {
    const windows = `\ufeff${capture.replaceAll("\n", "\r\n")}\r\n`;
    for (const bytes of [Buffer.from(windows), Buffer.from(windows, "utf16le")]) {
      const bo = createDesk(t);
      await importText(bo, bytes);
      assert.deepEqual(withoutIds(await bo.json("calls", "--limit", "0")), expected.calls);
    }
  });

  await t.test("with a fault is refused whole, by line and cause", async (t) => {
    const bo = createDesk(t);
    const at = lines.findLastIndex(({ type }) => type === "call");
    const changed = (change) => asText(lines.with(at, { ...lines[at], ...change }));
    const faults = [
      [changed({ status: "splendid" }), `line ${at + 1}: this call's \`status\` must be`],
      [changed({ durationUs: -1 }), "`durationUs` must be a whole number"],
      [changed({ startedAt: undefined }), "has no `startedAt`"],
      [changed({ connection: "other" }), "no line before it has this call's connection"],
      [changed({ preview: "x".repeat(34 << 20) }), "longer than 33 MiB"],
      [capture.replace('"version":1', '"version":2'), "from a newer Scry"],
      [capture.slice(0, -10), `line ${lines.length}: it is cut off`],
      [asText(lines.slice(0, at)), "the capture is cut off"],
      ['{"log": {}}\n', "is not a Scry capture"],
      ["", "is not a Scry capture"],
    ];
    for (const [text, message] of faults) {
      const { code, stderr } = await importText(bo, text);
      assert.ok(code === 2 && stderr.includes(message), stderr);
    }
    assert.deepEqual([await bo.json("calls"), await bo.json("connections")], [[], []]);

    assert.equal((await importText(bo, asText(lines.slice(0, at + 1)), "--partial")).code, 1);
    assert.equal((await bo.json("calls", "--limit", "0")).length, expected.calls.length);
    await importText(bo, capture);
    assert.deepEqual(await allThatShows(bo), expected);
  });
});

test("calls that only a transcript tells of travel too", async (t) => {
  const [ada, bo] = [createDesk(t), createDesk(t)];
  await ada.playRun({ wire: false });
  const capture = await ada.text("export", "--conversation");
  for (const desk of [bo, bo, ada]) await importText(desk, capture);
  const expected = await allThatShows(ada);
  assert.ok(expected.calls.length > 0 && expected.calls.every(({ source }) => source === "transcript"));
  assert.deepEqual(await allThatShows(bo), expected);
  assert.equal(jsonLines(await bo.text("export")).length, jsonLines(capture).length);
});

test("a later capture ends the calls that an earlier one left pending", async (t) => {
  const [ada, bo] = [createDesk(t), createDesk(t)];
  const { call } = await ada.serve("shop");
  const held = call("hold");
  await call("say", { words: "meanwhile" });
  const earlier = await ada.text("export");
  await call("release");
  await held;
  await importText(bo, earlier);
  const [pending] = await bo.json("calls", "status:pending");
  assert.equal((await bo.json("connections"))[0].state, "captured");
  for (const text of [await ada.text("export"), earlier]) await importText(bo, text);
  assert.deepEqual(
    (await bo.json("calls", "released")).map(({ id, status }) => [id, status]),
    [[pending.id, "ok"]],
  );
});

test("an old capture of a running server is not exempt from retention, and the import says so", async (t) => {
  const [ada, bo] = [createDesk(t), createDesk(t)];
  const { call } = await ada.serve("shop");
  call("hold").catch(() => {});
  await call("say", { words: "meanwhile" });
  await bo.text("index");
  writeFileSync(join(bo.sandbox.data, "settings.json"), JSON.stringify({ retention: { days: 30 } }));
  const old = (await ada.text("export")).replace(/(?<="(at|startedAt)":")\d{4}/g, "2020");
  assert.match((await importText(bo, old)).stderr, /older than Scry keeps/);
  assert.deepEqual([await bo.json("calls"), await bo.json("connections")], [[], []]);
});
