// The life of one installation, for scripts/check-install. It changes, moves and deletes the scratch folder SCRY_BIN_DIR.
//
//   SCRY_BIN_DIR=FOLDER node tests/install/installed.mjs scry [scry-app] [--debug]
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { connectFromConfig, referenceServer } from "../window/harness/clients.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { binary, createSandbox } from "../window/harness/sandbox.mjs";
import { openWindow } from "../window/harness/window.mjs";

const programs = process.argv.slice(2).filter((word) => word !== "--debug");
// A debug build takes the relay's place only when it is asked to wrap.
const isDebug = process.argv.includes("--debug");
const installed = dirname(binary("scry"));
assert.deepEqual(fs.readdirSync(installed).sort(), programs);

const sandbox = createSandbox();
const config = join(sandbox.project, ".mcp.json");
const original = JSON.stringify({ mcpServers: { everything: referenceServer("everything") } }, null, 2);
const run = (program, ...args) =>
  execFileSync(program, args, { cwd: sandbox.project, env: sandbox.env, encoding: "utf8" });
const relay = () => JSON.parse(fs.readFileSync(config, "utf8")).mcpServers.everything.command;
const isRelay = (program) => fs.readFileSync(relay()).equals(fs.readFileSync(program));

/** Makes a call through the wrapped entry, and finds it with `scry`. */
async function callAndSee(message, scry) {
  const client = await connectFromConfig(sandbox, "everything");
  const result = await client
    .callTool({ name: "echo", arguments: { message } })
    .finally(() => client.close());
  assert.equal(result.content[0].text, `Echo: ${message}`);
  const calls = JSON.parse(run(scry, "calls", message, "--json"));
  assert.deepEqual(
    calls.map(({ server, tool, status }) => [server, tool, status]),
    [["everything", "echo", "ok"]],
  );
  console.log(`ok: ${message}`);
}

/** Puts another build of the same version in place, as a package manager does: renamed over, with its own time. */
function upgrade(program, mark) {
  fs.copyFileSync(program, `${program}.new`);
  fs.appendFileSync(`${program}.new`, mark);
  fs.utimesSync(`${program}.new`, 1, 1);
  fs.renameSync(`${program}.new`, program);
}

async function inWindow(use) {
  const window = await openWindow(sandbox);
  await use(window).finally(() => window.close());
}

try {
  for (const name of programs)
    assert.match(run(binary(name), "--version"), new RegExp(`^${name} \\d+\\.\\d+`));
  fs.writeFileSync(config, original);
  if (programs.includes("scry-app")) {
    await inWindow(async (window) => {
      await window.click("button", "Wrap 1 server");
      await eventually(() => assert.ok(isRelay(binary("scry"))));
      await window.goTo("Traffic");
      await callAndSee("windowed", binary("scry"));
      await window.find(".call-row", /echo message: "windowed" ok/);
    });
    upgrade(binary("scry"), "for the window to find");
    await inWindow(async (window) => {
      await window.goTo("Traffic");
      await window.find(".call-row", /windowed/);
      await eventually(() => assert.equal(isRelay(binary("scry")), !isDebug, "the window's upgrade"));
    });
    run(binary("scry"), "unwrap", "--all");
  }
  run(binary("scry"), "wrap");
  await callAndSee("installed", binary("scry"));

  const moved = `${installed} moved`;
  fs.renameSync(installed, moved);
  const scry = join(moved, "scry");
  await callAndSee("moved", scry);

  upgrade(scry, "the next build");
  await callAndSee("upgraded", scry);
  if (isDebug) {
    assert.ok(!isRelay(scry), "a debug build replaced the relay unasked");
    run(scry, "unwrap");
    run(scry, "wrap");
  }
  assert.ok(isRelay(scry), "the upgrade did not reach the wrapped servers");

  fs.rmSync(moved, { recursive: true });
  await callAndSee("removed", relay());
  run(relay(), "unwrap", "--all");
  assert.equal(fs.readFileSync(config, "utf8"), original);
  console.log("ok: unwrapped");
} finally {
  await sandbox.remove();
}
