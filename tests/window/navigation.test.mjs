import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "./harness/eventually.mjs";
import { createScene, filterBy, SELECTED, TOOLS } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const paneWidth = (window) => window.evaluate(() => document.querySelector(".pane").offsetWidth);
const pageWidth = (window) => window.evaluate(() => innerWidth);

test("Back, Forward and a restart bring back the screen, filter, selection and layout", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const { call } = await serve("shop");
  await call("say", { words: "quokka" });
  await call("fail", { reason: "no stock" });
  const first = await launch();
  await filterBy(first, "tool:say");
  await first.shows(TOOLS, ["say"]);
  await first.type("j");
  await first.find(".pane-title h2", "say");
  await first.evaluate(() => document.querySelector('[aria-label="Resize the call"]').focus());
  const narrow = await paneWidth(first);
  await first.type(Key.ARROW_LEFT);
  await eventually(async () => assert.ok((await paneWidth(first)) > narrow));
  const widened = await paneWidth(first);

  await first.goTo("Agents");
  const env = { ...sandbox.env, DISPLAY: first.desktop.display };
  execFileSync("xdotool", ["mousemove", "600", "400", "click", "8"], { env });
  await first.find(SELECTED, /say/);
  await first.driver.actions().keyDown(Key.ALT).sendKeys(Key.ARROW_RIGHT).keyUp(Key.ALT).perform();
  await first.onScreen("Agents");
  await first.shortcut("=");
  await eventually(async () => assert.equal(await pageWidth(first), Math.floor(1360 / 1.1)));
  await eventually(() => assert.match(readFileSync(join(sandbox.data, "view.json"), "utf8"), /"zoom":110/));
  await first.close();

  const second = await launch([]);
  await second.onScreen("Agents");
  await second.shows(".project-path", ["~/shop"]);
  assert.equal(await pageWidth(second), Math.floor(1360 / 1.1));
  await second.shortcut("0");
  await eventually(async () => assert.equal(await pageWidth(second), 1360));
  await second.goTo("Traffic");
  await second.shows(TOOLS, ["say"]);
  await second.find(".pane-title h2", "say");
  assert.ok(Math.abs((await paneWidth(second)) - widened) <= 1);
});

test("the open app follows an import and a deletion on the command line, and lists the capture's project", async (t) => {
  const [own, theirs] = [createScene(t), createScene(t)];
  await (await theirs.serve("warehouse")).call("order");
  const capture = join(own.sandbox.home, "theirs.jsonl");
  const exported = theirs.sandbox.scry("export", "--format", "jsonl");
  writeFileSync(capture, exported.replaceAll(theirs.sandbox.project, "/srv/team/depot"));
  const window = await own.launch();
  own.sandbox.scry("import", "capture", capture);

  await window.click(".project-switcher");
  await window.click('[role="menuitemradio"]', "depot /srv/team/depot");
  await window.goTo("Traffic");
  await window.find(TOOLS, "order");
  await window.gone(TOOLS, () => own.sandbox.scry("delete", "--all", "--yes"));
});

test("an error in the page is shown and logged, and one outside any screen leaves a way on", async (t) => {
  const { sandbox, launch } = createScene(t);
  const log = () => readFileSync(join(sandbox.data, "scry.log"), "utf8");
  const window = await launch();
  await window.evaluate(() => {
    window.dispatchEvent(new ErrorEvent("error", { error: new TypeError('no such "quokka" here') }));
  });
  await window.find(".toast", /no such "quokka" here/);
  await eventually(() => assert.match(log(), /the page failed: .*TypeError: no such \[…\] here/));

  // The footer sorts its keys with this, outside any screen.
  await window.evaluate(() => {
    Array.prototype.sort = new Proxy(Array.prototype.sort, {
      apply(sort, list, args) {
        if (list[0]?.hint) throw new RangeError("no order");
        return Reflect.apply(sort, list, args);
      },
    });
  });
  await window.shortcut("2");
  await window.find('[role="alert"]', /An error has stopped the app.*RangeError/);
  await eventually(() => assert.match(log(), /the page failed: .*RangeError/));
  assert.notDeepEqual(await window.takeErrors(), []);
  await window.type(Key.ENTER);
  await window.find("main[data-screen]");
});
