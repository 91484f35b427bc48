import { test } from "node:test";
import { ARGUMENTS, COUNT, createScene, filterBy, TOOLS } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const SUGGESTIONS = ".filter-suggestions code";

async function openTraffic(t) {
  const { serve, launch } = createScene(t);
  const [github, postgres] = [await serve("github"), await serve("postgres")];
  await github.call("say", { words: "hello" });
  await github.call("fail", { reason: "rate limit exceeded" });
  await postgres.call("fail", { reason: "deadlock" });
  await postgres.call("lines", { count: 1000 });
  const window = await launch();
  await window.shows(COUNT, ["6 calls"]);
  return window;
}

test("keys and recorded values complete into chips, and a chip can be removed or edited", async (t) => {
  const window = await openTraffic(t);
  await window.type("/", "ser");
  await window.shows(SUGGESTIONS, ["server:"]);
  await window.type(Key.TAB);
  await window.shows(
    SUGGESTIONS,
    ["github", "postgres"].map((name) => `server:"${name}"`),
  );
  await window.type(Key.ARROW_DOWN, Key.ARROW_DOWN, Key.ENTER);
  await window.shows(".chip", ['server:"postgres"']);
  await window.shows(COUNT, ["3 of 6 calls"]);

  await window.type("status:error ");
  await window.shows(".chip", ['server:"postgres"', "status:error"]);
  await window.shows(ARGUMENTS, ['reason: "deadlock"']);

  await window.click(`[aria-label='Remove server:"postgres"']`);
  await window.shows(COUNT, ["2 of 6 calls"]);
  await window.type("/", Key.BACK_SPACE, Key.BACK_SPACE.repeat("error".length), "ok", Key.ENTER);
  await window.shows(".chip", ["status:ok"]);
  await window.shows(COUNT, ["4 of 6 calls"]);
});

test("free text narrows the table while it is typed", async (t) => {
  const window = await openTraffic(t);
  await window.type("/", '"rate limit"');
  await window.shows(ARGUMENTS, ['reason: "rate limit exceeded"']);
});

test("a word that grows into a key stops being searched for", async (t) => {
  const window = await openTraffic(t);
  await window.type("/", "toox");
  await window.shows(COUNT, ["0 of 6 calls"]);
  await window.type(Key.BACK_SPACE, "l:");
  await window.find(SUGGESTIONS, 'tool:"fail"');
  await window.shows(COUNT, ["6 calls"]);
});

test("a bad term is pointed at, and does not become a chip", async (t) => {
  const window = await openTraffic(t);
  await window.type("/", "héllo sever:github", Key.ENTER);
  await window.find(".filter-fault mark", /^sever(:github)?$/);
  await window.find(".filter-fault", /Did you mean server\?/);
  await window.lacks(".chip");
  await window.lacks('.call-list [role="alert"]');
});

test("a search finds the end of a long result, and offers to look inside words if it finds nothing", async (t) => {
  const window = await openTraffic(t);
  await filterBy(window, '"the last line"');
  await window.shows(TOOLS, ["lines"]);
  await filterBy(window, '"ast lin"');
  await window.click("button", "Search inside words");
  await window.shows(".chip", ['body:"ast lin"']);
  await window.shows(TOOLS, ["lines"]);
});

test("no key is lost while the store is slow to read the filter", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("shop");
  await call("say", { words: "the last word" });
  const window = await launch();
  await filterBy(window, "status:error");

  const release = await window.holdReplies("parse_filter");
  await window.gone(".chip", () => window.type("x"));
  await window.type("/", "server:shop last", Key.ENTER);
  await release();
  await window.shows(".chip", ["server:shop", "last"]);
  await window.find(".call-table:focus");
  await window.shows(TOOLS, ["say"]);
});
