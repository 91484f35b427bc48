import assert from "node:assert/strict";
import { test } from "node:test";
import { call, eventually, refusal, textOf } from "../serve/harness.mjs";
import { shopServer } from "../workbench/shop.mjs";
import { APIS } from "./provider.mjs";
import { openAgent, tellingServer } from "./shop.mjs";

const ask = async (client, prompt) => (await call(client, "query", { prompt, responseFormat: "json" })).data;
const outcomes = ({ metadata }) =>
  metadata.tools.map((tool) => [tool.serverName, tool.toolName, tool.status]);
const never = new Promise(() => {});

for (const api of APIS) {
  test(`${api}: a turn with tools gives the envelope, and is recorded as the same turn`, async (t) => {
    const { client, requests, json, run, sandbox } = await openAgent(t, api, [
      {
        thinking: "Tea first, größer 😀",
        text: "Looking.",
        calls: [
          ["price", { item: "tea" }],
          ["order", { item: "tea" }],
        ],
        usage: { input: 100, output: 20 },
      },
      { text: "Tea costs 3.", usage: { input: 50, output: 7, cacheRead: 100 } },
    ]);
    const envelope = await ask(client, "Buy tea");
    assert.equal(envelope.content, "Looking.\n\nTea costs 3.");
    const shop = {
      name: "shop",
      toolsUsed: ["price", "order"],
      callsCount: 2,
      successCount: 2,
      errorCount: 0,
    };
    const thinking = { hasThinking: true, thinkingCount: 1, thinkingLength: 19 };
    const usage = {
      inputTokens: 150,
      outputTokens: 27,
      cacheCreationInputTokens: 0,
      cacheReadInputTokens: 100,
    };
    assert.deepEqual(envelope.metadata.mcpServers, [shop]);
    assert.deepEqual(envelope.metadata.thinking, thinking);
    assert.deepEqual(envelope.usage, usage);
    assert.ok(envelope.metadata.tools.every(({ executionTime }) => executionTime > 0));
    assert.deepEqual(requests[0].tools, ["ledger", "order", "price", "wait"]);
    assert.match(requests[1].results[0], /"price":3/);
    assert.equal(requests[1].results[1], "ordered");
    assert.match(JSON.stringify(requests[1].body), /Tea first/);

    const [turn, ...others] = await json("turns");
    assert.deepEqual(others, []);
    assert.deepEqual(
      [
        turn.source,
        turn.prompt,
        turn.content,
        turn.model,
        turn.project,
        turn.shortfall,
        turn.agents[0].agent,
      ],
      ["model", "Buy tea", "Tea costs 3.", "scripted-1", sandbox.project, null, "query"],
    );
    assert.deepEqual(turn.session, { sessionId: envelope.session.sessionId, messageCount: 5 });
    assert.deepEqual(turn.usage, { ...usage, apiMessages: 2 });
    assert.deepEqual(turn.metadata.mcpServers, [shop]);
    assert.equal(turn.metadata.thinking.thinkingLength, 19);
    const calls = await json("calls", turn.query);
    assert.deepEqual(
      calls.map(({ agent, tool }) => `${agent} ${tool}`),
      ["query order", "query price"],
    );
    assert.deepEqual(
      (await json("connections")).map(({ server }) => server),
      ["shop"],
    );
    assert.match((await run(["turns"])).stdout, /Buy tea.*Model: scripted-1.*Input: 150, Output: 27/s);
  });

  test(`${api}: a bad call reaches no server, and the model is told why`, async (t) => {
    const calls = [
      ["order", '{"item": "te'],
      ["order", "[1]"],
      ["order", { item: 7 }],
      ["order", ""],
      ["steal"],
    ];
    const { client, requests, logged, json } = await openAgent(t, api, [{ calls }, { text: "Sorry." }]);
    const envelope = await ask(client, "Buy");
    const told = [
      /JSON object: EOF/,
      /JSON object/,
      /`item`.*"string"/,
      /`item`.*required/,
      /no tool `steal`.*ledger/,
    ];
    for (const [index, pattern] of told.entries()) assert.match(requests[1].results[index], pattern);
    assert.deepEqual(logged("orders"), []);
    const expected = [...Array(4).fill(["shop", "order", "error"]), [null, "steal", "error"]];
    assert.deepEqual(outcomes(envelope), expected);
    assert.deepEqual(outcomes((await json("turns"))[0]), expected);
  });

  test(`${api}: limits end a turn, and no call of its last reply is made`, async (t) => {
    const order = [["order", { item: "tea" }]];
    const script = [{ calls: order }, { calls: order }, { text: "Half a", calls: order, cut: true }];
    const { client, logged, requests } = await openAgent(t, api, script, {
      settings: { maxTurns: 2, maxTokens: 9 },
    });
    assert.match(
      await refusal(client, "query", { prompt: "Buy" }),
      /^\[Stopped at the turn limit.*\n\n---\nSession/,
    );
    assert.match((await call(client, "query", { prompt: "Buy" })).text, /^Half a\n\n\[.*token limit/);
    assert.equal(logged("orders").length, 1);
    assert.deepEqual(
      requests.map(({ body }) => body.max_tokens ?? body.max_output_tokens),
      [9, 9, 9],
    );
  });

  test(`${api}: a busy endpoint is asked again, within limits`, async (t) => {
    const busy = (status, after = "0") => ({
      status,
      message: "slow down",
      headers: { "retry-after": after },
    });
    const script = [busy(429), busy(529), { text: "Here." }, ...Array(5).fill(busy(429)), busy(429, "3600")];
    const { client, requests } = await openAgent(t, api, script, { args: [] });
    assert.equal((await ask(client, "Hi")).content, "Here.");
    assert.match(await refusal(client, "query", { prompt: "Hi" }), /rate-limited.*429: slow down/);
    assert.equal(requests.length, 8);
    assert.match(await refusal(client, "query", { prompt: "Hi" }), /Try again in 3600 s/);
    assert.equal(requests.length, 9);
  });

  test(`${api}: each failure of the endpoint is named, and recorded with its turn`, async (t) => {
    const failures = [
      [{ status: 404, message: "model not found" }, /no such model.*model not found.*`scripted-1`/],
      [{ status: 400, message: "prompt is too long" }, /refused the request \(400: prompt is too long\)/],
      [{ text: "Half", drop: true }, /broke off: the connection closed/],
      [{ text: "Half", streamError: "server_error" }, /broke off: scripted/],
      [{ status: 200 }, /did not answer as .* API does/],
    ];
    const { client, provider, json } = await openAgent(
      t,
      api,
      failures.map(([reply]) => reply),
      { args: [] },
    );
    for (const [, pattern] of failures)
      assert.match(await refusal(client, "query", { prompt: "Hi" }), pattern);
    await provider.close();
    assert.match(
      await refusal(client, "query", { prompt: "Hi" }),
      /cannot reach http:\/\/127.0.0.1:\d+: .*refused/,
    );
    const turns = await json("turns");
    for (const [index, [, pattern]] of failures.entries()) assert.match(turns[index].shortfall, pattern);
    assert.deepEqual([turns[2].content, turns[2].usage], ["Half", null]);
  });

  test(`${api}: cancelling closes the model's stream, or cancels the tool that runs`, async (t) => {
    const script = [{ text: "Once upon", hold: never }, { calls: [["wait"]] }];
    const { client, requests, json } = await openAgent(t, api, script);
    async function cancelWhen(isUnderWay) {
      const abort = new AbortController();
      const query = client.callTool({ name: "query", arguments: { prompt: "Go" } }, { signal: abort.signal });
      await eventually(async () => assert.ok(await isUnderWay()));
      abort.abort();
      await assert.rejects(query);
    }
    await cancelWhen(() => requests[0]);
    await eventually(() => assert.ok(requests[0].closed));
    await cancelWhen(async () => (await json("calls", "tool:wait")).length);
    await eventually(async () => {
      assert.deepEqual(
        (await json("turns")).map(({ shortfall }) => shortfall),
        ["Cancelled.", "Cancelled."],
      );
      assert.equal((await json("calls", "tool:wait"))[0].status, "cancelled");
    });
  });
}

test("Anthropic's blocks stay apart, and an overload inside the stream is retried", async (t) => {
  const script = [{ streamError: "overloaded_error" }, { thinking: ["a", "bc"], text: ["One.", "Two."] }];
  const { client } = await openAgent(t, "anthropic", script, { args: [] });
  const { content, metadata } = await ask(client, "Hi");
  assert.equal(content, "One.\n\nTwo.");
  assert.deepEqual(metadata.thinking, { hasThinking: true, thinkingCount: 2, thinkingLength: 3 });
});

test("a model's name is sent as it is, an empty account is not retried, and no usage is made up", async (t) => {
  const script = [
    { text: "Hi.", usage: null },
    { status: 429, code: "insufficient_quota" },
  ];
  const { client, requests } = await openAgent(t, "openai", script, { args: ["--model", "mistral-medium"] });
  assert.match((await call(client, "query", { prompt: "Hi" })).text, /^Hi\.\n\n---\nSession ID: \S+$/);
  assert.deepEqual(
    [requests[0].body.model, requests[0].body.reasoning_effort],
    ["mistral-medium", undefined],
  );
  assert.match(await refusal(client, "query", { prompt: "Hi" }), /refused the request \(429/);
});

test("tools of one name reach their own servers, and a server that died is started again", async (t) => {
  const servers = { shop: shopServer(), "my__other.shop": tellingServer() };
  const say = ["say_it", { words: "again" }];
  const script = [
    { calls: [["shop__price", { item: "tea" }], ["my__other_shop__price"], ["quit"]] },
    { text: "Done." },
    { calls: [say] },
    { text: "Done." },
  ];
  const args = Object.keys(servers)
    .flatMap((name) => ["--server", name])
    .concat("--allow-writes");
  const { client, requests, json } = await openAgent(t, "anthropic", script, { servers, args });
  const envelope = await ask(client, "Compare");
  assert.deepEqual(outcomes(envelope), [
    ["shop", "price", "success"],
    ["my__other.shop", "price", "error"],
    ["my__other.shop", "quit", "error"],
  ]);
  assert.equal(envelope.metadata.tools[1].error, "dearer here");
  assert.equal(requests[1].results[1], "Error: dearer here");
  assert.match(requests[0].system, /my__other.shop.*Tell it all/s);
  await eventually(async () => assert.ok((await json("connections")).some(({ exitCode }) => exitCode === 1)));
  assert.deepEqual(outcomes(await ask(client, "Again")), [["my__other.shop", "say.it", "success"]]);
});

test("a client that asks for progress hears of each step", async (t) => {
  const { client } = await openAgent(t, "openai", [{ calls: [["price", { item: "tea" }]] }, { text: "3" }]);
  const steps = [];
  const onprogress = ({ message }) => steps.push(message);
  assert.match(
    textOf(await client.callTool({ name: "query", arguments: { prompt: "Tea?" } }, { onprogress })),
    /^3/,
  );
  assert.deepEqual(steps.slice(0, 2), ["Asking the model, turn 1", "Calling price"]);
});
