import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { createScene } from "./harness/scene.mjs";

const CODEX =
  '[mcp_servers.git]\ncommand = "git-server"\n\n[mcp_servers.docs]\nurl = "https://docs.example/mcp"\n';
const CURSOR = '{\n  "mcpServers": {\n    "fetch": { "command": "fetch-server" }\n  }\n}\n';
const GOOSE = "extensions:\n  time: { type: stdio, cmd: time-server, args: [] }\n";
const read = (path) => readFileSync(path, "utf8");

/** Saves as clients do, by renaming a new file into place. */
function save(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
  return path;
}

test("every client is listed, a remote server takes its own checkbox, and everything unwraps", async (t) => {
  const { sandbox, launch } = createScene(t);
  const codex = save(join(sandbox.home, ".codex/config.toml"), CODEX);
  save(join(sandbox.home, ".config/goose/config.yaml"), GOOSE);
  save(join(sandbox.home, ".gemini/settings.json"), "{\n  oops\n}");
  const window = await launch();
  await window.onScreen("Setup");
  await window.shows(".config h3", ["Codex", "Gemini CLI", "Goose"]);
  await window.find(".config-note", "Line 2, column 3");
  await window.find(".config-missing", /^No servers found for Claude Code, .* or Continue\.$/);

  await window.click("button", "Snippet…");
  await window.find(".setup-snippet pre", /^cmd: ".*scry" args: \["relay", .*"time-server"\]$/);
  await window.click("button", "Copy");
  await window.find(".toast", "Copied the snippet");
  assert.ok(existsSync(join(sandbox.home, ".local/lib/scry/scry")));

  await window.click(".config-head", "Codex");
  await window.find("button:enabled", "Wrap 1 server");
  await window.click(".config-server", "docs");
  await window.find(".banner", /takes sign-in over from the client/);
  await window.click("button", "Wrap 2 servers");
  await window.find(".empty-state", /^Wrapped 2 servers Restart Codex/);
  assert.match(read(codex), /"--url", "https:\/\/docs.example\/mcp"/);

  await window.click("button", "Unwrap everything…");
  await window.click("button", "Unwrap 2 servers");
  await window.find(".empty-state", "Unwrapped 2 servers");
  assert.equal(read(codex), CODEX);

  await window.click(".setup-game button");
  await window.onScreen("Game");
});

test("an overwritten entry and a new server are noticed, and a diff never changes by itself", async (t) => {
  const { sandbox, launch } = createScene(t);
  const cursor = save(join(sandbox.home, ".cursor/mcp.json"), CURSOR);
  sandbox.scry("wrap", "--all");
  const window = await launch();
  await window.goTo("Setup");
  await window.find(".config-server", /^fetch .* Wrapped$/);

  save(cursor, CURSOR);
  await window.find(".config-server", /^fetch .* Overwritten$/);
  await window.goTo("Overview");
  await window.find(".attention", /Entry overwritten.*fetch/);
  await window.click("button", "Open Setup");
  await window.click("button", "Wrap again…");
  await window.find("button:enabled", "Wrap 1 server");

  save(cursor, CURSOR.replace("fetch-server", "other-server"));
  await window.find(".banner", "A config has changed since this diff was made");
  await window.find('.diff-line[data-side="added"]', /fetch-server/);
  await window.click("button", "Show the new change");
  await window.find('.diff-line[data-side="added"]', /other-server/);
  await window.click("button", "Wrap 1 server");
  await window.find(".empty-state", "Wrapped 1 server");
  await window.gone(".banner");

  // Neither the file nor its folder existed when the window opened.
  save(join(sandbox.project, ".codex/config.toml"), CODEX);
  await window.find(".banner", "New, and not recorded: git (Codex), docs (Codex).");
  await window.gone(".banner", () => window.click("button", "Dismiss"));
});
