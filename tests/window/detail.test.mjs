import assert from "node:assert/strict";
import { test } from "node:test";
import { referenceServer } from "./harness/clients.mjs";
import { eventually } from "./harness/eventually.mjs";
import { createScene, SELECTED } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const CODE = ".pane .cm-content";

/** Makes one call and opens it. */
async function openCall(t, tool, args, entry) {
  const { serve, launch } = createScene(t);
  const { call } = await serve("shop", entry);
  await call(tool, args).catch(() => {});
  const window = await launch();
  await window.click(".call-row", new RegExp(`shop ${tool}`));
  return window;
}

test("an image is drawn from its data", async (t) => {
  const window = await openCall(t, "get-tiny-image", {}, referenceServer("everything"));
  await window.find('.block[aria-label="image/png"] .block-head', /^image\/png [1-9]\d* × [1-9]\d*/);
});

test("Markdown is rendered, but its HTML, images and links do nothing", async (t) => {
  const words = [
    "# Report",
    "| item | count |\n|---|---|\n| tea | **2** |",
    '<b onclick="document.title = 1">raw</b>',
    "![chart](http://127.0.0.1:9/chart.png) [docs](http://127.0.0.1:9/docs)",
  ].join("\n\n");
  const window = await openCall(t, "say", { words });
  await window.shows(".markdown :is(h1, td strong)", ["Report", "2"]);
  await window.find(".markdown", /<b onclick="document.title = 1">raw<\/b> Image not loaded: chart docs$/);
  assert.deepEqual(await window.texts(".markdown :is(a, img, b)"), []);

  const address = await window.driver.getCurrentUrl();
  await window.click(".markdown-link");
  await window.shows(".toast", ["Copied the link"]);
  assert.equal(await window.driver.getCurrentUrl(), address);
  await window.click('[role="radio"]', "Raw");
  await window.find(CODE, "# Report | item");
});

test("JSON keeps large integers, folds, and unfolds to a match", async (t) => {
  const window = await openCall(t, "order");
  await window.find(CODE, /"id": 9007199254740993,/);
  await window.click('[aria-label="Fold all"]');
  await window.shows(CODE, ['{ "id": 9007199254740993, "lines": […] }']);

  await window.shortcut("f");
  await window.find(".find-bar input:focus");
  await window.type("SKU");
  await window.shows(".find-bar output", ["1 of 2"]);
  await window.type(Key.ENTER);
  await window.shows(".find-bar output", ["2 of 2"]);
  await window.find(".cm-line:has(.code-match-current)", '"sku": "mug"');
  await window.gone(".code-match", () => window.type(Key.ESCAPE));
  await window.find(SELECTED);
});

test("JSON inside text is shown as a tree, and copied as it came", async (t) => {
  const words = '{"total":1.10,"items":[]}';
  const window = await openCall(t, "say", { words });
  await window.shows('.block[aria-label="JSON in text"] .cm-content', ['{ "total": 1.10, "items": [] }']);
  await window.click('.block [aria-label="Copy"]');
  await window.shows(".toast", ["Copied the text"]);
  await window.type("/");
  await window.shortcut("v");
  await eventually(async () =>
    assert.equal(await window.evaluate(() => document.activeElement.value), words),
  );
});

test("the tabs lead from a failure to its raw frames and the server's stderr", async (t) => {
  const window = await openCall(t, "fail", { reason: "no stock" });
  await window.shows(".pane .call-status", ["tool error"]);
  await window.type("]");
  await window.find(CODE, /"isError": true/);
  await window.type("]]");
  await window.shows(".frame-head strong", ["request", "response"]);
  await window.find(CODE, /"method": "tools\/call"/);
  await window.type("]");
  await window.find(CODE, /^[\d:.]+ upstream said: no stock$/);
});

test("a JSON-RPC error shows its code and message", async (t) => {
  const window = await openCall(t, "refuse");
  await window.shows(".pane .call-status", ["-32603"]);
  await window.shows('.pane [role="alert"]', ["the pool is exhausted"]);
});

test("a result too large to store whole is marked, and its start can be read and searched", async (t) => {
  const window = await openCall(t, "lines", { count: 600_000 });
  await window.find(".pane .banner", /^Only the start is stored\. All 19\.2 MB/);
  await window.find(".cm-line", "a line of an ordinary log file");
  await window.shortcut("f");
  await window.find(".find-bar input:focus");
  await window.type("ordinary");
  await window.shows(".find-bar output", ["1 of 5,000+"]);
  assert.ok((await window.texts(".cm-line")).length < 500);
});
