import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../window/harness/eventually.mjs";
import { projectsDir, recordedRun } from "../window/harness/transcripts.mjs";
import { createDesk, RUN_CALLS } from "./desk.mjs";
import { lineage, startReceiver } from "./receiver.mjs";

const SAY = "tools/call say";

async function connected(t, ...flags) {
  const [desk, receiver] = [createDesk(t), await startReceiver(t)];
  await desk.text("collector", "on", receiver.url, ...flags);
  const state = async () => JSON.parse((await desk.run("collector", "--json")).stdout);
  const has = (name, count) => eventually(() => assert.equal(receiver.named(name).length, count));
  return { desk, receiver, state, has };
}

/** `replayWire` blocks this process while it indexes, and with it the receiver, so that stays away meanwhile. */
async function replayUnheard(receiver, recorded) {
  await receiver.stop();
  await recorded.replayWire();
  await receiver.start();
}

test("only the calls made while it is on are sent, without payloads or a window", async (t) => {
  const [desk, receiver] = [createDesk(t), await startReceiver(t)];
  const { call } = await desk.serve("shop");
  await call("order");
  assert.equal((await desk.json("collector")).collector, null);

  await desk.text("collector", "on", receiver.url, "--header", "Authorization: Bearer opensesame");
  await call("say", { words: "a teapot" });
  await eventually(() =>
    assert.deepEqual(
      receiver.spans.map(({ name }) => name),
      [SAY],
    ),
  );
  assert.equal(receiver.requests[0].headers.authorization, "Bearer opensesame");
  assert.ok(!receiver.requests[0].body.includes("teapot"));
  const stored = (name) => readFileSync(join(desk.sandbox.data, name), "utf8");
  assert.doesNotMatch(stored("settings.json") + (await desk.text("collector", "--json")), /opensesame/);

  await desk.text("collector", "on", receiver.url, "--payloads");
  await call("say", { words: "a kettle" });
  await desk.text("collector", "send");
  assert.match(receiver.named(SAY)[1].attributes["gen_ai.tool.call.arguments"], /kettle/);
  assert.equal(receiver.requests.at(-1).headers.authorization, "Bearer opensesame");

  await desk.text("collector", "off");
  await call("say", { words: "unsent" });
  await desk.text("index");
  assert.equal(receiver.spans.length, 2);
  assert.doesNotMatch(stored("secrets.json"), /opensesame/);
});

test("an outage leaves no gap and no double, and a call that ends late is sent when it does", async (t) => {
  const { desk, receiver, state, has } = await connected(t, "--header", "X-Key=opensesame");
  const { call } = await desk.serve("shop");
  const held = call("hold");
  await call("say", { words: "before" });
  await desk.text("collector", "send");
  await receiver.stop();
  for (let count = 0; count < 600; count++) await call("say", { words: "during" });
  assert.equal((await desk.run("collector", "send")).code, 1);
  const down = await state();
  assert.match(down.lastError, /cannot reach http:\/\/127/);
  assert.equal(down.waitingCalls, 600);

  receiver.answer = () => ({ status: 401, body: "opensesame has expired" });
  await receiver.start();
  assert.match((await desk.run("collector", "send")).stdout, /401 Unauthorized \(\[REDACTED\] has expired\)/);
  receiver.answer = () => ({});
  await has(SAY, 601);
  assert.deepEqual(receiver.named("tools/call hold"), []);

  await call("release");
  await held;
  await has("tools/call hold", 1);
  await desk.text("collector", "send");
  const { lastError, waitingCalls, sentSpans } = await state();
  assert.deepEqual([lastError, waitingCalls, sentSpans], [null, 0, 604]);
  assert.deepEqual(
    [receiver.spans.length, new Set(receiver.spans.map(({ spanId }) => spanId)).size],
    [604, 604],
  );
});

for (const status of [400, 413, 500]) {
  test(`${status} for one span drops only that span, and ${status} for everything drops nothing`, async (t) => {
    const { desk, receiver, state } = await connected(t);
    receiver.answer = () => ({ status, body: "not now" });
    const { call } = await desk.serve("shop");
    for (let count = 0; count < 12; count++) await call(count % 4 === 1 ? "order" : "say", { words: "a" });
    assert.equal((await desk.run("collector", "send")).code, 1);
    const down = await state();
    assert.deepEqual([down.waitingCalls, down.rejectedSpans], [13, 0]);

    const isBad = ({ name }) => name === "tools/call order";
    receiver.answer = (spans) => (spans.some(isBad) ? { status, body: "no orders" } : {});
    assert.match(await desk.text("collector", "send"), /Dropped 3 spans: .*no orders/);
    const { lastError, waitingCalls, sentSpans } = await state();
    assert.deepEqual([lastError, waitingCalls, sentSpans, receiver.spans.length], [null, 0, 10, 10]);
  });
}

