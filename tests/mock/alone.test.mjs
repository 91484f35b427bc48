// What an export adds to the chosen calls, so that its capture stands alone.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { CreateMessageRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createDesk, jsonLines } from "../sharing/desk.mjs";
import { referenceServer } from "../window/harness/clients.mjs";
import { ask, nodeServer, tool } from "./harness.mjs";

const callsOf = (text) => jsonLines(text).filter(({ type }) => type === "call");

/** What the frames without a call hold: each request's method, and the names that its result lists. */
function setupOf(text) {
  const frames = jsonLines(text).filter(({ call, role }) => !call && ["request", "response"].includes(role));
  const words = ({ method, result }) =>
    method ?? (result.tools ?? result.prompts ?? [result.serverInfo])[0].name;
  return frames.map((frame) => words(JSON.parse(frame.text))).join(" ");
}

function saved(desk, text) {
  writeFileSync(desk.file("saved.jsonl"), text);
  return desk.file("saved.jsonl");
}

test("a filtered capture", async (t) => {
  const ada = createDesk(t);
  const { client, call } = await ada.serve("paged", nodeServer("paged-server.mjs"));
  await client.listPrompts();
  for (const name of ["v1", "v2", "v3"]) {
    await client.listTools({ cursor: (await client.listTools()).nextCursor });
    await call(name);
    await call("bump");
  }
  await (await ada.serve("paged", nodeServer("paged-server.mjs"))).call("unlisted");
  const setup = (name) => `initialize paged prompts/list greet tools/list bump tools/list ${name}`;
  const { stdout: capture, stderr } = await ada.run("export", "tool:v2");

  await t.test("has the handshake and every page in force, and only the chosen calls", () => {
    assert.equal(setupOf(capture), setup("v2"));
    assert.deepEqual(
      [callsOf(capture).map(({ tool }) => tool), stderr],
      [["v2"], "scry: exported 1 call to stdout\n"],
    );
    const pages = [["tools/list"], ["tools/list", '{"cursor":"next"}']];
    const served = ask(ada, [saved(ada, capture)], pages);
    assert.deepEqual(
      [served.replies.map(({ result }) => result.tools[0].name), served.stderr],
      [["bump", "v2"], ""],
    );
  });

  await t.test("takes a list that its connection never asked for from the one before", async () => {
    const expected = "initialize paged initialize paged tools/list bump tools/list v3";
    assert.equal(setupOf(await ada.text("export", "tool:unlisted")), expected);
  });

  await t.test("has the calls that led up on request, and counts them apart", async () => {
    const { stdout, stderr } = await ada.run("export", "tool:v2", "--lead-up");
    const calls = callsOf(stdout).map(({ tool, leadUp }) => [tool, leadUp]);
    assert.deepEqual(calls, [
      ["v1", true],
      ["bump", true],
      ["v2", undefined],
    ]);
    assert.match(stderr, /exported 1 call to stdout\n.*also holds 2 calls that led up/);
    assert.equal(setupOf(stdout), `${setup("v1")} tools/list bump tools/list v2`);
    const last = ["tools/list", '{"cursor":"next"}'];
    const { replies } = ask(
      ada,
      [saved(ada, stdout + capture)],
      [last, tool("v1"), last, tool("bump"), last],
    );
    assert.deepEqual(
      replies.flatMap(({ result }) => result.tools?.[0].name ?? []),
      ["v1", "v1", "v2"],
    );
  });

  await t.test("stands alone when it is passed on, and a whole one completes it", async (t) => {
    const bo = createDesk(t);
    assert.equal((await bo.json("import", "capture", saved(bo, capture))).calls, 1);
    assert.equal((await bo.json("calls")).length, 1);
    assert.equal(setupOf(await bo.text("export", "tool:v2")), setup("v2"));
    const whole = await ada.text("export");
    assert.equal(setupOf(whole), "");
    await bo.text("import", "capture", saved(bo, whole));
    const again = await bo.text("export");
    assert.deepEqual([setupOf(again), jsonLines(again).length], ["", jsonLines(whole).length]);
  });
});

test("a capture has what the client was asked during its calls, and not during others", async (t) => {
  const ada = createDesk(t);
  const { client, call } = await ada.serve("all", referenceServer("everything"), {
    capabilities: { sampling: {} },
  });
  client.setRequestHandler(CreateMessageRequestSchema, ({ params }) => ({
    model: "echo",
    ...params.messages[0],
  }));
  for (const prompt of ["teapot", "kettle", "saucer"]) await call("trigger-sampling-request", { prompt });
  const frames = jsonLines(await ada.text("export", "method:tools/call kettle")).filter(({ call }) => !call);
  const asked = frames.flatMap(
    ({ role, text }) => text?.match(/teapot|kettle|saucer/)?.map((word) => `${role} ${word}`) ?? [],
  );
  assert.deepEqual(asked, ["request kettle", "response kettle"]);
});
