// A server and its issuer, written by hand so that a test can bend them as real ones are bent.
import { createHash, randomUUID } from "node:crypto";
import express from "express";
import { INITIALIZE } from "./harness.mjs";
import { serve } from "./servers.mjs";

export const RESOURCE = "/.well-known/oauth-protected-resource/mcp";
export const METADATA = "/.well-known/oauth-authorization-server";

/**
 * `bend(world)` may change any member. `world.on[path]` answers in place of the usual route if it returns something.
 * With `apart`, the issuer has an origin of its own. Each result names the account whose token was sent.
 */
export async function bendable(t, bend = () => {}, { apart = false } = {}) {
  const [grants, access] = [new Map(), new Map()];
  const world = {
    grants,
    access,
    on: {},
    seen: [],
    pages: [],
    account: "work",
    tokens: {},
    client: {},
    back: {},
  };
  const routes = {
    [RESOURCE]: (_, response) => response.json(world.resource),
    [METADATA]: (_, response) => response.json(world.metadata),
    "/register": (_, response) => response.status(201).json({ client_id: "registered", ...world.client }),
    "/authorize"({ query }, response) {
      const code = randomUUID();
      world.pages.push({ ...query });
      grants.set(code, { account: world.account, proof: query.code_challenge });
      response.redirect(
        `${query.redirect_uri}?${new URLSearchParams({ code, state: query.state, ...world.back })}`,
      );
    },
    "/token"({ body }, response) {
      const grant = grants.get(body.code ?? body.refresh_token);
      const proof = body.code && createHash("sha256").update(body.code_verifier).digest("base64url");
      if (!grant || grant.proof !== proof) return response.status(400).json({ error: "invalid_grant" });
      grants.delete(body.code ?? body.refresh_token);
      const [access_token, refresh_token] = [randomUUID(), randomUUID()];
      access.set(access_token, grant.account);
      grants.set(refresh_token, { account: grant.account });
      response.json({ access_token, refresh_token, token_type: "Bearer", expires_in: 3600, ...world.tokens });
    },
    "/mcp"({ method, headers, body }, response) {
      if (method !== "POST") return response.sendStatus(405);
      const account = access.get(headers.authorization?.replace("Bearer ", ""));
      if (!account) return response.status(401).set("www-authenticate", world.challenge).end();
      response.json({ jsonrpc: "2.0", id: body.id, result: { account } });
    },
  };
  const listen = async () => {
    const { url } = await serve(t, null, (app, origin) =>
      app.use(express.json(), express.urlencoded(), (request, response) => {
        const { path, headers, body } = request;
        world.seen.push({ origin, path, headers, body });
        if (!world.on[path]?.(request, response))
          (routes[path] ?? (() => response.sendStatus(404)))(request, response);
      }),
    );
    return new URL(url).origin;
  };
  world.origin = await listen();
  world.issuer = apart ? await listen() : world.origin;
  world.url = `${world.origin}/mcp`;
  world.challenge = `Bearer resource_metadata="${world.origin}${RESOURCE}"`;
  world.resource = { resource: world.url, authorization_servers: [world.issuer] };
  world.metadata = {
    issuer: world.issuer,
    authorization_endpoint: `${world.issuer}/authorize`,
    token_endpoint: `${world.issuer}/token`,
    registration_endpoint: `${world.issuer}/register`,
  };
  bend(world);
  return world;
}

/** Starts a bridge, and gives the account that it is served as or else its error's message. */
export async function accountAt(desk, url, options) {
  const { ask, child, exited } = desk.pipe(url, options);
  const { result, error } = await ask(INITIALIZE);
  child.stdin.end();
  await exited;
  return result?.account ?? error.message;
}

/** A route that answers `status` and `body` to the requests that `when` picks. */
export const answering =
  (status, body = {}, when = () => true) =>
  (request, response) =>
    when(request) && response.status(status).json(body);
