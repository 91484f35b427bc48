import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { answering, bendable } from "../remote/bendable.mjs";
import { setBrowser } from "../remote/harness.mjs";
import { createIssuer } from "../remote/issuer.mjs";
import { serve } from "../remote/servers.mjs";
import { eventually } from "./harness/eventually.mjs";
import { createScene } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

test("a server is added by its URL, signed in to and called, and its going away is explained", async (t) => {
  const { sandbox, launch } = createScene(t);
  const issuer = createIssuer();
  const server = await serve(t, "modern", issuer.protect);
  const page = join(sandbox.root, "page");
  setBrowser(sandbox, `(await import("node:fs")).writeFileSync(${JSON.stringify(page)}, process.argv[2]);`);
  const window = await launch();
  await window.goTo("Servers");
  await window.type("a");
  await window.find("[name=command]:focus");
  await window.type(server.url);
  await window.click("textarea[name=headers]");
  await window.type("X-Pantry: shelf-0042");
  await window.shortcut(Key.ENTER);

  await window.find(".banner", /Waiting for you to sign in/);
  await window.shows(".server-title .server-state", ["sign in"]);
  await eventually(() => assert.ok(existsSync(page)));
  assert.match(await (await fetch(readFileSync(page, "utf8"))).text(), /Scry is signed in/);
  await window.click(".item-list .pick-row", "boil");
  await window.gone(".banner");
  await window.click(".call-form .call-send button:first-child");
  await window.shows(".workbench-result .cm-content", ["boiled"]);
  assert.equal(server.requests.at(-1).headers["x-pantry"], "shelf-0042");

  server.stop();
  await window.shortcut("r");
  await window.find(".banner", /cannot connect to 127.0.0.1/);
  await window.shows(".server-title .server-state", ["failed"]);
});

test("Setup tries a sign-in first, and a server that admits no sign-in by Scry is unwrapped in one click", async (t) => {
  const { sandbox, launch } = createScene(t);
  const [open, closed] = [await serve(t, "modern", createIssuer().protect), await bendable(t)];
  closed.on["/register"] = answering(403, { error: "Only listed clients may register" });
  const mcpServers = { kitchen: { type: "http", url: open.url }, club: { type: "http", url: closed.url } };
  const [config, original] = [join(sandbox.project, ".mcp.json"), JSON.stringify({ mcpServers }, null, 2)];
  writeFileSync(config, original);
  setBrowser(sandbox);
  const window = await launch();
  await window.goTo("Setup");

  await window.click(".config-server-name", "kitchen");
  await window.click("button", "Try the sign-in");
  await window.find(".banner", /^kitchen works through Scry/);
  await window.click(".config-server-name", "club");
  await window.find(".banner", /^Try club first/);
  assert.deepEqual(closed.seen, []);
  await window.click("button", "Try the sign-in");
  await window.find(".banner", /^club does not work through Scry.*Only listed clients/);
  assert.equal(readFileSync(config, "utf8"), original);
  await window.click("button:enabled", /^Wrap 2 servers/);
  await window.find(".empty-state", /^Wrapped 2 servers/);

  await window.goTo("Servers");
  await window.click(".pick-row", /club/);
  await window.find(".banner", /^Scry cannot sign in.*scry unwrap --server club/);
  await window.find("button", "Unwrap club");
  await window.click("button", "Unwrap club");
  await window.find(".banner", /^club is unwrapped. Restart Claude Code/);
  const after = JSON.parse(readFileSync(config, "utf8")).mcpServers;
  assert.deepEqual([after.club, after.kitchen.args.includes("relay")], [mcpServers.club, true]);
});
