import assert from "node:assert/strict";

import { test } from "node:test";
import { startProvider } from "../model/provider.mjs";
import { connect } from "./harness/clients.mjs";
import { eventually } from "./harness/eventually.mjs";
import { alterLibrary, atTurn, CHIPS, newGame, OPTIONS, PASSAGE, toolCalls } from "./harness/game.mjs";
import { answer, COUNT, createScene, TOOLS } from "./harness/scene.mjs";

const STEP = ".game-steps [aria-current] code";
const MARKUP = '<img src="x" onerror="document.title = 1"><b>bold</b>';

test("play, close the app in mid-turn, resume, reach an ending, and find the calls", async (t) => {
  const { sandbox, launch } = createScene(t);
  let window = await launch();
  await window.goTo("Overview");
  await window.click(".empty-state button", "Play a game");
  await atTurn(window, 1);
  await window.shows(STEP, ["selectAction"]);
  await window.shows(".game-call-tool", ["promptUserActions", "progressStory", "createGame"]);
  await window.driver
    .actions()
    .doubleClick(await window.find(OPTIONS, "Lift a lid"))
    .perform();
  await atTurn(window, 2);
  await window.shows(".tale-hint", ["Nerve 7"]);

  // The turn is cut off after its dice have changed the state, and before its passage is saved.
  alterLibrary(
    sandbox,
    `CREATE TRIGGER cut BEFORE UPDATE ON games WHEN json_extract(NEW.summary, '$.phase') = 'narrated'
                BEGIN SELECT RAISE(ABORT, 'power cut'); END`,
  );
  await window.type("1");
  await window.find('.banner[role="alert"]', /^Could not play that choice: .*power cut/);
  await window.find(".sheet-item", "One old bee");
  await window.find(".sheet", /Location The garden gate/);
  const sheet = await window.texts(".sheet");
  await window.close();
  alterLibrary(sandbox, "DROP TRIGGER cut");
  const updates = toolCalls(sandbox, "tool:updateGame").length;

  window = await launch();
  await window.goTo("Game");
  await atTurn(window, 3);
  assert.deepEqual(await window.texts(".sheet"), sheet);
  assert.equal(toolCalls(sandbox, "tool:updateGame").length, updates);
  const [verdict] = await window.texts(".tale-current .tale-roll strong");
  const hurt = verdict === "Failure" ? ["HP −2"] : [];
  await window.shows(CHIPS, [...hurt, "+ One old bee", "Location: The garden gate"]);

  let turn = 3;
  do await window.type("1");
  while (await atTurn(window, ++turn));
  await window.find(".tale-ending h3", /^(The Keeper|Wild Honey|Ten Past Four|Carried Down)$/);
  await window.type("h");
  await eventually(async () => assert.equal((await window.texts(".tale-chosen")).length, turn - 1));

  const calls = toolCalls(sandbox);
  assert.equal(calls.filter((call) => call.tool === "selectAction").length, turn - 1);
  const roles = new Set(calls.map((call) => `${call.agent} ${call.tool}`));
  assert.deepEqual([...roles].sort(), [
    "narrator createGame",
    "narrator progressStory",
    "narrator promptUserActions",
    "player getGame",
    "player selectAction",
    "referee updateGame",
  ]);
  await window.click(".game-call", /updateGame/);
  await window.onScreen("Traffic");
  await window.find(COUNT, `${calls.length} of`);
  await window.find(".pane-title", "updateGame");
  await window.goTo("Overview");
  await window.find(".legend button", /^game \d+$/);
  await window.find("main", new RegExp(`Who calls what .* player ${turn} ${turn} `));

  await window.goTo("Game");
  await window.click("button", "Play again");
  await atTurn(window, 1);
  await window.find(".game-call-tool", "selectRestart");
  await window.type("s");
  await window.click(".save:last-child > .icon-button");
  await answer(window, "Delete");
  await window.shows(".save-open > :nth-child(2)", ["Turn 1 · The bee garden"]);
});

