import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scriptedServer } from "./harness/clients.mjs";
import { eventually } from "./harness/eventually.mjs";

import { COUNT, createScene, filterBy, openSettings, runCommand, TOOLS } from "./harness/scene.mjs";
import { recordedRun, Speaker, writeTranscript } from "./harness/transcripts.mjs";

import { Key } from "./harness/window.mjs";

const AGENTS = ".call-row .cell-agent";
const LANES = ".lane-name strong";
const LANE = '.lane[aria-current="true"] strong';
const MADE_BY = '[aria-label="Made by"]';
const DAY = 86_400_000;

const grouped = (count) => count.toLocaleString("en-US");
const attributes = (window, selector, name) =>
  window.evaluate(
    (selector, name) => [...document.querySelectorAll(selector)].map((element) => element.getAttribute(name)),
    selector,
    name,
  );
const tokensOf = ({ cache_read_input_tokens: read, cache_creation_input_tokens: written, ...figures }) =>
  `${grouped(figures.input_tokens + read + written)} in, of which ${grouped(read)} read from the cache ` +
  `and ${grouped(written)} written to it; ${grouped(figures.output_tokens)} out`;
const thinkingOf = ({ thinking_blocks: blocks, thinking_tokens: tokens, thinking_chars: chars }) =>
  blocks === 0 ? "none$" : `${blocks} blocks?, (\\d+ hidden, )?${tokens} tokens, ${chars} characters shown`;

test("a recorded run, imported with one button", async (t) => {
  const { sandbox, launch } = createScene(t);
  const run = recordedRun(sandbox, "foreground");
  const { calls, agents, totals } = run.expected;
  await run.replayWire();
  run.writeTranscripts();
  const window = await launch();

  await t.test("is not read before the button, which says what it will read", async () => {
    await window.goTo("Agents");
    await window.find(".empty-state", /will read the history of Claude Code in ~\/\.claude, past/);
    assert.deepEqual(JSON.parse(sandbox.scry("turns", "--json")), []);
    await window.click("button", "Import history");
    await window.find(".turn-row", /Check the shop\. .* 4 agents · 7 calls 1$/);
  });

  await t.test("has each agent under its parent, with its own calls, tokens and thinking", async () => {
    const tree = ["main", "researcher", "checker", "reviewer"];
    const depthOf = (name) => (agents[name].parent ? 1 + depthOf(agents[name].parent) : 0);
    await window.shows(LANES, tree);
    assert.deepEqual((await attributes(window, ".lane-name", "data-depth")).map(Number), tree.map(depthOf));
    for (const name of tree) {
      const { parent, mcp_tool_calls: count } = agents[name];
      await window.shows(LANE, [name]);
      const started = parent ? `started by ${parent} ` : "ran ";
      await window.find(
        ".agent-panel header",
        new RegExp(`^${name} ${started}.* ${count} of ${count} MCP calls? matched`),
      );
      await window.find(
        '[data-kind="cost"]',
        new RegExp(`${tokensOf(agents[name])} Thinking: ${thinkingOf(agents[name])}`),
      );
      const own = Object.values(calls).filter((call) => call.agent === name);
      await window.shows(
        "button.agent-call > :nth-child(2)",
        own.map((call) => call.server ?? "built-in"),
      );
      await window.shows(
        "button.agent-call > :nth-child(3)",
        own.map((call) => call.tool),
      );
      await window.type(Key.ARROW_DOWN);
    }
    await window.find('[data-kind="thinking"]', /Hidden by the model$/);
    const [tokens, , thinking] = await attributes(window, ".waterfall-total [data-tooltip]", "data-tooltip");
    assert.equal(tokens, tokensOf(totals));
    assert.match(thinking, new RegExp(`^${thinkingOf(totals)}`));
  });

  await t.test("names the agent of every call in Traffic", async () => {
    await window.type("t");
    await window.shows(COUNT, ["7 of 14 calls"]);
    const found = {};
    for (let row = 0; row < totals.mcp_tool_calls; row++) {
      await window.type("j");
      await eventually(async () => {
        const [, agent, id] = /(\w+) Turn .* Tool use (\w+)/.exec((await window.texts(MADE_BY))[0]);
        assert.ok(!(id in found));
        found[id] = agent;
      });
    }
    const made = Object.entries(calls).filter(([, call]) => call.server);
    assert.deepEqual(found, Object.fromEntries(made.map(([id, call]) => [id, call.agent])));
  });

  await t.test("leads from a waterfall's mark to its call, and back with A", async () => {
    await window.goTo("Agents");
    await window.click('.lane-mark[aria-label^="everything get-sum"]');
    await window.shows(TOOLS, ["get-sum"]);
    await window.find(MADE_BY, /Agent main researcher checker Turn .*Check the shop\. .* Its tool-use id/);
    await window.type("a");
    await window.shows(LANE, ["checker"]);
    await window.find('.agent-call[aria-current="true"]', /get-sum/);
    await window.click(".lane-error");
    await window.shows(TOOLS, ["get-resource-reference"]);
  });

  await t.test("leads from the heat-map, a cause and an agent's bar to exactly their calls", async () => {
    await window.goTo("Overview");
    await window.click('.heat-cell[aria-label^="reviewer to everything: 3 calls"]');
    await window.shows(TOOLS, ["get-resource-reference", "echo", "trigger-long-running-operation"]);
    await window.goTo("Overview");
    await window.click(".causes button", "Invalid resourceId");
    await window.shows(TOOLS, ["get-resource-reference"]);
    await window.goTo("Overview");
    await window.find(".group-by");
    await window.type("g");
    await window.find(".legend button", "claude-code › unknown");
    await window.click('.chart-segment[aria-label^="checker: 1 call"]');
    await window.shows(TOOLS, ["get-sum"]);
  });

  await t.test("is forgotten only after a confirmation, and its recorded calls stay", async () => {
    await openSettings(window, "History");
    await window.click("button", "Forget…");
    await window.click("button", "Cancel");
    await window.find(".import-counts", "Imported 1 session, 1 turn and 7 MCP calls");
    await window.click("button", "Forget…");
    await window.gone(".import-counts", () => window.click("button", "Erase from Scry"));
    await window.goTo("Agents");
    await window.find("button", "Import history");
    await window.goTo("Traffic");
    await filterBy(window, "method:tools/call");
    await window.shows(AGENTS, Array(7).fill("claude-code › unknown"));
  });
});

