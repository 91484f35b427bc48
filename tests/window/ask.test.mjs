import assert from "node:assert/strict";
import { test } from "node:test";
import { startProvider } from "../model/provider.mjs";
import { tellingServer } from "../model/shop.mjs";
import { furnish, isAlive, shopServer } from "../workbench/shop.mjs";
import { eventually } from "./harness/eventually.mjs";
import { createScene } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const LAST = ".ask-turn:last-child";

async function ask(window, prompt) {
  await window.find(".ask-composer button", "Ask");
  await window.click(".ask-composer textarea");
  await window.type(prompt);
  await window.shortcut(Key.ENTER);
}

test("Ask streams an answer, waits before a tool that changes things, and can be cancelled", async (t) => {
  const { sandbox, launch, own } = createScene(t);
  const { logged } = furnish(sandbox, { shop: shopServer(), telling: tellingServer() });
  const order = (item) => ["order", { item }];
  const script = [
    {
      thinking: "The price first.",
      text: "Let me <b>look</b>.",
      calls: [["price", { item: "tea" }], order("tea"), order("mug")],
    },
    { text: "Tea is **ordered**." },
    { text: "Once upon a time", hold: new Promise(() => {}) },
    { calls: [order("pot")] },
    { status: 400, message: "no credit" },
    { calls: [order("jug")] },
    { text: "Half an ans", drop: true },
    { text: "Back again." },
  ];
  const provider = own(await startProvider("anthropic", script));
  provider.configure(sandbox);
  const window = await launch();
  await window.goTo("Servers");
  await window.click(".server-list button", "Ask");
  await window.find(".ask-server code", /shop-server\.mjs/);
  assert.deepEqual(logged("starts"), []);

  await ask(window, "Buy tea");
  await window.find(".ask-approval", /shop order is not marked read-only.*"tea"/);
  await window.find(".ask-tool", /shop price.*ok/);
  await window.find(".ask-turn .markdown", "Let me <b>look</b>.");
  assert.deepEqual(provider.requests[0].tools, ["ledger", "order", "price", "wait"]);
  assert.deepEqual(logged("orders"), []);
  await window.click(".ask-approval button", "Allow");
  await window.find(".ask-approval", /"mug"/);
  await window.shortcut("d");
  await window.find(".ask-turn strong", "ordered");
  await window.find(".ask-end", "scripted-1, 200 tokens in, 20 out");
  assert.deepEqual(logged("orders"), [{ item: "tea" }]);
  assert.match(provider.requests[1].results[2], /declined/);

  await window.click(".ask-server label", "telling");
  await ask(window, "Tell a story");
  await window.find(`${LAST} .markdown`, "Once upon a time");
  await window.click(".ask-composer button", "Cancel");
  await window.find(`${LAST} .ask-end`, "Cancelled.");
  await eventually(() => assert.ok(provider.requests[2].closed));
  assert.ok(provider.requests[2].tools.includes("telling__price"));

  await ask(window, "Buy a pot");
  await window.find(".ask-approval");
  await window.shortcut(".");
  await window.find(`${LAST} .ask-tool`, /not sent/);
  await ask(window, "More");
  await window.find(".ask-failure", /refused the request \(400: no credit\)/);
  await window.click(".ask-failure button", "Try again");
  await window.click(".ask-approval button", "Allow");
  await window.find(".ask-failure", /broke off/);
  await window.click(".ask-failure button", "Try again");
  await window.shows(`${LAST} .markdown`, ["Back again."]);
  await window.find(`${LAST} .ask-tool`, /order.*jug.*ok/);
  await window.shows(".ask-turn h3", ["Buy tea", "Tell a story", "Buy a pot", "More"]);
  assert.deepEqual(provider.requests[7].prompts, ["Buy tea", "Tell a story", "Buy a pot", "More"]);
  assert.equal(provider.requests[7].results.at(-1), "ordered");
  assert.deepEqual(logged("orders"), [{ item: "tea" }, { item: "jug" }]);

  await window.click(".ask button", "Show in Agents");
  await window.click(".turn-row", /Buy tea/);
  await window.find(".turn-head", /Buy tea ask.*scripted-1.*2 MCP calls.*200 tokens in/);
  await window.find(".story", /The price first\..*Tea is ordered\./);

  await window.goTo("Servers");
  await window.gone(".ask-turn", () => window.click(".ask button", "New conversation"));
  await eventually(() => assert.ok(logged("starts").every(({ pid }) => !isAlive(pid))));
});
