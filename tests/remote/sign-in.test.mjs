import assert from "node:assert/strict";
import { test } from "node:test";
import { INITIALIZE, openDesk, setBrowser } from "./harness.mjs";
import { createIssuer } from "./issuer.mjs";
import { serve } from "./servers.mjs";

async function protectedServer(t, kind) {
  const issuer = createIssuer();
  return { issuer, server: await serve(t, kind, issuer.protect), desk: openDesk(t) };
}

test("bridges share one sign-in, refresh it once, widen it, and store no token but in the vault", async (t) => {
  const { issuer, server, desk } = await protectedServer(t, "legacy");
  const cooks = await Promise.all([1, 2, 3].map(() => desk.connect(server.url, { mode: "legacy" })));
  const allEcho = async (text) =>
    assert.deepEqual(await Promise.all(cooks.map(({ call }) => call("echo", { text }))), [text, text, text]);
  await allEcho("first");
  assert.equal(await cooks[0].call("ask"), "true");
  assert.deepEqual([issuer.signIns, issuer.issued.length], [["read"], 2]);

  issuer.access.clear();
  await allEcho("refreshed");
  assert.deepEqual([issuer.signIns, issuer.issued.length], [["read"], 4]);

  issuer.needs = ["write"];
  await allEcho("widened");
  assert.deepEqual(issuer.signIns, ["read", "read write"]);

  let onprogress;
  const begun = new Promise((resolve) => {
    onprogress = resolve;
  });
  const cut = assert.rejects(cooks[0].call("simmer", {}, { onprogress }), /ended before the response came/);
  await begun;
  server.stop();
  for (const known of [issuer.access, issuer.refresh, issuer.clients]) known.clear();
  await server.start();
  await cut;
  await allEcho("after the issuer forgot everything");
  assert.equal(issuer.signIns.length, 3);
  assert.equal(server.runs.filter((run) => run === "echo").length, 12);

  await allEcho(issuer.issued.at(-2));
  assert.deepEqual(desk.filesWith(...issuer.issued), ["secrets.json"]);
  await Promise.all(cooks.map(({ client }) => client.close()));
  assert.equal((await desk.json("calls", "tool:echo status:ok")).length, 15);
  assert.deepEqual(desk.filesWith(...issuer.issued), ["secrets.json"]);
});

test("with no browser the error names `scry login`, which a running bridge then takes up", async (t) => {
  const { issuer, server, desk } = await protectedServer(t, "sse");
  const { ask } = desk.pipe(server.url, { env: { BROWSER: "false" } });
  assert.match((await ask(INITIALIZE)).error.message, /no browser could be opened. Run `scry login`/);

  const login = await desk.run(["login", "--url", server.url]);
  assert.match(login.stdout, /^Signed in to 127.0.0.1:\d+. The tokens are in .*secrets.json/);
  assert.equal((await ask(INITIALIZE)).result.serverInfo.name, "kitchen");

  assert.match((await desk.run(["logout", "--url", server.url])).stdout, /^Signed out/);
  assert.deepEqual([issuer.access.size, issuer.refresh.size, desk.filesWith(...issuer.issued)], [0, 0, []]);
  assert.match((await desk.run(["logout", "--url", server.url])).stdout, /^There was no sign-in/);
});

test("a user who declines is asked once, and one who gave a token is not asked", async (t) => {
  const { issuer, server, desk } = await protectedServer(t, "modern");
  issuer.declines = true;
  const declined = await desk.run(["tools", "--url", server.url]);
  assert.equal(declined.code, 1);
  assert.match(declined.stderr, /cannot sign in to 127.0.0.1:\d+: it was declined \(access_denied\)/);
  const refused = await desk.run(["tools", "--url", server.url, "--bearer-env", "KEY"], {
    KEY: "wrong-token",
  });
  assert.match(refused.stderr, /HTTP 401 Unauthorized/);
  assert.equal(issuer.signIns.length, 1);
});

test("the time that a sign-in takes is not held against the server, and a given client is used", async (t) => {
  const { issuer, server, desk } = await protectedServer(t, "modern");
  const client = {
    client_id: "given",
    client_secret: "given-secret",
    redirect_uris: ["http://localhost/callback"],
  };
  issuer.clients.set("given", client);
  // Longer than a client waits for discovery.
  setBrowser(desk.sandbox, "setTimeout(() => fetch(process.argv[2]), 10_500);");
  const flags = [
    "--oauth-client-id",
    "given",
    "--oauth-client-secret-env",
    "PANTRY",
    "--oauth-scope",
    "read extra",
  ];
  const called = await desk.run(
    ["call", "echo", "--args", '{"text":"hi"}', "--timeout", 3, "--url", server.url, ...flags],
    {
      PANTRY: client.client_secret,
    },
  );
  assert.deepEqual(
    [called.stdout, issuer.signIns, issuer.clients.size],
    ["hi\n", ["read extra"], 1],
    called.stderr,
  );
  assert.match(called.stderr, /^scry: sign in at http:/);
  assert.deepEqual(desk.filesWith(client.client_secret), []);
  const runs = JSON.parse((await desk.run(["connections", "--json"])).stdout);
  assert.deepEqual(
    runs.map((run) => run.diagnosis),
    [null],
  );
});
