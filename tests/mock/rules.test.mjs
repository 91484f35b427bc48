import assert from "node:assert/strict";
import { test } from "node:test";
import { createDesk } from "../sharing/desk.mjs";
import { ask, tool } from "./harness.mjs";

test("the mock plays what the server sent, and nothing that a rule did", async (t) => {
  const desk = createDesk(t);
  await desk.text("rules", "add", "--server", "shop", "--tool", "say", "--fail", "planned");
  await desk.text("rules", "add", "--server", "shop", "--tool", "fail", "--hint", "ask again");
  const { call } = await desk.serve("shop");
  assert.equal((await call("fail", { reason: "sold out" })).content.length, 2);
  assert.match((await call("say", { words: "hello" })).content[0].text, /planned/);
  const file = desk.file("ruled.jsonl");
  await desk.text("export", "--output", file);
  const { replies } = ask(
    desk,
    [file],
    [tool("fail", '{"reason":"sold out"}'), tool("say", '{"words":"hello"}')],
  );
  assert.deepEqual(replies[0].result.content, [{ type: "text", text: "sold out" }]);
  assert.equal(replies[1].error.data.reason, "unrecorded");
});
