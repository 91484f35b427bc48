// The app under Weston with no X server of its own, for scripts/check-desktop.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connectFromConfig, referenceServer } from "../window/harness/clients.mjs";
import { startDisplay } from "../window/harness/desktop.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { createScene, RESULT } from "../window/harness/scene.mjs";
import { furnish } from "../workbench/shop.mjs";
import { screenshotPath } from "./screenshots.mjs";

/** Weston's headless backend has no keyboard or pointer, and so no clipboard. Drawing into Xvfb, it has. */
async function startWeston({ sandbox, own }) {
  const runtime = fs.mkdtempSync(join(sandbox.root, "run-"));
  const { display, run, stop } = await startDisplay(sandbox.env);
  own({ close: stop });
  const env = { ...sandbox.env, DISPLAY: display, XDG_RUNTIME_DIR: runtime };
  const flags = ["--backend=x11-backend.so", "--use-pixman", "--width=1600", "--height=1000", "--debug"];
  await run("weston", [...flags, "--socket=wayland-0"], { env, stdio: "ignore" });
  await eventually(() => fs.statSync(join(runtime, "wayland-0")));
  Object.assign(sandbox.env, { DISPLAY: undefined, WAYLAND_DISPLAY: "wayland-0", XDG_RUNTIME_DIR: runtime });
  return {
    xdotool: (...words) => execFileSync("xdotool", words.map(String), { env }),
    screenshot(path) {
      execFileSync("weston-screenshooter", { cwd: runtime, env: sandbox.env });
      fs.copyFileSync(
        join(
          runtime,
          fs.readdirSync(runtime).find((name) => name.endsWith(".png")),
        ),
        path,
      );
    },
  };
}

test("under Wayland the app wraps a server, shows its call, copies, and keeps its size", async (t) => {
  const scene = createScene(t);
  const { sandbox, launch, own } = scene;
  const weston = await startWeston(scene);
  furnish(sandbox, { everything: referenceServer("everything") });
  const window = await launch();
  await window.click("button", "Wrap 1 server");
  await eventually(() =>
    assert.match(fs.readFileSync(join(sandbox.project, ".mcp.json"), "utf8"), /"relay"/),
  );
  await window.goTo("Traffic");
  const client = own(await connectFromConfig(sandbox, "everything"));
  await client.callTool({ name: "echo", arguments: { message: "größer ✓" } });
  await window.click(".call-row", /echo message: "größer ✓" ok/);
  await window.shows(RESULT, ["Echo: größer ✓"]);

  // A compositor takes the clipboard only from a window that has had real input, which WebDriver's is not.
  await window.evaluate((button) => button.focus(), await window.find('.call-outcome [aria-label="Copy"]'));
  weston.xdotool("mousemove", 800, 500, "key", "space");
  await window.find(".toast");
  weston.screenshot(screenshotPath("wayland"));
  await window.shows(".toast", ["Copied the text"]);
  const pasted = execFileSync("wl-paste", ["--no-newline"], {
    env: sandbox.env,
    encoding: "utf8",
    timeout: 60_000,
  });
  assert.equal(pasted, "Echo: größer ✓");

  const sizeOf = (window) => window.evaluate(() => [innerWidth, innerHeight]);
  const size = await sizeOf(window);
  await window.close();
  assert.deepEqual(await sizeOf(await launch()), size);
});
