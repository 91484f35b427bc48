import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { furnish, isAlive, modernServer, shopServer } from "../workbench/shop.mjs";
import { referenceServer } from "./harness/clients.mjs";
import { startDesktop } from "./harness/desktop.mjs";
import { eventually } from "./harness/eventually.mjs";
import { createScene, runCommand, TOOLS } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const RESULT = ".workbench-result .cm-content";
const STATE = ".server-title .server-state";

async function openServers(t, servers) {
  const { sandbox, launch } = createScene(t);
  const project = furnish(sandbox, servers);
  const window = await launch();
  await window.goTo("Servers");
  return { window, ...project };
}

async function fill(window, selector, text) {
  await window.click(selector);
  await window.shortcut("a");
  await window.type(text);
}

async function choose(window, name) {
  await window.click(".item-list .pick-row", name);
  await window.find(".call-form h3", name);
}

async function send(window) {
  await window.click(".call-form .call-send button:first-child");
}

test("a tool is called from its form, then replayed edited, with a diff", async (t) => {
  const { window } = await openServers(t, { everything: referenceServer("everything") });
  await window.find(".server-command", /server-everything/);
  await window.click(".empty-state button", "Start everything");
  await choose(window, "get-sum");
  await fill(window, "textarea[name=a]", "2");
  await send(window);
  await window.shows(".field-fault", ['"b" is a required property']);
  await window.click(".call-views [role=radio]", "JSON");
  await fill(window, ".json-editor .cm-content", '{"a": 2, "');
  await window.shows(".cm-completionLabel", ['"b"']);
  await window.click(".cm-completionLabel");
  await window.type("true");
  await window.shows(".cm-lintRange-error", ["true"]);
  await window.type(Key.BACK_SPACE.repeat(4), "3");
  await window.shortcut(Key.ENTER);
  await window.shows(RESULT, ["The sum of 2 and 3 is 5."]);
  await window.click(".call-views [role=radio]", "Form");
  assert.equal(await (await window.find("textarea[name=a]")).getAttribute("value"), "2");

  await window.goTo("Traffic");
  await window.click(".call-row", /get-sum/);
  await window.click(".call-buttons button", "Replay");
  await fill(window, ".json-editor .cm-content", '{"a": 2, "b": 40}');
  await window.shortcut(Key.ENTER);
  const changes = [
    "b − 3 + 40",
    'content[0].text − "The sum of 2 and 3 is 5." + "The sum of 2 and 40 is 42."',
  ];
  await window.shows(".difference", changes);

  await window.click(".pane [aria-label=Close]");
  await window.click(".call-row", /get-sum a: 2, b: 40/);
  await window.click(".call-buttons button", "Diff");
  await window.shows("[aria-label=Diff] .difference", changes);

  await window.click("[aria-label=Diff] button", "Use as baseline");
  await window.click(".call-row", /logging\/setLevel/);
  await window.shows("[aria-label=Diff] [aria-label=Arguments] .difference", [
    "a − 2",
    "b − 40",
    'level + "debug"',
  ]);

  await window.gone(TOOLS, () => window.click(".own-calls label"));
});

test("elicitation and sampling are answered by hand in both protocol versions, and its other lists are read", async (t) => {
  const { window } = await openServers(t, {
    deployer: modernServer,
    everything: referenceServer("everything"),
  });
  await window.click(".server-controls button", "Start");
  await send(window);
  await window.click(".question [role=radio]", "true");
  await window.click(".question button", "Accept");
  await window.shows(RESULT, ["deployed"]);

  await window.click(".server-list .pick-row", "everything");
  await window.click(".server-controls button", "Start");
  await choose(window, "trigger-sampling-request");
  await fill(window, "textarea[name=prompt]", "Name a tea");
  await send(window);
  await window.find(".question", /Name a tea/);
  await fill(window, "textarea[name=reply]", "Oolong");
  await window.click(".question button", "Send the response");
  await window.find(RESULT, /Oolong/);
  await choose(window, "trigger-elicitation-request");
  await send(window);
  await fill(window, ".question textarea[name=name]", "Ada");
  await window.click(".question button", "Accept");
  await window.find(RESULT, /Name: Ada/);
  await window.shows(".server-list [data-state=running]", ["", ""]);

  await runCommand(window, "Browse templates");
  await fill(window, "textarea[name=resourceId]", "7");
  await send(window);
  await window.find(RESULT, /^Resource 7:/);
  await runCommand(window, "Browse prompts");
  await choose(window, "args-prompt");
  await fill(window, "textarea[name=city]", "Oslo");
  await send(window);
  await window.find(RESULT, /Oslo/);
});