test("an outside agent narrates through the official SDK while the player chooses", async (t) => {
  const { sandbox, own, launch } = createScene(t);
  const window = await launch();
  await newGame(window, "External agent");
  const entry = JSON.parse(await (await window.find(".lobby-copy pre", /mcpServers/)).getText()).mcpServers
    .game;
  const agent = own(await connect(sandbox, entry));
  const call = async (name, args) => (await agent.callTool({ name, arguments: args })).structuredContent;

  const initialStateInJson = {
    title: MARKUP,
    player: { health: { current: 70, max: 90 } },
    items: { gold: 3 },
    odd: [[1], null],
  };
  const { gameId } = await call("createGame", { initialStateInJson });
  await window.shows(".game-bar h2", [MARKUP]);
  await window.find(".tale-status", "Waiting for your agent");
  await call("progressStory", { gameId, progress: MARKUP });
  await window.shows(PASSAGE, [MARKUP]);
  await window.shows(STEP, ["promptUserActions"]);
  await call("promptUserActions", { gameId, options: ["Jump", MARKUP] });
  const waiting = call("waitForAction", { gameId });
  await window.shows(OPTIONS, ["Jump", MARKUP]);
  await window.type("2");
  assert.equal((await waiting).game.lastChoice.selectedOption, MARKUP);

  await call("updateGame", {
    gameId,
    fieldSelector: "player.health.current",
    value: 0,
    isGameOver: true,
    gameOverReason: "Fell",
  });
  await window.shows(".tale-ending h3", ["Fell"]);
  await window.shows(".sheet-row", ["Health −70 0 / 90", "Odd 1, none"]);
  await window.find(".game-call", /test-client › unknown game updateGame/);
  assert.deepEqual(await window.texts("main :is(img, b)"), []);

  await window.click("button", "Play again");
  await window.shows(".game-turn", ["Turn 1"]);
  await window.type("t");
  await window.shows(TOOLS, ["selectRestart"]);
});

test("a model narrates, streams, is stopped, fails clearly, and carries on", async (t) => {
  const { sandbox, own, launch } = createScene(t);
  const script = [];
  const provider = own(
    await startProvider("openai", ({ prompts }) => {
      const [, gameId] = /gameId "([^"]+)"/.exec(prompts[0]);
      const { calls = [], ...reply } = script.shift();
      return { ...reply, calls: calls.map(([tool, args]) => [tool, { gameId, ...args }]) };
    }),
  );
  const tell = (progress) => ({
    calls: [
      ["progressStory", { progress }],
      ["promptUserActions", { options: ["Climb", "Wait"] }],
    ],
  });
  const window = await launch();
  await newGame(window, "Model");
  await window.find(".lobby .model-form");
  await window.find(".lobby button:disabled", "Start");

  provider.configure(sandbox);
  // The lobby reads the settings as it opens, unless a read from before they were written is still under way.
  await eventually(async () => {
    await newGame(window, "Built-in");
    await newGame(window, "Model");
    assert.match((await window.texts(".lobby-row")).join(), /The story is sent to/);
  });
  script.push({ text: "Once upon a time." }, tell("A second staircase."));
  await (await window.find(".lobby-words")).sendKeys("Ines");
  await window.click(".lobby button", "Start");
  await atTurn(window, 1);
  await window.shows(PASSAGE, ["A second staircase."]);
  assert.deepEqual(provider.requests[0].tools.toSorted(), [
    "getGame",
    "progressStory",
    "promptUserActions",
    "updateGame",
  ]);

  script.push(
    { calls: [["updateGame", { fieldSelector: "characters[0].hp", value: 16 }]] },
    { text: "Let me think.", hold: new Promise(() => {}) },
    { status: 401, message: "Incorrect key" },
    tell("The stair gives way."),
  );
  await window.click(OPTIONS, "Climb");
  await window.shows(".tale-draft", ["Let me think."]);
  await window.click(".tale-status button", "Stop");
  await eventually(() => assert.ok(provider.requests.at(-1).closed));
  await window.click(".tale-status button", "Continue");
  await window.find('.banner[role="alert"]', /needs a key/);
  await window.click(".tale-status button", "Try again");
  await atTurn(window, 2);
  await window.shows(CHIPS, ["HP −4"]);
  assert.match(
    provider.requests.at(-1).prompts[0],
    /The player chose: Climb.*do not apply again: Ines's HP: decreased by 4/s,
  );
  assert.equal(toolCalls(sandbox, "agent:model-narrator").length, 5);

  await window.goTo("Agents");
  await window.find(".turn-row", /Narrate turn 2/);
});
