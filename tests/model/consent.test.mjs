import assert from "node:assert/strict";
import { test } from "node:test";
import { call, refusal } from "../serve/harness.mjs";
import { changingServer, openAgent } from "./shop.mjs";

const open = (t, script, ...flags) =>
  openAgent(t, "openai", script, { servers: { box: changingServer() }, args: ["--server", "box", ...flags] });
const calling = (...names) => ({ calls: names.map((name) => [name]) });

test("only a tool that is read-only when it is called runs, and the model and the caller hear why", async (t) => {
  const script = [calling("look", "wipe", "unmarked", "turn", "look"), { text: "No." }];
  const { client, logged, requests } = await open(t, script);
  const { text } = await call(client, "query", { prompt: "Clean up" });
  assert.deepEqual(logged("calls"), ["look", "turn"]);
  for (const [at, tool] of [
    [1, "wipe"],
    [2, "unmarked"],
    [4, "look"],
  ]) {
    const why = new RegExp(`not marked read-only.*--allow box/${tool}`);
    assert.match(requests[1].results[at], why);
    assert.match(text, why);
  }
  assert.equal((await client.listTools()).tools[0].annotations.destructiveHint, false);
});

for (const [flags, ran] of [
  [["--tool", "wipe"], []],
  [["--tool", "look", "--allow", "box/wipe"], ["wipe"]],
  [["--allow-writes"], ["wipe", "unmarked"]],
]) {
  test(`${flags.join(" ")} lets ${ran.length} of two tools that write run`, async (t) => {
    const { client, logged } = await open(t, [calling("wipe", "unmarked"), { text: "Done." }], ...flags);
    await call(client, "query", { prompt: "Clean up" });
    assert.deepEqual(logged("calls"), ran);
  });
}

test("a query that fails says which calls it had made", async (t) => {
  const script = [calling("wipe", "unmarked"), { status: 400, message: "no credit" }];
  const { client } = await open(t, script, "--allow", "wipe");
  assert.match(await refusal(client, "query", { prompt: "Clean up" }), /no credit.*repeat them: box\/wipe$/);
});