test("one key, or an edit to its code, restarts a server, repeats the call and shows the diff", async (t) => {
  const { window, write, configure, logged } = await openServers(t, { shop: shopServer() });
  await window.find(".server-command");
  assert.deepEqual(logged("starts"), []);
  await window.type("s");
  await window.click(".item-list button", "Load the next page");
  await choose(window, "wait");
  await send(window);
  await window.find(".workbench-result", /1 of 4.*waiting for stock/);
  await window.click(".call-send button", "Cancel");
  await window.shows(".workbench-result .call-status", ["cancelled"]);

  await choose(window, "price");
  await fill(window, "textarea[name=item]", "tea");
  await send(window);
  await window.find(RESULT, /"price": 3/);
  write("prices.js", "tea = 4");
  await window.shortcut("r");
  await window.shows(".difference", ["content[0].text.price − 3 + 4"]);

  await window.click(".server-controls label", "Watch files");
  await window.find(".server-controls [role=checkbox][aria-checked=true]");
  write("prices.js", "tea = 5");
  await window.shows(".difference", ["content[0].text.price − 4 + 5"]);

  // A command that has not been shown is not started, whatever asks for the restart.
  configure({ shop: { ...shopServer(), args: [...shopServer().args, "unseen"] } });
  await window.shortcut("r");
  await window.find(".banner", /has changed since it was shown/);
  await window.find(".server-command", /unseen$/);
  assert.deepEqual(
    logged("starts").flatMap(({ args }) => args),
    [],
  );
  await window.click(".server-controls button", "Stop");
  await eventually(() =>
    assert.deepEqual(
      logged("starts").filter(({ pid }) => isAlive(pid)),
      [],
    ),
  );
});

test("a tool that writes is repeated only with consent, once, and as its form shows it", async (t) => {
  const { window, write, logged } = await openServers(t, { shop: shopServer() });
  const orders = () => logged("orders").map(({ item }) => item);
  await window.click(".server-controls button", "Start");
  await choose(window, "order");
  await fill(window, "textarea[name=item]", "tea");
  await send(window);
  await window.shows(RESULT, ["ordered"]);
  await fill(window, "textarea[name=item]", "mug");
  await window.click(".server-controls label", "Watch files");
  await window.find(".server-controls [role=checkbox][aria-checked=true]");
  write("prices.js", "tea = 4");
  await window.find(".call-form .banner", /order is not marked read-only/);
  assert.deepEqual([orders(), logged("starts").length], [["tea"], 2]);
  await window.click(".call-form button", "Send anyway");
  await window.find(".workbench-result .block-head", /no differences/);
  await window.click(".server-controls button", "Restart and repeat");
  await window.find(".call-form .banner", /order is not marked read-only/);
  assert.deepEqual(orders(), ["tea", "mug"]);
});

test("a replay leaves the workbench's call running, and says when the server crashed", async (t) => {
  const { sandbox, launch, serve } = createScene(t);
  const { configure } = furnish(sandbox, { shop: shopServer() });
  await (await serve("shop", shopServer())).call("price", { item: "tea" });
  const window = await launch();
  await window.goTo("Servers");
  await window.click(".server-controls button", "Start");
  await window.click(".item-list button", "Load the next page");
  await choose(window, "wait");
  await send(window);
  await window.find(".workbench-result", /1 of 4/);

  configure({ shop: shopServer("dies-after-call") });
  await window.goTo("Traffic");
  await window.click(".call-row", /price/);
  await window.click(".call-buttons button", "Replay");
  await window.click("[aria-label=Replay] button", "Send");
  await window.find("[aria-label=Replay] .banner", /The replay failed.*exited with code 5/);
  await window.goTo("Servers");
  await window.find(".workbench-result", /1 of 4/);
});