test("an outage in the search for a bad span repeats nothing, and an unreadable call is dropped", async (t) => {
  const { desk, receiver, state } = await connected(t);
  await receiver.stop();
  const { call } = await desk.serve("shop");
  for (const tool of ["say", "say", "order", "say", "fail"]) await call(tool, { words: "a", reason: "a" });
  await desk.run("collector", "send");
  const [{ id }] = await desk.json("calls", "tool:fail");
  const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=60).executescript(sys.argv[2])";
  // A damaged message is repaired, and its call is sent without it. No repair can tell that a row makes no sense.
  const damage = `UPDATE calls SET direction = 'sideways' WHERE id = ${id};
    UPDATE frames SET own = x'00' WHERE call_id = (SELECT min(id) FROM calls WHERE tool = 'say')`;
  execFileSync("python3", ["-c", script, join(desk.sandbox.data, "traces.db"), damage]);

  const hasOrder = (spans) => spans.some(({ name }) => name === "tools/call order");
  receiver.answer = (spans) => (hasOrder(spans) ? { status: spans.length > 1 ? 400 : 503 } : {});
  await receiver.start();
  assert.equal((await desk.run("collector", "send")).code, 1);
  assert.match((await state()).rejection, new RegExp(`call ${id} could not be read`));
  receiver.answer = (spans) => (hasOrder(spans) ? { status: 400 } : {});
  await desk.text("collector", "send");
  const { waitingCalls, rejectedSpans } = await state();
  assert.deepEqual([waitingCalls, rejectedSpans, receiver.spans.length], [0, 2, 4]);
});

test("a collector that hangs holds up no indexing, and a new address gets what waited but not the key", async (t) => {
  const { desk, receiver } = await connected(t, "--header", "X-Key=opensesame");
  receiver.answer = () => new Promise(() => {});
  const { call } = await desk.serve("shop");
  await eventually(() => assert.equal(receiver.requests.length, 1));
  await call("say", { words: "meanwhile" });
  assert.equal((await desk.json("calls", "meanwhile")).length, 1);
  assert.equal((await desk.json("collector")).failures, 0);

  const other = await startReceiver(t);
  await desk.text("collector", "on", other.url);
  await receiver.stop();
  await desk.text("collector", "send");
  assert.deepEqual(
    other.spans.map(({ name }) => name),
    ["initialize", SAY],
  );
  assert.equal(other.requests[0].headers["x-key"], undefined);
});

test("a call waits for the transcript that names its agent", async (t) => {
  const { desk, receiver, state } = await connected(t);
  mkdirSync(projectsDir(desk.sandbox), { recursive: true });
  await desk.text("import", "claude-code");
  const recorded = recordedRun(desk.sandbox, "foreground");
  await replayUnheard(receiver, recorded);
  await desk.text("index");
  assert.equal((await state()).waitingCalls, RUN_CALLS);

  recorded.writeTranscripts();
  await eventually(() => assert.equal(receiver.named("turn").length, 1));
  const calls = receiver.spans.filter(({ name }) => name.startsWith("tools/call"));
  assert.equal(calls.length, RUN_CALLS);
  for (const span of calls)
    assert.deepEqual(lineage(receiver.spans, span).slice(0, 2), ["turn", "invoke_agent main"]);
});

test("a call that is attributed after it was sent is linked from its agent", async (t) => {
  const { desk, receiver } = await connected(t);
  const recorded = recordedRun(desk.sandbox, "foreground");
  await replayUnheard(receiver, recorded);
  await desk.text("index");
  const calls = receiver.spans.filter(({ name }) => name.startsWith("tools/call"));
  await desk.playRun({ wire: false });
  await desk.text("index");
  const uses = receiver.spans.filter(({ name }) => name.startsWith("execute_tool"));
  assert.equal(uses.length, RUN_CALLS);
  assert.deepEqual(
    uses.flatMap(({ links }) => links),
    calls.map(({ traceId, spanId }) => ({ traceId, spanId })),
  );
  for (const span of uses) assert.equal(lineage(receiver.spans, span)[0], "turn");
});

test("a teammate's capture is not sent on", async (t) => {
  const { desk, receiver } = await connected(t);
  const other = createDesk(t);
  await (await other.serve("shop")).call("say", { words: "theirs" });
  await other.text("export", "--output", other.file("theirs.jsonl"));
  assert.equal((await desk.json("import", "capture", other.file("theirs.jsonl"))).calls, 2);
  await desk.text("collector", "send");
  assert.deepEqual(receiver.requests, []);
});