test("the table names the agents by itself when the transcripts arrive last", async (t) => {
  const { sandbox, launch } = createScene(t);
  const run = recordedRun(sandbox, "background");
  await run.replayWire();
  writeTranscript(sandbox, "shop/empty.jsonl", "");
  const window = await launch();

  await runCommand(window, "import history");
  await window.find("button:focus", "Import all that is found");
  await window.type(Key.ENTER);
  await window.find(".import-setting", /Following ~\/\.claude\/projects/);

  await window.goTo("Traffic");
  await filterBy(window, "method:tools/call");
  await window.shows(AGENTS, Array(7).fill("claude-code › unknown"));
  run.writeTranscripts();
  const made = Object.values(run.expected.calls).filter((call) => call.server);
  await eventually(async () =>
    assert.deepEqual((await window.texts(AGENTS)).sort(), made.map((call) => call.agent).sort()),
  );

  await window.goTo("Agents");
  await window.shows(".turn-row .turn-tag", ["not typed", "not typed"]);
  await window.type("/", "shop agent:checker", Key.ENTER);
  await window.shows(".match-count", ["1 of 3 turns"]);
  await window.shows(LANES, ["main", "researcher", "checker", "reviewer"]);

  writeTranscript(sandbox, "shop/other.jsonl", "no JSON\n".repeat(5));
  await window.find(".banner", /does not understand the format of .*other\.jsonl/);
  await window.goTo("Overview");
  await window.click(".attention button", "Open Settings");
  await window.gone(".import-setting .banner", () => window.click("button", "Turn off"));
  await window.find(".import-counts", "Imported 1 session, 3 turns");
});

test("a new user goes from Setup to charts of older history, and the wire then replaces an open call", async (t) => {
  const { sandbox, launch } = createScene(t);
  const run = recordedRun(sandbox, "foreground");
  run.writeTranscripts(10 * DAY);
  const window = await launch();
  await window.onScreen("Setup");
  await window.click(".import-row button", "Import");
  await window.find(".headline", /^7 calls 1 error 14\.3% of tool calls failed ≤ /);
  await window.shows(".range-menu", ["Last 30 days"]);
  await window.find(".overview-note", /can include a wait for permission/);

  await window.click('.heat-cell[aria-label^="checker"]');
  await window.find('.call-row [aria-label="From a transcript"]');
  await window.click(".call-row", /get-sum .* ≤ /);
  await window.find(MADE_BY, /From a transcript, and not recorded/);
  await run.replayWire();
  await window.find(MADE_BY, /checker .* Its tool-use id is in the transcript Method/);
  await window.find('.call-row[aria-selected="true"]', /get-sum [^≤]*$/);
  await window.shows(COUNT, ["1 of 14 calls"]);
});

