import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createScene } from "./harness/scene.mjs";
import { Key } from "./harness/window.mjs";

const CONFIG = `{
  "mcpServers": {
    "github": {
      "command": "github-server",
      "args": ["stdio"],
      "env": { "GITHUB_HOST": "hidden.example" }
    },
    "<b>db</b>": { "command": "db-server" },
    "docs": { "type": "http", "url": "https://docs.example/mcp" }
  }
}
`;
const TICKED = '.config-server:has([aria-checked="true"]) .config-server-name';
const read = (path) => readFileSync(path, "utf8");

/** Opens Setup on a scratch project, after `prepare` has had its say. */
async function openSetup(t, prepare = () => {}) {
  const { sandbox, launch } = createScene(t);
  const config = join(sandbox.project, ".mcp.json");
  writeFileSync(config, CONFIG);
  prepare(sandbox, config);
  const window = await launch();
  await window.goTo("Setup");
  return { sandbox, config, window };
}

/** Commits the config, and has Claude Code know the project with `github` approved. */
function shareWithTeam({ project, home, env }) {
  execFileSync("git", ["init", "--quiet"], { cwd: project, env });
  execFileSync("git", ["add", ".mcp.json"], { cwd: project, env });
  const projects = { [project]: { mcpServers: {}, enabledMcpjsonServers: ["github"] } };
  writeFileSync(join(home, ".claude.json"), JSON.stringify({ numStartups: 3, projects }, null, 2));
}

test("the keyboard alone picks servers, wraps them as shown and unwraps them", async (t) => {
  const { config, window } = await openSetup(t);
  await window.shows(TICKED, ["github", "<b>db</b>"]);
  await window.find(".config-server", /^docs .* Remote$/);
  await window.find(".diff-line", /"GITHUB_HOST": "\[REDACTED\]"/);
  await window.find("mark", '"relay", "--name", "github"');

  await window.type(Key.ARROW_DOWN, Key.ARROW_DOWN, Key.ARROW_DOWN, Key.SPACE);
  await window.find("button:enabled", "Wrap 1 server");
  const added = await window.texts('.diff-line[data-side="added"] code');
  assert.equal(read(config), CONFIG);
  await window.shortcut(Key.ENTER);
  await window.find(".empty-state", /^Wrapped 1 server Restart Claude Code/);
  const lines = (text) => text.split("\n").map((line) => line.trim());
  assert.deepEqual(
    lines(read(config)).filter((line) => !lines(CONFIG).includes(line)),
    added,
  );

  await window.type("u");
  await window.find('.diff-line[data-side="removed"]', /"relay"/);
  await window.find("button:enabled", "Unwrap 1 server");
  await window.shortcut(Key.ENTER);
  await window.find(".empty-state", "Unwrapped 1 server");
  assert.equal(read(config), CONFIG);
});

test("a tracked file is wrapped only for me, and a later change to it is offered for review", async (t) => {
  const { sandbox, config, window } = await openSetup(t, shareWithTeam);
  const state = join(sandbox.home, ".claude.json");
  await window.shows(TICKED, ["github"]);
  await window.find(".config-server", /^<b>db<\/b> .*Not approved/);

  await window.click("label", "Edit .mcp.json");
  await window.find(".mode-choice", /tracked by git.*won’t start for your teammates/);
  await window.shows(TICKED, ["github", "<b>db</b>"]);
  await window.click("label", "Only for me");
  await window.find(".section-head", /~\/\.claude\.json/);

  // Claude Code saves this file all the time, which is no reason to refuse.
  writeFileSync(state, read(state).replace('"numStartups": 3', '"numStartups": 4'));
  const before = read(state);
  await window.click("button", "Wrap 1 server");
  await window.click("button", "Open Traffic");
  await window.onScreen("Traffic");
  assert.equal(read(config), CONFIG);
  const copies = () => JSON.parse(read(state)).projects[sandbox.project].mcpServers;
  assert.deepEqual(Object.keys(copies()), ["github"]);

  writeFileSync(config, CONFIG.replace('"stdio"', '"--read-only"'));
  await window.goTo("Setup");
  await window.find(".config-server", /^github .*Stale/);
  assert.equal(copies().github.args.at(-1), "stdio");
  await window.click("button", "Refresh 1 private copy");
  await window.find(".empty-state", "Refreshed 1 private copy");
  assert.equal(copies().github.args.at(-1), "--read-only");

  await window.click("button", "Review unwrapping");
  await window.click("button", "Unwrap 1 server");
  await window.find(".empty-state", "Unwrapped 1 server");
  assert.equal(read(state), before);
});

test("a file that changed after the preview is not written until the new diff has been shown", async (t) => {
  const { config, window } = await openSetup(t);
  await window.find("button", "Wrap 2 servers");
  const edited = CONFIG.replace('"docs":', '"late": { "command": "x" },\n    "docs":');
  writeFileSync(config, edited);
  await window.click("button", "Wrap 2 servers");
  await window.find("[role=alert]", /changed after Scry read it/);
  await window.find("mark", /"--name", "late"/);
  assert.equal(read(config), edited);

  await window.click("button", "Wrap 3 servers");
  await window.find(".empty-state", "Wrapped 3 servers");
  assert.equal(JSON.parse(read(config)).mcpServers.late.args[0], "relay");
});

test("a dropped folder becomes the project, and a dropped file joins the list", async (t) => {
  const { sandbox, window } = await openSetup(t);
  const [empty, cursor] = [join(sandbox.home, "empty"), join(sandbox.home, "other/.cursor")];
  for (const folder of [empty, cursor]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(cursor, "mcp.json"), '{"mcpServers": {"fetch": {"command": "fetch-server"}}}');
  // WebDriver cannot drag from outside the window, so this delivers the event that the shell would.
  const drop = (path) =>
    window.evaluate((path) => {
      const event = "tauri://drag-drop";
      const listeners = globalThis.__internal_unstable_listeners_object_id__[event];
      for (const id of Object.getOwnPropertyNames(listeners)) {
        const payload = { paths: [path], position: { x: 0, y: 0 } };
        globalThis.__TAURI_INTERNALS__.runCallback(listeners[id].handlerId, { event, id, payload });
      }
    }, path);

  await window.find("button", "Wrap 2 servers");
  await drop(empty);
  await window.find(".empty-state", "No servers found for empty");
  await drop(join(cursor, "mcp.json"));
  await window.click("button", "Wrap 1 server");
  await window.find(".empty-state", /Restart Cursor/);
  assert.match(read(join(cursor, "mcp.json")), /"relay"/);
});
