// The package as apt has installed it in the folder SCRY_CLEAN_ROOT, for scripts/check-install --clean-root.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../window/harness/eventually.mjs";
import { openWindow } from "../window/harness/window.mjs";
import { screenshotPath } from "./screenshots.mjs";

const root = process.env.SCRY_CLEAN_ROOT;
const env = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin", HOME: "/home/dev", LANG: "C.UTF-8" };
const inside = (...words) => execFileSync("chroot", [root, ...words], { env, encoding: "utf8" });

test("in a clean system an ordinary user wraps a server in the app and sees its call, which outlasts `apt remove`", async () => {
  inside("useradd", "--create-home", "dev");
  const enter = join(root, "enter");
  // The mounts are gone with the process.
  const script = `#!/usr/bin/env -S unshare --mount sh
    mount -t proc proc '${root}/proc' && mount -t tmpfs tmpfs '${root}/dev/shm' &&
    exec chroot --userspec=dev:dev '${root}' env --chdir=/home/dev "$@"`;
  fs.writeFileSync(enter, script, { mode: 0o755 });
  const asUser = (words, input) => execFileSync(enter, words, { env, input, encoding: "utf8" });
  const config = join(root, "home/dev/shop/.mcp.json");
  // The system has neither Node.js nor Python.
  const reply = `s/.*"id":\\([0-9]*\\).*/{"jsonrpc":"2.0","id":\\1,"result":{"content":[]}}/`;
  const original = JSON.stringify({ mcpServers: { stock: { command: "sed", args: ["-u", reply] } } });
  asUser(["sh", "-c", "mkdir shop && cat > shop/.mcp.json"], original);
  function call(name) {
    const { command, args } = JSON.parse(fs.readFileSync(config, "utf8")).mcpServers.stock;
    const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name } });
    assert.equal(JSON.parse(asUser(["env", "--chdir=shop", command, ...args], `${request}\n`)).id, 1);
  }

  const window = await openWindow({ env, home: root }, ["scry-app", "shop"], enter);
  try {
    await window.click("button", "Wrap 1 server");
    await eventually(() => assert.match(fs.readFileSync(config, "utf8"), /"relay"/));
    await window.goTo("Traffic");
    call("count_stock");
    await window.click(".call-row", /count_stock/);
    await window.screenshot(screenshotPath("clean-root"));
  } finally {
    await window.close();
  }

  inside("apt-get", "remove", "-y", "-qq", "scry");
  assert.ok(!fs.existsSync(join(root, "usr/bin/scry")));
  call("after_removal");
  assert.match(asUser([".local/lib/scry/scry", "calls"]), /after_removal/);
  asUser([".local/lib/scry/scry", "unwrap", "--all"]);
  assert.equal(fs.readFileSync(config, "utf8"), original);
});
