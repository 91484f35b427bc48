import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { furnish, shopServer } from "../workbench/shop.mjs";
import { startDesktop } from "./harness/desktop.mjs";
import { eventually } from "./harness/eventually.mjs";
import { binary, createSandbox } from "./harness/sandbox.mjs";
import { createScene } from "./harness/scene.mjs";

const readLog = (sandbox) => readFileSync(join(sandbox.data, "scry.log"), "utf8");
const starts = (sandbox) =>
  [...readLog(sandbox).matchAll(/\[(\d+)\] started on linux/g)].map(([, pid]) => +pid);

function hasSize(window, size) {
  return eventually(async () =>
    assert.deepEqual(await window.evaluate(() => [innerWidth, innerHeight]), size),
  );
}

test("a second start hands its project or its server to the open window, and exits", async (t) => {
  const { sandbox, launch } = createScene(t);
  const { run, logged } = furnish(sandbox, {});
  const blog = join(sandbox.home, "blog");
  mkdirSync(blog);
  const window = await launch();
  // They have no display, so they could not succeed by opening a window of their own.
  const startAgain = (...args) =>
    spawnSync(binary("scry-app"), args, { cwd: sandbox.home, env: sandbox.env });

  // The user goes to Settings while the window is still choosing a screen for the project.
  const release = await window.holdReplies("list_calls");
  assert.equal(startAgain("blog").status, 0);
  await window.shows(".project-path", ["~/blog"]);
  await window.goTo("Settings");
  await release();
  assert.equal(startAgain().status, 0);
  assert.equal(startAgain("missing").status, 2);
  await window.shows(".project-path", ["~/blog"]);
  await window.onScreen("Settings");

  const { command, args } = shopServer();
  // The second is the window's own setting for WebKit.
  const script = 'printenv TILL JSC_useGenerationalGC > till; exec "$@"';
  assert.equal(
    (await run(["open", "--", "sh", "-c", script, "sh", command, ...args], { TILL: "7" })).code,
    0,
  );
  await window.find(".call-form h3", "ledger");
  await window.shows(".project-path", ["~/shop"]);
  assert.equal(readFileSync(join(sandbox.project, "till"), "utf8"), "7\n");
  assert.equal(logged("starts").length, 1);
  await window.click(".project-switcher");
  await window.find('[role="menuitemradio"]', "blog");
  assert.equal(starts(sandbox).length, 1);
});

test("the window's size outlasts a crash, and is cut to fit the screen", async (t) => {
  const { sandbox, launch } = createScene(t);
  const saved = join(sandbox.data, "window.json");
  mkdirSync(sandbox.data);
  writeFileSync(saved, JSON.stringify({ width: 3000, height: 2000, maximized: false }));
  const first = await launch();
  await hasSize(first, [1600, 960]);

  const env = { ...sandbox.env, DISPLAY: first.desktop.display };
  execFileSync("xdotool", ["search", "--name", "^Scry$", "windowsize", "1111", "777"], { env });
  await eventually(() => assert.equal(JSON.parse(readFileSync(saved, "utf8")).width, 1111));
  process.kill(starts(sandbox)[0], "SIGKILL");
  assert.ok(readdirSync(sandbox.data).includes("window.sock"));
  await hasSize(await launch(), [1111, 777]);
});

test("the log tells when the store fails and recovers, and Settings says where it is", async (t) => {
  const { sandbox, launch } = createScene(t);
  const inTheWay = join(sandbox.data, "traces.db");
  mkdirSync(inTheWay, { recursive: true });
  writeFileSync(join(sandbox.data, "window.json"), "{ torn");
  const window = await launch();
  await hasSize(window, [1360, 860]);
  await eventually(() => assert.match(readLog(sandbox), / scry-app \S+ \[\d+\] cannot index: .*traces\.db/));
  rmdirSync(inTheWay);
  await window.goTo("Settings");
  await window.find(".settings-path code", join(sandbox.data, "scry.log"));
  await eventually(() => assert.match(readLog(sandbox), /indexing works again/));
});

test("when the page's process dies, the page is loaded again where it was", async (t) => {
  const sandbox = createSandbox();
  const desktop = await startDesktop(sandbox.env, sandbox.home);
  const view = join(sandbox.data, "view.json");
  mkdirSync(sandbox.data);
  writeFileSync(view, '{"screen": "settings"}');
  // A WebDriver session would end with the page.
  const env = {
    ...sandbox.env,
    DISPLAY: desktop.display,
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    NO_AT_BRIDGE: "1",
  };
  const app = spawn(binary("scry-app"), { cwd: sandbox.home, env, stdio: "ignore" });
  t.after(() => {
    app.kill();
    desktop.stop();
    return sandbox.remove();
  });

  // A page that runs saves its whole view.
  const isDrawn = () => eventually(() => assert.ok(JSON.parse(readFileSync(view, "utf8")).screens));
  await isDrawn();
  writeFileSync(view, '{"screen": "game"}');
  const page = readFileSync(`/proc/${app.pid}/task/${app.pid}/children`, "utf8")
    .trim()
    .split(" ")
    .find((pid) => readFileSync(`/proc/${pid}/comm`, "utf8").startsWith("WebKitWebProc"));
  process.kill(Number(page), "SIGKILL");
  await isDrawn();
  assert.equal(JSON.parse(readFileSync(view, "utf8")).screen, "game");
  assert.match(readLog(sandbox), /the page's process ended/);
});
