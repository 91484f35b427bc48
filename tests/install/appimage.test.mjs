// The app in an AppImage's surroundings. SCRY_APPDIR names a real one, unpacked, and the test deletes it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connectFromConfig } from "../window/harness/clients.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { binary } from "../window/harness/sandbox.mjs";
import { createScene } from "../window/harness/scene.mjs";
import { openWindow } from "../window/harness/window.mjs";
import { furnish, shopServer } from "../workbench/shop.mjs";

/** Tauri downloads the real launcher. This one does to variables and the working folder what that does. */
function imitate(mount) {
  fs.mkdirSync(join(mount, "usr/bin"), { recursive: true });
  for (const name of ["scry", "scry-app"]) fs.copyFileSync(binary(name), join(mount, "usr/bin", name));
  const launcher = `#!/bin/sh
    export PATH="$APPDIR/usr/bin/:$PATH" LD_LIBRARY_PATH="$APPDIR/usr/lib/:$LD_LIBRARY_PATH" GTK_THEME=Adwaita
    export PYTHONHOME="$APPDIR/usr/" PYTHONPATH="$APPDIR/usr/share/pyshared/:$PYTHONPATH" PYTHONDONTWRITEBYTECODE=1
    exec env --chdir="$APPDIR/usr" scry-app "$@"`;
  fs.writeFileSync(join(mount, "AppRun"), launcher, { mode: 0o755 });
  return mount;
}

test("nothing of an AppImage reaches a server or a config, and wrapped entries outlast its mount", async (t) => {
  const { sandbox } = createScene(t);
  const mount = process.env.SCRY_APPDIR ?? imitate(join(sandbox.root, ".mount_Scry"));
  const { command, args } = shopServer();
  furnish(sandbox, {
    shop: { command: "sh", args: ["-c", 'env > seen; exec "$@"', "sh", command, ...args] },
  });
  fs.writeFileSync(join(sandbox.home, ".profile"), "export PYTHONPATH=/from/the/profile\n");
  const ofRuntime = { APPDIR: mount, APPIMAGE: join(sandbox.home, "Scry.AppImage"), OWD: sandbox.home };
  const env = { ...sandbox.env, ...ofRuntime, LD_LIBRARY_PATH: "/the/users/own" };

  const window = await openWindow({ ...sandbox, env }, ["shop"], join(mount, "AppRun"));
  try {
    await window.click("button", "Wrap 1 server");
    await eventually(() =>
      assert.match(fs.readFileSync(join(sandbox.project, ".mcp.json"), "utf8"), /"relay"/),
    );
    await window.goTo("Servers");
    await window.click("button", "Start");
    await window.find(".call-form h3", "ledger");
  } finally {
    await window.close();
  }
  const seen = fs.readFileSync(join(sandbox.project, "seen"), "utf8").split("\n");
  assert.deepEqual(
    seen.filter((line) => line.includes(mount) || /^(APPIMAGE|OWD|GTK_THEME|PYTHOND)/.test(line)),
    [],
  );
  assert.deepEqual(seen.filter((line) => /^(LD_|PYTHON)/.test(line)).sort(), [
    "LD_LIBRARY_PATH=/the/users/own",
    "PYTHONPATH=/from/the/profile",
  ]);

  fs.rmSync(mount, { recursive: true });
  const client = await connectFromConfig(sandbox, "shop");
  const { tools } = await client.listTools().finally(() => client.close());
  assert.ok(tools.some(({ name }) => name === "ledger"));
});
