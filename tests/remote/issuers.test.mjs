// Issuers that the official SDK's client signs in to, and those that no sign-in by Scry can work with.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { accountAt, answering, bendable, METADATA, RESOURCE } from "./bendable.mjs";
import { INITIALIZE, openDesk } from "./harness.mjs";

const SECRET = "a+secret~of/ours";
const refusingClient = (when) => answering(401, { error: "invalid_client" }, when);
const isRefresh = ({ body }) => body.grant_type === "refresh_token";
const basic = (pair) => `Basic ${btoa(pair)}`;

/** Each is signed in to with one page, and then refreshed with none. */
const TOLERATED = {
  "lenient token fields": (it) => {
    it.tokens = { expires_in: "3599.5", token_type: undefined, scope: null, id_token: 7 };
  },
  "odd metadata that is not needed": (it) => {
    Object.assign(it.metadata, { issuer: `${it.issuer}/`, scopes_supported: "all", revocation_endpoint: "" });
    it.client = { client_secret: "", client_secret_expires_at: null };
  },
  "compressed metadata": (it) => {
    it.on[METADATA] = (_, response) =>
      response.set("content-encoding", "gzip").end(gzipSync(JSON.stringify(it.metadata)));
  },
  "the method that the registration names": (it) => {
    it.metadata.token_endpoint_auth_methods_supported = ["client_secret_basic", "client_secret_post"];
    it.client = { client_secret: SECRET, token_endpoint_auth_method: "client_secret_post" };
    it.on["/token"] = answering(400, {}, ({ body }) => body.client_secret !== SECRET);
  },
  "a secret that is not escaped": (it) => {
    it.client = { client_secret: SECRET };
    it.on["/token"] = answering(
      400,
      {},
      ({ headers }) => headers.authorization !== basic(`registered:${SECRET}`),
    );
  },
  "a secret that is escaped": (it) => {
    it.client = { client_secret: "a+b" };
    it.on["/token"] = refusingClient(({ headers }) => headers.authorization !== basic("registered:a%2Bb"));
  },
  "only localhost as the redirect": (it) => {
    it.on["/register"] = answering(400, {}, ({ body }) => !body.redirect_uris[0].includes("localhost"));
  },
  "a refresh that needs its scope": (it) => {
    it.resource.scopes_supported = ["read"];
    it.on["/token"] = answering(400, {}, (request) => isRefresh(request) && request.body.scope !== "read");
  },
  "a refresh that refuses a scope": (it) => {
    it.resource.scopes_supported = ["read"];
    it.on["/token"] = answering(400, { error: "invalid_request" }, ({ body }) => body.scope);
  },
  "a resource that is compared as text": (it) => {
    it.resource.resource = it.origin;
    it.on["/token"] = answering(400, {}, ({ body }) => body.resource !== it.origin);
  },
  "no metadata, and no use for a resource": (it) => {
    it.on[RESOURCE] = it.on[METADATA] = answering(404);
    it.on["/token"] = answering(400, { error: "invalid_target" }, ({ body }) => body.resource);
  },
  "resource metadata that fails": (it) => {
    it.challenge = "Bearer";
    it.on[RESOURCE] = answering(500);
  },
  "resource metadata that wants the query": (it) => {
    it.challenge = "Bearer";
    it.url += "?team=1";
    it.metadata.issuer += "/team";
    it.resource.authorization_servers = [it.metadata.issuer];
    it.on[RESOURCE] = answering(404, {}, ({ query }) => !query.team);
    it.on[METADATA] = answering(404);
    it.on[`${METADATA}/team`] = answering(502);
    it.on["/team/.well-known/openid-configuration"] = answering(200, it.metadata);
  },
  "a token endpoint that has moved": (it) => {
    it.metadata.token_endpoint = `${it.issuer}/old`;
    it.on["/old"] = (_, response) => response.status(308).location("/token").end();
  },
};

test("issuers that the SDK tolerates are signed in to and refreshed", { concurrency: 4 }, async (t) => {
  const check = ([name, bend]) =>
    t.test(name, async (t) => {
      const world = await bendable(t, bend);
      const { ask } = openDesk(t).pipe(world.url);
      for (const _ of ["signed in", "refreshed"]) {
        const answer = await ask(INITIALIZE);
        assert.deepEqual(
          [answer.result, world.pages.length],
          [{ account: "work" }, 1],
          answer.error?.message,
        );
        world.access.clear();
      }
      assert.ok(world.seen.every(({ headers }) => headers["user-agent"]));
    });
  await Promise.all(Object.entries(TOLERATED).map(check));
});

