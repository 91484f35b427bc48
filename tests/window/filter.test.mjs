import { test } from "node:test";
import { ARGUMENTS, COUNT, createScene, filterBy, TOOLS } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const SUGGESTIONS = ".filter-suggestions code";

test("the filter", async (t) => {
  const { serve, launch } = createScene(t);
  const [github, postgres] = [await serve("github"), await serve("postgres")];
  await github.call("say", { words: "hello" });
  await github.call("fail", { reason: "Error: timeout in query" });
  await postgres.call("fail", { reason: "deadlock" });
  await postgres.call("lines", { count: 1000 });
  const window = await launch();
  await window.shows(COUNT, ["6 calls"]);

  await t.test("completes keys and recorded values into chips", async () => {
    await window.type("/", "ser");
    await window.shows(SUGGESTIONS, ["server:"]);
    await window.type(Key.TAB);
    await window.shows(SUGGESTIONS, ['server:"github"', 'server:"postgres"']);
    await window.type(Key.ARROW_DOWN, Key.ARROW_DOWN, Key.ENTER);
    await window.shows(".chip", ['server:"postgres"']);
    await window.shows(COUNT, ["3 of 6 calls"]);
    await window.type("status:error", Key.ENTER);
    await window.shows(".chip", ['server:"postgres"', "status:error"]);
    await window.shows(ARGUMENTS, ["deadlock"]);
    await window.find(".call-table:focus");
  });

  await t.test("takes an error's message for text", async () => {
    await filterBy(window, "Error: timeout");
    await window.shows(ARGUMENTS, ["Error: timeout in query"]);
  });

  await t.test("finds the end of a long result, and offers to look inside words", async () => {
    await filterBy(window, '"the last line"');
    await window.shows(TOOLS, ["lines"]);
    await filterBy(window, '"ast lin"');
    await window.click("button", "Search inside words");
    await window.shows(".chip", ['body:"ast lin"']);
    await window.shows(TOOLS, ["lines"]);
  });

  await t.test("points at a bad term, which does not become a chip", async () => {
    await window.gone(".chip", () => window.type("x"));
    await window.type("/", "héllo sever:github", Key.ENTER);
    await window.find(".filter-fault mark", /^sever:github$/);
    await window.find(".filter-fault", /Did you mean server\?/);
    await window.lacks(".chip");
    await window.lacks('.call-list [role="alert"]');
  });
});
