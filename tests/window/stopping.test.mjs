import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "./harness/eventually.mjs";
import { ARGUMENTS, COUNT, createScene, filterBy } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

/** Each term reads every long call whole, which takes minutes in all. */
const SLOW = `${Array.from({ length: 40 }, (_, number) => `-body:x${number}`).join(" ")} body:needle`;

/** Runs in the page: notes the commands whose reply says that the store was interrupted. */
function watchReplies() {
  const send = window.fetch;
  window.cancelled = [];
  window.fetch = async (url, request) => {
    const reply = await send(url, request);
    const text = await reply.clone().text();
    if (text.includes('"code":"cancelled"')) window.cancelled.push(url.split("/").at(-1));
    return reply;
  };
}

test("a slow query is interrupted by Stop or by another filter, and runs again only when asked", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const [archive, shop] = [await serve("archive"), await serve("shop")];
  for (let call = 0; call < 8; call++) await archive.call("say", { words: "Ünï ".repeat(100_000) });
  await shop.call("say", { words: "needle" });
  const window = await launch();
  await window.shows(COUNT, ["11 calls"]);
  await window.evaluate(watchReplies);
  async function allAreCancelled() {
    const cancelled = async () => [...new Set(await window.evaluate(() => window.cancelled))].sort();
    await eventually(async () =>
      assert.deepEqual(await cancelled(), ["count_calls", "list_calls", "timeline"]),
    );
    await window.evaluate(() => window.cancelled.splice(0));
  }
  async function searchSlowly() {
    // Pasted, because each key would start a query.
    await window.type("/");
    await window.evaluate((text) => document.execCommand("insertText", false, text), SLOW);
    await window.type(Key.ENTER);
    await window.find(".slow-reads", "Still reading");
  }

  await searchSlowly();
  await filterBy(window, "server:shop");
  await window.shows(COUNT, ["2 of 11 calls"]);
  await allAreCancelled();
  await window.gone(".slow-reads");

  await window.type("x");
  await searchSlowly();
  await window.click(".slow-reads button", "Stop");
  await allAreCancelled();
  await window.find(".call-list .empty-state", "Stopped");

  await archive.client.close();
  sandbox.scry("delete", "--server", "archive", "--yes");
  await shop.call("say", { words: "straw" });
  await window.find(".footer-state", /3 calls stored/);
  await window.find(".call-list .empty-state", "Stopped");
  await window.click("button", "Run again");
  await window.shows(ARGUMENTS, ['words: "needle"']);
  await window.shows(COUNT, ["1 of 3 calls"]);
  await window.lacks(".slow-reads");
});
