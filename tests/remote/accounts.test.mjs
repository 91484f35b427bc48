// Whose sign-in is whose.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary } from "../window/harness/sandbox.mjs";
import { accountAt, answering, bendable, RESOURCE } from "./bendable.mjs";
import { openDesk } from "./harness.mjs";

test("each entry has its own sign-in, which `login` and `logout` change alone", async (t) => {
  const world = await bendable(t);
  const desk = openDesk(t, { home: { type: "http", url: world.url } });
  const entries = [
    ["work", world.url],
    ["home", world.url],
    ["work", `${world.url}?team=2`],
  ];
  const accounts = async () => {
    const found = [];
    for (const [name, url] of entries) {
      world.account = `account ${world.pages.length}`;
      found.push(await accountAt(desk, url, { name }));
    }
    return found;
  };
  assert.deepEqual(await accounts(), ["account 0", "account 1", "account 2"]);
  world.account = "chosen";
  assert.equal((await desk.run(["login", "--server", "home"])).code, 0);
  assert.deepEqual(await accounts(), ["account 0", "chosen", "account 2"]);
  await desk.run(["logout", "--server", "home"]);
  assert.deepEqual(await accounts(), ["account 0", "account 4", "account 2"]);
  await desk.run(["logout", "--url", world.url]);
  assert.deepEqual(desk.filesWith(...world.access.keys()), []);
});

test("`login --server` signs in under the name that the entry's bridge has", async (t) => {
  const world = await bendable(t);
  const bridge = (...flags) => ({ command: binary("scry"), args: ["relay", ...flags, "--url", world.url] });
  const desk = openDesk(t, { renamed: bridge("--name", "before"), nameless: bridge() });
  for (const name of ["renamed", "nameless"]) {
    world.account = name;
    await desk.run(["login", "--server", name]);
  }
  world.account = "another";
  const accounts = [
    await accountAt(desk, world.url, { name: "before" }),
    await accountAt(desk, world.url, { name: null }),
  ];
  assert.deepEqual(accounts, ["renamed", "nameless"]);
});

test("`login --url` finds metadata that only a POST is told of, and serves the first entry that needs it", async (t) => {
  const world = await bendable(t, (it) => {
    it.challenge = `Bearer scope="read" resource_metadata="${it.origin}/about"`;
    it.on[RESOURCE] = answering(404);
    it.on["/about"] = answering(200, it.resource);
  });
  const desk = openDesk(t);
  assert.equal((await desk.run(["login", "--url", world.url])).code, 0);
  assert.deepEqual([world.pages[0].scope, world.pages[0].resource], ["read", world.url]);
  world.account = "another";
  const accounts = [];
  for (const name of [null, "first", "second", "first"])
    accounts.push(await accountAt(desk, world.url, { name }));
  assert.deepEqual(accounts, ["work", "work", "another", "work"]);
});

test("a sign-in that version 0.1.0 stored goes to the first entry of its URL, and is refreshed", async (t) => {
  const [desk, world] = [openDesk(t), await bendable(t)];
  // Its name is a hash of the URL less the query, which a bare URL's still is.
  await desk.run(["login", "--url", world.url]);
  const file = join(desk.sandbox.data, "secrets.json");
  const [name] = Object.keys(JSON.parse(readFileSync(file, "utf8")));
  const stored = {
    credentials: {
      client_id: "registered",
      token_response: {
        access_token: "old-access",
        token_type: "bearer",
        expires_in: 3600,
        refresh_token: "old-refresh",
      },
      granted_scopes: [],
      token_received_at: 1,
      issuer: world.issuer,
    },
    clientSecret: null,
    asked: [],
    challenge: null,
    revocationEndpoint: null,
  };
  const upgraded = openDesk(t);
  mkdirSync(upgraded.sandbox.data, { recursive: true });
  writeFileSync(
    join(upgraded.sandbox.data, "secrets.json"),
    JSON.stringify({ [name]: JSON.stringify(stored) }),
  );
  world.grants.set("old-refresh", { account: "from before" });

  const account = (name, flags) => accountAt(upgraded, `${world.url}?team=1`, { name, flags });
  assert.equal(await account("with a client of its own", ["--oauth-client-id", "given"]), "work");
  assert.deepEqual(
    [await account("first"), await account("second"), await account("first")],
    ["from before", "work", "from before"],
  );
});
