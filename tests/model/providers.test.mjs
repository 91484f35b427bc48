// Where providers differ from each other, or from the API that they imitate.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, refusal } from "../serve/harness.mjs";
import { changingServer, openAgent } from "./shop.mjs";

const chunk = (delta, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;
const box = (env) => ({ servers: { box: changingServer(env) }, args: ["--server", "box"] });

test("Gemini's calls without an index run and keep their signature, and a stream needs no [DONE]", async (t) => {
  const look = (id, more) => ({ id, type: "function", function: { name: "look", arguments: "{}" }, ...more });
  const calls = [look("a", { extra_content: { google: { thought_signature: "c2ln" } } }), look("b")];
  const script = [
    {
      stream: calls.map((one) => chunk({ reasoning: "Hm.", tool_calls: [one] })).join("") + chunk({}, "stop"),
    },
    { stream: chunk({ content: "Done." }, "stop").trim() },
    { stream: chunk({ tool_calls: [look("c")] }) },
    { stream: `${chunk({}, "tool_calls")}data: [DONE]\n\n` },
  ];
  const { client, requests, logged } = await openAgent(t, "openai", script, box());
  assert.match((await call(client, "query", { prompt: "Look" })).text, /^Done\./);
  const { messages, tools } = requests[1].body;
  assert.deepEqual(messages[2], { role: "assistant", content: "", tool_calls: calls });
  assert.deepEqual(tools[0].function.parameters.properties.tags, { type: "array", items: {} });

  assert.match(await refusal(client, "query", { prompt: "Look" }), /closed before its end/);
  assert.match(await refusal(client, "query", { prompt: "Look" }), /announced a tool call, and sent none/);
  assert.deepEqual(logged("calls"), ["look", "look"]);
});

test("a refusal of many tools says how to offer fewer", async (t) => {
  const script = [{ status: 400, message: "Invalid request" }];
  const { client } = await openAgent(t, "openai", script, box({ MORE_TOOLS: "126" }));
  assert.match(await refusal(client, "query", { prompt: "Look" }), /130 tools.*`--tool`/);
});

test("Anthropic is asked to cache the tools, the system prompt and the conversation so far", async (t) => {
  const script = [{ calls: [["look"]] }, { calls: [["look"]] }, { text: "Done." }];
  const { client, requests } = await openAgent(t, "anthropic", script, box());
  await call(client, "query", { prompt: "Look" });
  assert.equal(requests.length, 3);
  for (const { body } of requests) {
    for (const blocks of [body.tools, body.system, body.messages.at(-1).content]) {
      assert.deepEqual(blocks.at(-1).cache_control, { type: "ephemeral" });
    }
    // The API takes at most four marks.
    assert.equal(JSON.stringify(body).match(/cache_control/g).length, 3);
  }
});
