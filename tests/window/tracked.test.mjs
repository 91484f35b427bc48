// Configs that git tracks: the window changes one only after a choice of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { connect, referenceServer } from "./harness/clients.mjs";
import { createScene, openSettings, select } from "./harness/scene.mjs";

const IDENTITY = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"];

/** Makes the project a fresh clone of a repository with this config. Returns what `git status` says. */
function clone({ home, project, env }, file, mcpServers) {
  const git = (cwd, ...args) => execFileSync("git", [...IDENTITY, ...args], { cwd, env, encoding: "utf8" });
  const upstream = join(home, "upstream");
  mkdirSync(dirname(join(upstream, file)), { recursive: true });
  writeFileSync(join(upstream, file), JSON.stringify({ mcpServers }, null, 2));
  git(upstream, "init", "--quiet");
  git(upstream, "add", "--all");
  git(upstream, "commit", "--quiet", "--message", "Add servers");
  git(home, "clone", "--quiet", upstream, project);
  return () => git(project, "status", "--porcelain");
}

test("in a fresh clone the servers are wrapped, their calls show, and git status stays clean", async (t) => {
  const { sandbox, own, launch } = createScene(t);
  const servers = { everything: referenceServer("everything"), files: referenceServer("filesystem", ".") };
  const status = clone(sandbox, ".mcp.json", servers);
  const window = await launch();
  await window.onScreen("Setup");
  await window.find(".config-server", /^everything .*Not approved/);
  await window.click(".config-head", /^Claude Code/);
  await window.find(".section-head", /~\/\.claude\.json/);
  await window.click("button", "Wrap 2 servers");
  await window.click("button", "Open Traffic");

  const state = JSON.parse(readFileSync(join(sandbox.home, ".claude.json"), "utf8"));
  const { mcpServers, ...granted } = state.projects[sandbox.project];
  assert.deepEqual(granted, {});
  await own(await connect(sandbox, mcpServers.everything)).callTool({
    name: "get-sum",
    arguments: { a: 1, b: 2 },
  });
  await own(await connect(sandbox, mcpServers.files)).callTool({
    name: "list_allowed_directories",
    arguments: {},
  });
  await window.find(".call-row", /everything get-sum/);
  await window.find(".call-row", /files list_allowed_directories/);
  assert.equal(status(), "");
});

test("another client's tracked config is wrapped or added to only after Edit it anyway", async (t) => {
  const { sandbox, launch } = createScene(t);
  const status = clone(sandbox, ".cursor/mcp.json", { db: { command: "db-server" } });
  const window = await launch();
  await window.goTo("Setup");
  await window.find(".empty-state", /Git tracks what is left/);
  await window.click("button", "Edit it anyway");
  await window.find(".mode-choice", /won’t start for your teammates/);
  await window.click("button", "Wrap 1 server");
  await window.find(".empty-state", "Wrapped 1 server");
  assert.equal(status(), " M .cursor/mcp.json\n");
  sandbox.scry("unwrap");
  assert.equal(status(), "");

  await openSettings(window, "Built-in");
  await select(window, ".addition-target", "Cursor, this project");
  await window.find(".addition button:disabled", /^Add scry-/);
  await window.click(".addition label", "Edit it anyway");
  await window.click(".addition button", /^Add scry-/);
  await window.find('.addition [role="status"]', /is in this config now/);
  assert.equal(status(), " M .cursor/mcp.json\n");
});
