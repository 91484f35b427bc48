// Keys and sign-ins in GNOME Keyring, on a session bus of the test's own, for scripts/check-desktop.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startProvider } from "../model/provider.mjs";
import { INITIALIZE, openDesk } from "../remote/harness.mjs";
import { createIssuer } from "../remote/issuer.mjs";
import { serve } from "../remote/servers.mjs";
import { startDisplay } from "../window/harness/desktop.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { createScene, openSettings } from "../window/harness/scene.mjs";
import { filesWith } from "../window/harness/stored.mjs";

const PASSWORD = "sesame";

/** Gives the sandbox an unlocked keyring, whose prompts appear on a display that nobody watches. */
async function startKeyring(t, sandbox) {
  const runtime = fs.mkdtempSync(join(sandbox.root, "run-"));
  const { display, run, stop } = await startDisplay(sandbox.env);
  t.after(stop);
  const address = `unix:path=${runtime}/bus`;
  sandbox.env.DBUS_SESSION_BUS_ADDRESS = address;
  const env = {
    ...sandbox.env,
    DISPLAY: display,
    XDG_RUNTIME_DIR: runtime,
    NO_AT_BRIDGE: "1",
    GIO_USE_VFS: "local",
  };
  const xdotool = (...words) => execFileSync("xdotool", words, { env, stdio: "pipe" });
  // It never moves, and keeps the display from ending between prompts.
  await run("xdotool", ["sleep", "600"], { env, stdio: "ignore" });
  const bus = await run("dbus-daemon", ["--session", `--address=${address}`, "--print-address"], {
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  await once(bus.stdout, "data");
  const daemon = await run("gnome-keyring-daemon", ["--foreground", "--unlock", "--components=secrets"], {
    env,
    stdio: ["pipe", "ignore", "ignore"],
  });
  daemon.stdin.end(PASSWORD);
  const send = (to, ...words) =>
    execFileSync("dbus-send", ["--print-reply", `--dest=${to}`, ...words], { env, encoding: "utf8" });
  await eventually(() =>
    assert.match(send("org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames"), /freedesktop.secrets/),
  );
  const service = "/org/freedesktop/secrets";
  return {
    secrets: () =>
      spawnSync("secret-tool", ["search", "--all", "service", "scry"], { env, encoding: "utf8" }).stdout,
    lock: () =>
      send(
        "org.freedesktop.secrets",
        service,
        "org.freedesktop.Secret.Service.Lock",
        `array:objpath:${service}/collection/login`,
      ),
    async answerPrompt(...keys) {
      await eventually(() =>
        xdotool("search", "--onlyvisible", "--class", "gcr-prompter", "windowfocus", "--sync"),
      );
      xdotool("key", "--delay", "100", ...keys);
    },
  };
}

async function signedIn(t) {
  const [issuer, desk] = [createIssuer(), openDesk(t)];
  const keyring = await startKeyring(t, desk.sandbox);
  const { url } = await serve(t, "legacy", issuer.protect);
  assert.match((await desk.run(["login", "--url", url])).stdout, /The tokens are in the system's keyring/);
  return { issuer, desk, keyring, url };
}

test("a sign-in is stored, used, refreshed and removed there, and is in no file", async (t) => {
  const { issuer, desk, keyring, url } = await signedIn(t);
  const { call } = await desk.connect(url, { mode: "legacy" });
  assert.equal(await call("echo", { text: "stored" }), "stored");
  issuer.access.clear();
  assert.equal(await call("echo", { text: "refreshed" }), "refreshed");
  assert.deepEqual([issuer.signIns.length, issuer.issued.length], [1, 4]);
  assert.ok(keyring.secrets().includes(issuer.issued.at(-1)));
  assert.deepEqual(desk.filesWith(...issuer.issued), []);

  assert.match((await desk.run(["logout", "--url", url])).stdout, /^Signed out/);
  assert.equal(keyring.secrets(), "");
});

test("a model's key is saved in the app, read by another process and removed", async (t) => {
  const { sandbox, launch, own } = createScene(t);
  const keyring = await startKeyring(t, sandbox);
  const key = "a-key-for-the-keyring";
  const provider = own(await startProvider("openai", () => ({ text: "Hello." }), { key }));
  provider.configure(sandbox);
  const first = await launch();
  await openSettings(first, "Model");
  await first.click('input[name="key"]');
  await first.type(key);
  await first.click("button", "Save model");
  await first.find(".field-note", "Saved in the system’s keyring");
  await first.close();
  assert.ok(keyring.secrets().includes(key));
  assert.deepEqual(filesWith(sandbox, key), []);

  const second = await launch();
  await openSettings(second, "Model");
  await second.click("button", "Test");
  await eventually(() => assert.equal(provider.requests[0].headers.authorization, `Bearer ${key}`));
  await second.click(".field-note button", "Remove");
  await eventually(() => assert.equal(keyring.secrets(), ""));
});

test("a locked keyring gives the client an error, and the same relay works once it is unlocked", async (t) => {
  const { issuer, desk, keyring, url } = await signedIn(t);
  keyring.lock();
  const { ask } = desk.pipe(url);
  assert.match((await ask(INITIALIZE)).error.message, /keyring has not answered in 20 seconds. Unlock it/);
  await keyring.answerPrompt(...PASSWORD, "Return");
  await eventually(() => assert.ok(keyring.secrets().includes(issuer.issued[0])));
  assert.equal((await ask(INITIALIZE)).result.serverInfo.name, "kitchen");
  assert.equal(issuer.signIns.length, 1);
});

test("a prompt that is cancelled gives the client an error, and no second prompt or sign-in", async (t) => {
  const { issuer, desk, keyring, url } = await signedIn(t);
  keyring.lock();
  const answer = desk.pipe(url).ask(INITIALIZE);
  await keyring.answerPrompt("Escape");
  assert.match((await answer).error.message, /cannot read the system's keyring.*Unlock it/);
  assert.deepEqual([issuer.signIns.length, desk.filesWith(...issuer.issued)], [1, []]);
});

test("a relay that waits for the keyring still ends with its client", async (t) => {
  const { desk, keyring, url } = await signedIn(t);
  keyring.lock();
  const { child, say } = desk.pipe(url);
  say(INITIALIZE);
  await keyring.answerPrompt("shift");
  child.stdin.end();
  await eventually(() => assert.notEqual(child.exitCode, null));
});