test("the user's headers go to the server's own origin, and to no other", async (t) => {
  const desk = openDesk(t);
  for (const apart of [false, true]) {
    const elsewhere = (it) => {
      it.challenge = `Bearer scope="read", resource_metadata="${it.issuer}${RESOURCE}"`;
      it.metadata.scopes_supported = ["offline_access"];
      it.metadata.authorization_endpoint += "?policy=staff";
    };
    const world = await bendable(t, elsewhere, { apart });
    assert.equal(await accountAt(desk, world.url, { flags: ["-H", "X-Gate: open-sesame"] }), "work");
    for (const { origin, path, headers } of world.seen.filter(({ path }) => path !== "/authorize")) {
      assert.equal("x-gate" in headers, origin === world.origin, path);
    }
    const [{ scope, prompt, policy, resource }] = world.pages;
    assert.deepEqual(
      [scope, prompt, policy, resource],
      ["read offline_access", "consent", "staff", world.url],
    );
  }
});

test("a refresh token that is refused in any way leads to a page, and a busy issuer to none", async (t) => {
  const world = await bendable(t);
  const { ask } = openDesk(t).pipe(world.url);
  await ask(INITIALIZE);
  const refusals = [
    answering(200, { error: "bad" }, isRefresh),
    answering(401, {}, isRefresh),
    answering(500, {}, isRefresh),
  ];
  for (const [at, refusal] of refusals.entries()) {
    world.on["/token"] = refusal;
    world.access.clear();
    assert.deepEqual([(await ask(INITIALIZE)).result, world.pages.length], [{ account: "work" }, at + 2]);
  }
  world.on["/token"] = answering(503);
  world.access.clear();
  assert.match((await ask(INITIALIZE)).error.message, /cannot refresh the token now: .* HTTP 503/);
  delete world.on["/token"];
  assert.deepEqual([(await ask(INITIALIZE)).result, world.pages.length], [{ account: "work" }, 4]);
});

test("a refresh token is never sent to another issuer", async (t) => {
  const [desk, world, other] = [openDesk(t), await bendable(t), await bendable(t)];
  await accountAt(desk, world.url);
  world.access.clear();
  world.resource.authorization_servers = [other.issuer];
  await accountAt(desk, world.url);
  const tokens = [...world.grants.keys()];
  assert.deepEqual(
    [other.pages.length, other.seen.filter(({ body }) => tokens.includes(body?.refresh_token))],
    [1, []],
  );
});

const HOPELESS = [
  [
    (it) => (it.on["/register"] = answering(403, { error: "unlisted" })),
    /did not register Scry.*403.*\(unlisted\)/,
  ],
  [(it) => delete it.metadata.registration_endpoint, /lets no new client register/],
  [
    (it) => (it.metadata.issuer = "https://other.example"),
    /is for another issuer, `https:\/\/other.example`/,
  ],
  [(it) => (it.resource.resource = "https://other.example"), /is for another server/],
  [(it) => (it.metadata.code_challenge_methods_supported = ["plain"]), /does not offer PKCE/],
  [(it) => (it.back.iss = "https://other.example"), /came back from another issuer/],
  [(it) => (it.metadata.authorization_response_iss_parameter_supported = true), /promises to name itself/],
  [(it) => (it.on["/token"] = refusingClient()), /gave no token.*invalid_client/],
  [(it) => (it.tokens.access_token = "not-its-own"), /refuses the token that its own sign-in gave/],
];

test("a sign-in that can never work names its cause and the way back", async (t) => {
  const desk = openDesk(t);
  for (const [bend, cause] of HOPELESS) {
    const message = await accountAt(desk, (await bendable(t, bend)).url);
    assert.match(message, cause);
    assert.match(message, /`scry unwrap --server kitchen`/);
  }
  for (const { diagnosis } of await desk.json("connections")) {
    assert.equal(diagnosis.cause, "sign_in_unsupported");
    assert.match(diagnosis.fix, /`scry unwrap --server kitchen`/);
  }
  assert.equal((await desk.json("calls", "status:lost error:unauthorized")).length, HOPELESS.length);
});

test("the command that the error names unwraps an entry of the user's own", async (t) => {
  const desk = openDesk(t);
  const file = join(desk.sandbox.home, ".claude.json");
  const original = JSON.stringify({
    mcpServers: { kitchen: { type: "http", url: "https://kitchen.example/mcp" } },
  });
  writeFileSync(file, original);
  await desk.run(["wrap", file, "--remote"]);
  assert.match(readFileSync(file, "utf8"), /"relay"/);
  await desk.run(["unwrap", "--server", "kitchen"]);
  assert.equal(readFileSync(file, "utf8"), original);
});

test("a sign-in that may work later names the first thing that failed, and no way back", async (t) => {
  const desk = openDesk(t);
  const down = (it) => {
    it.on[RESOURCE] = answering(503);
    it.on[METADATA] = it.on["/register"] = answering(404);
  };
  for (const [bend, cause] of [
    [down, /resource metadata cannot be read: .* HTTP 503/],
    [(it) => (it.on[METADATA] = answering(503)), /issuer's metadata cannot be read/],
    [(it) => (it.on["/register"] = answering(429)), /did not register Scry.*429/],
  ]) {
    const message = await accountAt(desk, (await bendable(t, bend)).url);
    assert.match(message, cause);
    assert.doesNotMatch(message, /unwrap/);
  }
});
