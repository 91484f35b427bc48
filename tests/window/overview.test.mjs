import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { furnish } from "../workbench/shop.mjs";
import { referenceServer, relayed, scriptedServer } from "./harness/clients.mjs";
import { COUNT, createScene, runCommand, TOOLS } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const NOTICES = ".attention li";

async function openOverview(t) {
  const { serve, launch } = createScene(t);
  const [github, other] = [await serve("github"), await serve('my "db"')];
  for (const words of ["a", "b", "c"]) await github.call("say", { words });
  await github.call("fail", { reason: "rate limit" });
  await other.call("say", { words: "d" });
  const window = await launch();
  await window.goTo("Overview");
  await window.find(".headline", "7 calls 1 error");
  return window;
}

function startMissingServer(sandbox) {
  const { command, args } = relayed("typo", { command: "no-such-server", args: [] });
  assert.equal(spawnSync(command, args, { cwd: sandbox.project, env: sandbox.env }).status, 127);
}

test("a click on a bar's segment opens exactly the calls that it counts", async (t) => {
  const window = await openOverview(t);
  for (const server of ["github", 'my "db"']) {
    await window.goTo("Overview");
    const segment = await window.find(`.chart-segment[aria-label^='${server}:']`);
    const [, calls] = /: (\d+) call/.exec(await segment.getAttribute("aria-label"));
    await segment.click();
    await window.shows(COUNT, [`${calls} of 7 calls`]);
    await window.shows(".call-row .cell-server", Array(Number(calls)).fill(server));
  }
});

test("a lesson from recorded calls leads, opens its calls, and stays dropped", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  const path = join(sandbox.project, "notes.txt");
  writeFileSync(path, "one\ntwo\nthree\n");
  for (let session = 1; session <= 4; session++) {
    const { client, call } = await serve("files", referenceServer("filesystem", sandbox.project));
    for (const lines of [session, session + 4]) {
      for (const part of [{ head: lines }, { head: lines, tail: 1 }, { tail: lines }, {}])
        await call("read_text_file", { path, ...part });
    }
    await client.close();
  }
  const window = await launch();
  await window.goTo("Overview");
  await window.find(".advice li", /^Lesson for agents files .*head.*tail.* 8 calls failed in 4 sessions/);
  await window.click(".advice-message");
  await window.find(COUNT, "8 of");
  await window.shows(TOOLS, Array(8).fill("read_text_file"));

  await window.goTo("Overview");
  await window.click('.advice [aria-label="Drop this lesson"]');
  await window.find(".advice-stake", "Dropped");
  await window.close();

  const again = await launch();
  await again.goTo("Overview");
  await again.find(".advice", /Nothing worth changing/);
  await again.goTo("Playbook");
  await again.find(".lesson", /^files read_text_file Dropped/);
});

test("a server that cannot start is reported with the cause, until it is dismissed", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  await serve("shop");
  const window = await launch();
  startMissingServer(sandbox);

  await window.find(".banner", /^Server could not start · typo/);
  await window.click("button", "Review");
  await window.click(`${NOTICES} button`, "See why");
  await window.find('.pane [role="alert"]', /no-such-server.*not found/);
  await window.gone(NOTICES, () => window.click('[aria-label="Dismiss"]'));
});

test("a crash leads to the server's last words, and its open call has no response", async (t) => {
  const { serve, launch } = createScene(t);
  const { call } = await serve("postgres");
  const window = await launch();
  await assert.rejects(call("crash"));
  await window.find(".call-row", /crash .*no response/);

  await runCommand(window, "overview");
  await window.find(NOTICES, /^Server crashed postgres Exited with code 3/);
  await window.type("j", Key.ENTER);
  await window.find(".pane .cm-content", /fatal: out of connections$/);
});

test("a timeout is a failure, and a crash outlasts a start on the workbench", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  furnish(sandbox, { shop: scriptedServer });
  const { call } = await serve("shop");
  await assert.rejects(call("hold", {}, { timeout: 1 }));
  await assert.rejects(call("crash"));
  const window = await launch();
  await window.find(".call-row", /hold .*timed out/);

  await window.goTo("Servers");
  await window.click(".server-controls button", "Start");
  await window.find(".server-controls button", "Stop");
  await window.find(".banner", /test-client has lost this server.*during crash/);
  await window.shows(".server-title .server-state", ["failed"]);
  await window.goTo("Overview");
  await window.find(NOTICES, /^Server crashed shop/);
  await window.click(".headline button", "100% of tool calls");
  await window.shows(TOOLS, ["crash", "hold"]);
});

test("a store that cannot be read is said so on each screen, and Setup still opens", async (t) => {
  const { sandbox, launch } = createScene(t);
  writeFileSync(sandbox.data, "a file where the data directory should be");
  const window = await launch([]);
  await window.goTo("Traffic");
  await window.find('.empty-state[role="alert"]', "Could not read the calls");
  await window.click(".footer-notice");
  await window.find(NOTICES, "Calls cannot be stored");
  await window.goTo("Setup");
});

test("missed traffic shows in Traffic, in the footer and in Overview", async (t) => {
  const { sandbox, serve, launch } = createScene(t);
  writeFileSync(sandbox.data, "a file where the data directory should be");
  const { client, call } = await serve("shop");
  await call("say", { words: "unrecorded" });
  await client.close();
  rmSync(sandbox.data);

  const window = await launch([]);
  await window.goTo("Traffic");
  await window.find(".banner", "Missed traffic · shop");
  await window.click(".footer-notice", "Missed traffic");
  await window.find(NOTICES, "Missed traffic shop");
});