test("a turn from an editor is titled by its question, and its unrecorded call can be replayed", async (t) => {
  const { sandbox, launch } = createScene(t);
  writeFileSync(join(sandbox.project, ".mcp.json"), JSON.stringify({ mcpServers: { shop: scriptedServer } }));
  const prompt = "<ide_opened_file>The user opened cart.ts</ide_opened_file>\nWhy is the total wrong?";
  new Speaker(sandbox, "ide", prompt, Date.now() - 3000)
    .use("mcp__shop__say", { words: "hello" })
    .say("Tax.")
    .save();
  sandbox.scry("import", "claude-code");
  const window = await launch();
  await window.goTo("Agents");
  await window.find(".turn-row", /^Why is the total wrong\? .* 1 call$/);
  await window.click("button.agent-call", /shop say/);
  await window.find(".pane-title h2", "say");
  await window.type("r");
  await window.find(".json-editor .cm-content", '{ "words": "hello" }');
  await window.shortcut(Key.ENTER);
  await window.click("button", "Send anyway");
  await window.shows('[aria-label="Result of the replay"] .cm-content', ["hello"]);
});

test("a turn of 2,000 calls by 50 agents can be walked and zoomed", async (t) => {
  const { sandbox, launch } = createScene(t);
  const work = (agent) => {
    for (let page = 0; page < 40; page++) agent.use("mcp__docs__read", { page }, { after: 10, ms: 5 });
  };
  const main = new Speaker(sandbox, "big", "Read <b>everything</b>", Date.now() - 600_000);
  main
    .delegate(...Array.from({ length: 50 }, (_, n) => [`reader${n}`, "Read a part", work]))
    .say("Read.")
    .save();
  sandbox.scry("import", "claude-code");
  new Speaker(sandbox, "old", "Look", Date.now() - 1_200_000).use("mcp__docs__read", {}).save();
  sandbox.scry("index");
  const window = await launch();
  await window.onScreen("Overview");
  // The call imported last is the oldest, and opening a call must not hold it back as new.
  await window.goTo("Traffic");
  await window.click(".call-row[aria-rowindex]");
  await window.find(MADE_BY);
  await window.find('.call-table[aria-rowcount="2002"]');
  await window.lacks(".call-arrivals");
  await window.goTo("Agents");
  await window.find(".turn-head", /^Read <b>everything<\/b> .* 51 agents 2,000 MCP calls/);

  await window.type(...Array(50).fill(Key.ARROW_DOWN), Key.ARROW_LEFT);
  await window.shows(LANE, ["reader49"]);
  await window.find('.agent-call[aria-current="true"]', /page: 39/);
  const selectedMark = async () =>
    (await attributes(window, '.lane-mark[aria-current="true"]', "aria-label"))[0];
  assert.match(await selectedMark(), /^\d+ MCP calls/);
  await window.type("+", "+", "+", "+", "+");
  await eventually(async () => assert.match(await selectedMark(), /^docs read at/));

  await window.type("0");
  const merged = await window.find('.lane[aria-current="true"] .lane-mark[aria-label*="MCP calls"]');
  const count = Number.parseInt(await merged.getAttribute("aria-label"), 10);
  await merged.click();
  await window.shows(COUNT, [`${count} of 2,001 calls`]);
});

test("a chart's days are local days, also the one that daylight saving shortens", async (t) => {
  const { sandbox, launch } = createScene(t);
  sandbox.env.TZ = "Europe/Berlin";
  const times = ["03-29T23:30+01:00", "03-30T00:30+01:00", "03-30T23:30+02:00", "03-31T00:30+02:00"];
  for (const [n, time] of times.entries()) {
    new Speaker(sandbox, `night${n}`, "Look", Date.parse(`2025-${time}`))
      .use("mcp__docs__read", { n })
      .save();
  }
  sandbox.scry("import", "claude-code");
  const window = await launch();
  await window.goTo("Traffic");
  await filterBy(window, "since:2025-03-01 until:2025-04-30");
  await eventually(async () =>
    assert.deepEqual(await attributes(window, ".chart-whole", "aria-label"), [
      "1 call, Mar 29, 2025",
      "2 calls, Mar 30, 2025",
      "1 call, Mar 31, 2025",
    ]),
  );
  await window.click('.chart-whole[aria-label^="2 calls"]');
  await window.shows(".call-row .cell-time", ["Mar 30 23:30:01", "Mar 30 00:30:01"]);
});