test("a replay asks before it writes, and for what was redacted", async (t) => {
  const { sandbox, launch, serve } = createScene(t);
  const { logged } = furnish(sandbox, { shop: shopServer() });
  await (await serve("shop", shopServer())).call("order", { item: "tea", password: "hunter2" });
  const window = await launch();
  await window.click(".call-row", /order/);
  await window.click(".call-buttons button", "Replay");
  await window.find(".field-fault", /real value in place of each \[REDACTED\]/);
  await fill(window, ".json-editor .cm-content", '{"item": "tea", "password": "hunter3"}');
  await window.shortcut(Key.ENTER);
  await window.find(".pane .banner", /order is not marked read-only/);
  assert.equal(logged("orders").length, 1);
  await window.click(".pane button", "Send anyway");
  await window.find(".pane .block-head", "Against the original no differences");
  assert.equal(logged("orders")[1].password, "hunter3");
  await window.shortcut(Key.ENTER);
  await window.find(".pane .banner", /order is not marked read-only/);
  assert.equal(logged("orders").length, 2);
});

test("a missing command is diagnosed, and a missing variable is asked for", async (t) => {
  const { sandbox, launch } = createScene(t);
  // Only the login shell knows where this command is.
  mkdirSync(join(sandbox.home, "tools"));
  symlinkSync(process.execPath, join(sandbox.home, "tools/shop-node"));
  writeFileSync(join(sandbox.home, ".profile"), 'echo Welcome\nexport PATH="$HOME/tools:$PATH"\n');
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is a config's placeholder.
  const args = [...shopServer().args, "${TILL}"];
  const { logged } = furnish(sandbox, { shop: { command: "shop-node", args } });
  const window = await launch();
  await window.goTo("Servers");
  await window.click(".server-controls button", "Start");
  await window.find(".ask-values input:focus");
  await window.type("opensesame", Key.ENTER);
  await window.shows(STATE, ["running"]);
  assert.deepEqual(logged("starts")[0].args, ["opensesame"]);

  await window.click("[aria-label='Add server']");
  await fill(window, "textarea[name=command]", "no-such-shop --stdio");
  await window.shortcut(Key.ENTER);
  await window.find(".banner", /^Command not found\. The command no-such-shop was not found\. Install it/);
  await window.click(".banner button", "Show the connection");
  await window.find(".connection-list .pick-row", /Command not found/);
});

test("a command on the command line is started, and ends when the app is killed", async (t) => {
  const { sandbox, launch } = createScene(t);
  const { logged } = furnish(sandbox, {});
  const { command, args } = shopServer();
  const window = await launch([sandbox.project, "--", "env", "FAULT=stays", command, ...args]);
  await window.find(".call-form h3", "ledger");
  const [{ pid }] = logged("starts");
  assert.equal(isAlive(pid), true);
  await window.close();
  await eventually(() => assert.equal(isAlive(pid), false));
});

test("scry open starts the window and the server, and closing the window stops the server", async (t) => {
  const { sandbox, own } = createScene(t);
  const { run, json, logged } = furnish(sandbox, {});
  const { display, stop } = await startDesktop(sandbox.env, sandbox.home);
  own({ close: stop });
  const env = { DISPLAY: display, DBUS_SESSION_BUS_ADDRESS: "disabled:", FAULT: "stays" };
  const { command, args } = shopServer();
  assert.equal((await run(["open", "--", command, ...args], env)).code, 0);
  await eventually(async () => assert.equal((await json("calls", "method:tools/list")).length, 1));
  execFileSync("xdotool", ["search", "--name", "^Scry$", "windowclose"], { env: { ...sandbox.env, ...env } });
  await eventually(() => assert.equal(isAlive(logged("starts")[0].pid), false));
  await eventually(async () => assert.equal((await json("connections"))[0].state, "stopped"));
});
