import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ARGUMENTS, answer, createScene, openSettings } from "./harness/scene.mjs";

const VALUE = "acct48151623";

test("a new rule hides an open call at once, and erasing first shows a count", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const { call } = await serve("shop");
  await call("say", { words: VALUE });
  const window = await launch();
  await window.click(".call-row", new RegExp(VALUE));
  await window.shows(".pane .cm-content", [`{ "words": "${VALUE}" }`, VALUE]);

  writeFileSync(
    join(sandbox.data, "settings.json"),
    JSON.stringify({ redaction: { patterns: ["acct\\d+"] } }),
  );
  await window.find(ARGUMENTS, /\[REDACTED\]/);
  await window.shows(".pane .cm-content", ['{ "words": "[REDACTED]" }', "[REDACTED]"]);
  assert.doesNotMatch((await window.texts("body")).join(), /acct/);
  assert.deepEqual(JSON.parse(sandbox.scry("redact", "--json")), {
    calls: 1,
    otherRecords: 0,
    erased: false,
  });
  assert.throws(() => sandbox.scry("redact", "--erase"), /1 call .* Add --yes/);

  await openSettings(window, "Redaction");
  await window.find(".hidden-text", "The rules hide text in 1 call.");
  await window.click(".hidden-text button", "Erase it");
  await answer(window, "Erase");
  await window.find(".hidden-text", "The database holds nothing");
  assert.ok(!readFileSync(join(sandbox.data, "traces.db")).includes(VALUE));
});
