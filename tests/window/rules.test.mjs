import assert from "node:assert/strict";
import { test } from "node:test";
import { createScene } from "./harness/scene.mjs";

const LOG = { count: 2000 };
const textOf = ({ content }) => content.map(({ text }) => text).join("");

test("advice becomes a rule that caps a running client's next call, shows its effect, and is undone", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const { call } = await serve("logs");
  const whole = await call("lines", LOG);
  for (const count of [2001, 2002]) await call("lines", { count });
  const window = await launch();

  await window.goTo("Overview");
  await window.click(".advice-rule", "Cap it");
  await window.find(".rule-summary", "Cap lines of logs at 4,000 tokens");
  await window.find('[aria-label="On past calls"]', /would have cut 3 calls/);
  await window.find(".model-text-added", /scry_read_more/);
  await window.click("button", "Add rule");
  await window.find(".rule-frame", "Rule 1");

  const capped = await call("lines", LOG);
  assert.ok(textOf(capped).length < textOf(whole).length / 2);
  assert.equal(capped._meta["scry/more"].tool, "scry_read_more");
  await window.find(".rule-lead", "It helps");
  await window.click(".rule-figure", "1 call touched");
  await window.click('.call-row [aria-label="Changed by a rule"]');
  await window.find(".call-outcome", /Rule 1 ?: Capped.*Client got.*Server sent/);

  await window.click(".toast button", "Undo");
  await window.find(".toast", "Removed rule 1");
  assert.deepEqual(await call("lines", LOG), whole);

  // A removal is undone too, with the rule's id and age.
  const rules = () => JSON.parse(sandbox.scry("rules", "export")).rules;
  sandbox.scry("rules", "add", "--server", "logs", "--cap", "500");
  const before = rules();
  await window.goTo("Rules");
  await window.click(".rule-row", /every tool/);
  await window.find(".rule-frame", "Rule 2");
  await window.click(".rule-frame button", "Remove");
  await window.find(".toast", "Removed rule 2");
  assert.deepEqual(rules(), []);
  await window.click(".toast button", "Undo");
  await window.find(".toast", "Restored rule 2");
  assert.deepEqual(rules(), before);
  assert.ok((await call("lines", LOG))._meta["scry/more"]);
});
