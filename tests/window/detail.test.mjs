import assert from "node:assert/strict";
import { test } from "node:test";
import { referenceServer } from "./harness/clients.mjs";
import { eventually } from "./harness/eventually.mjs";
import { createScene, RESULT, SELECTED } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const JSON_IN_TEXT = '{"total":1.10,"items":[]}';

test("an open call", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const [shop, everything] = [await serve("shop"), await serve("everything", referenceServer("everything"))];
  await everything.call("get-tiny-image");
  await shop.call("order");
  await shop.call("say", { words: JSON_IN_TEXT, padding: Array(40).fill("line") });
  await shop.call("lines", { count: 600_000 });
  await assert.rejects(shop.call("crash"));
  const window = await launch();
  async function open(tool) {
    await window.click(".cell-tool code", tool);
    await window.find(".pane-title h2", tool);
  }

  await t.test("has its image drawn from its data", async () => {
    await open("get-tiny-image");
    await window.find('.block[aria-label="image/png"] .block-head', /^image\/png [1-9]\d* × [1-9]\d*/);
  });

  await t.test("keeps large integers, folds, and unfolds to a match", async () => {
    await open("order");
    await window.find(RESULT, /"id": 9007199254740993,/);
    await window.click('[aria-label="Fold all"]');
    await window.shows(RESULT, ['{ "id": 9007199254740993, "lines": […] }']);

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

  await t.test("shows its result below long arguments, and copies JSON inside text as it came", async () => {
    await open("say");
    await window.shows(RESULT, ['{ "total": 1.10, "items": [] }']);
    await window.find(".clamped-more button", "Show all arguments");
    const bottom = () => document.querySelector(".call-outcome").getBoundingClientRect().bottom - innerHeight;
    assert.ok((await window.evaluate(bottom)) < 0, "the result is out of sight");

    await window.click('.call-outcome [aria-label="Copy"]');
    await window.shows(".toast", ["Copied the text"]);
    await window.type("/");
    await window.shortcut("v");
    await eventually(async () =>
      assert.equal(await window.evaluate(() => document.activeElement.value), JSON_IN_TEXT),
    );
    await window.click('[aria-label="Clear the filter"]');
  });

  await t.test("that crashed its server has the server's last words, as has `scry calls`", async () => {
    await window.find(".call-row", /crash The server crashed: fatal: out of connections no response/);
    await open("crash");
    await window.find(
      '.pane [role="alert"]',
      /out of connections The server exited with code 3 during this call/,
    );
    await window.shows(RESULT, ["fatal: out of connections"]);
    assert.match(sandbox.scry("calls", "tool:crash"), /The server crashed: fatal: out of connections$/m);
  });

  await t.test("too large to store whole is marked, and its start can be read and searched", async () => {
    await open("lines");
    await window.find(".pane .banner", /^Only the start is stored\. All 19\.2 MB/);
    await window.find(".cm-line", "a line of an ordinary log file");
    await window.shortcut("f");
    await window.find(".find-bar input:focus");
    await window.type("ordinary");
    await window.shows(".find-bar output", ["1 of 5,000+"]);
    assert.ok((await window.texts(".cm-line")).length < 500);
  });
});
