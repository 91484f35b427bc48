import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect } from "./harness/clients.mjs";
import { eventually } from "./harness/eventually.mjs";
import { binary } from "./harness/sandbox.mjs";
import { COUNT, createScene } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const TAB = ".playbook-tabs [role=tab]";
const ITEMS = ".item-label";
const FILTERS = ".filter-row .pick-row";

async function openPlaybook(scene, tab, server) {
  const agent = scene.own(await connect(scene.sandbox, { command: binary("scry"), args: ["serve", server] }));
  const window = await scene.launch();
  await window.goTo("Playbook");
  await window.click(TAB, tab);
  async function ask(name, args = {}) {
    const answer = await agent.callTool({ name, arguments: args });
    assert.ok(!answer.isError, answer.content[0].text);
    return answer;
  }
  return { window, agent, ask };
}

const previewed = (window) =>
  window.evaluate(() =>
    [...document.querySelectorAll(".playbook-line code")].map((line) => line.textContent).join("\n"),
  );

const showsAnswer = (window, answer) =>
  eventually(async () => assert.equal(await previewed(window), answer.content[0].text.replace(/\n$/, "")));

async function retype(window, selector, text) {
  await window.click(selector);
  await window.shortcut("a");
  await window.type(text);
}

test("a note made in the app is in the preview, which equals the tool's response, and in no file", async (t) => {
  const scene = createScene(t);
  const { window, ask } = await openPlaybook(scene, "Library", "content");
  await window.click(".empty-state button", "New note");
  await window.find("[name=title]:focus");
  const text = "Roll back first, then look for the cause. Never deploy on a Friday afternoon.";
  await window.type("<b>Deploys</b>", Key.TAB, Key.TAB, "Ops,on-call", Key.TAB, text);
  await window.shortcut("s");
  await window.shows("[aria-label=Tags] .pick-row", ["on-call 1", "ops 1"]);
  await window.shows(ITEMS, ["<b>Deploys</b>"]);

  await window.click(TAB, "Content");
  const answer = await ask("get_context");
  assert.match(answer.content[0].text, /Friday afternoon/);
  await showsAnswer(window, answer);

  await retype(window, ".limit:last-child .text-input", "5");
  await window.shows(".field-fault", ["Must be from 50 to 500"]);
  await window.type("0", Key.ESCAPE);
  await ask("create_note", { title: "From the agent", content: "Seen at once" });
  const short = await ask("get_context", { preview_length: 50 });
  assert.doesNotMatch(short.content[0].text, /Friday afternoon/);
  await showsAnswer(window, short);

  await window.type("m");
  const timeless = (object) => ({ ...object, generated_at: null });
  await eventually(async () =>
    assert.deepEqual(timeless(JSON.parse(await previewed(window))), timeless(short.structuredContent)),
  );

  await window.click("button", "Write to AGENTS.md");
  await window.click("button", "Write AGENTS.md");
  await window.shows(".file-state", ["Up to date"]);
  const written = readFileSync(join(scene.sandbox.project, "AGENTS.md"), "utf8");
  assert.match(written, /ops \(1/);
  assert.doesNotMatch(written, /Deploys|Roll back/);
});

test("typing goes on through a save, a draft outlives the app, and a version is restored", async (t) => {
  const scene = createScene(t);
  const { window: first, ask } = await openPlaybook(scene, "Library", "content");
  const content = (window) => window.evaluate(() => document.querySelector("[name=content]")?.value);
  await first.click(".empty-state button", "New note");
  await retype(first, "[name=content]", "Plan");
  await first.shortcut("s");
  await first.find(".pick-row", "Notes 1");
  await first.type(" the release");
  assert.equal(await content(first), "Plan the release");
  await first.close();

  const window = await scene.launch();
  await window.goTo("Playbook");
  await window.click(TAB, "Library");
  await eventually(async () => assert.equal(await content(window), "Plan the release"));
  await window.click("button", "Save");
  await window.shows(".toast", ["Saved"]);
  const [{ id }] = (await ask("search_items")).structuredContent.items;
  await ask("update_item", { id, content: "An agent's" });
  await eventually(async () => assert.equal(await content(window), "An agent's"));
  await window.click("[aria-label=Versions]");
  await window.shows(".diff-line:not([data-side=both]) code", ["An agent's", "Plan the release"]);
  await window.click("button", "Restore version 2");
  await eventually(async () => assert.equal(await content(window), "Plan the release"));
});

test("filters pick by tag groups, and agents get them in the order set by key or by dragging", async (t) => {
  const { window, ask } = await openPlaybook(createScene(t), "Library", "content");
  for (const tags of [["a", "b"], ["a"], ["c"]]) await ask("create_note", { title: tags.join("+"), tags });
  for (const [name, first, second] of [
    ["One", "a,b", "c"],
    ["Two", "a"],
    ["Three", "c"],
  ]) {
    await window.click('[aria-label="New filter"]');
    await window.find(".library-detail input:focus");
    await window.type(name, Key.TAB, first);
    if (second) {
      await window.click("button", "Add a group");
      await retype(window, '[aria-label="Group 2"]', second);
    }
    await window.shortcut("s");
    await window.find(`${FILTERS}[aria-current=true]`, name);
  }
  await window.click(FILTERS, "One");
  await window.shows(ITEMS, ["c", "a+b"]);

  const ordered = async (names) => {
    await window.shows(FILTERS, names);
    const told = async () => (await ask("get_context")).structuredContent.filters.map(({ name }) => name);
    await eventually(async () => assert.deepEqual(await told(), names));
  };
  await window.driver.actions().keyDown(Key.SHIFT).sendKeys(Key.ARROW_DOWN).keyUp(Key.SHIFT).perform();
  await ordered(["Two", "One", "Three"]);
  const [from, to] = [await window.find(FILTERS, "Three"), await window.find(FILTERS, "Two")];
  await window.driver.actions().move({ origin: from }).press().move({ origin: to }).release().perform();
  await ordered(["Three", "Two", "One"]);
});

test("a prompt is previewed as it is typed, and then served", async (t) => {
  const { window, agent } = await openPlaybook(createScene(t), "Library", "prompts");
  await window.find(".library");
  await window.type("p");
  await window.find("[name=name]:focus");
  await window.type("greet", Key.TAB, Key.TAB, Key.TAB, Key.TAB, "Hello {{ who");
  await window.find(".field-fault", "Line 1");
  await window.type(" | upper }}");
  await window.click("button", "Declare who");
  await retype(window, "[name=tried]", "world");
  await window.shows(".prompt-preview", ["Hello WORLD"]);
  await window.shortcut("s");
  await window.find(".pick-row", "Prompts 1");
  const { messages } = await agent.getPrompt({ name: "greet", arguments: { who: "you" } });
  assert.equal(messages[0].content.text, "Hello YOU");
});

test("the tools playbook links to its calls, and a file gets a lesson's values once it is accepted", async (t) => {
  const scene = createScene(t);
  const store = { command: process.execPath, args: [join(import.meta.dirname, "../serve/store-server.mjs")] };
  for (let session = 0; session < 4; session++) {
    const { client, call } = await scene.serve("shop", store);
    for (const mode of ["air", "ground"]) await call("ship", { mode });
    await client.close();
  }
  const file = join(scene.sandbox.project, "AGENTS.md");
  writeFileSync(file, "# Ours\r\n\r\nKeep this.\r\n");
  const { window, ask } = await openPlaybook(scene, "Tools", "traces");
  await window.find(".lesson", /^shop ship Proposed .*"(air|ground)"/);
  await window.type("m");
  await showsAnswer(window, await ask("get_context"));

  await window.shortcut(Key.ENTER);
  await window.click("button", "Write AGENTS.md");
  await window.shows(".file-state", ["Up to date"]);
  assert.match(readFileSync(file, "utf8"), /^# Ours\r\n\r\nKeep this\.\r\n./s);
  assert.doesNotMatch(readFileSync(file, "utf8"), /"(air|ground)"/);

  await window.type("l");
  await window.click(".lesson button", "Accept");
  await window.find(".lesson-state", "Accepted");
  await window.click("button", "Write to AGENTS.md");
  await window.find(".diff-line[data-side=added]", /"(air|ground)"/);
  await window.type(Key.ESCAPE, "m");

  await window.click(".playbook-line .button", "4 calls");
  await window.onScreen("Traffic");
  await window.find(COUNT, "4 of");
});
