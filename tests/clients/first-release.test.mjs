// What the first release wrapped still starts, and unwraps to the byte.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { connect } from "../window/harness/clients.mjs";
import { createScene } from "../window/harness/scene.mjs";
import { listen, script } from "./server.mjs";

const remote = await listen();
after(remote.close);

const VARIABLES = {
  TOKEN: "hush",
  REGION: "eu",
  SERVER: script,
  URL: remote.url,
  AUTHORIZATION: "Bearer hush",
};
const TOML_TO_JSON = "import json, sys, tomllib; json.dump(tomllib.load(sys.stdin.buffer), sys.stdout)";

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** The name under which a remote entry's earlier text is saved. */
function savedName(...parts) {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(new BigUint64Array([BigInt(Buffer.byteLength(part))])).update(part);
  return `${hash.digest("hex").slice(0, 32)}.json`;
}

/** Puts the files where that release left them, in a project whose configs git tracks. */
function restore({ home, data, project, env }) {
  const text = readFileSync(
    new URL("../fixtures/clients/wrapped-by-first-release.json", import.meta.url),
    "utf8",
  );
  const { configs, settings } = JSON.parse(text.replaceAll("@HOME@", home).replaceAll("@DATA@", data));
  write(join(data, "settings.json"), JSON.stringify(settings));
  for (const [file, { after, savedEntry }] of Object.entries(configs)) {
    write(join(home, file), after);
    if (savedEntry)
      write(join(data, "backups/entries", savedName(join(home, file), "docs")), JSON.stringify(savedEntry));
  }
  execFileSync("sh", ["-c", "git init --quiet && git add --all"], { cwd: project, env });
  return configs;
}

async function whoami(sandbox, { command, args, env = {} }) {
  const expand = (text) => text.replace(/\$\{(?:env:)?(\w+)[^}]*}/g, (_, name) => VARIABLES[name]);
  const own = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expand(value)]));
  const client = await connect(
    { ...sandbox, env: { ...sandbox.env, ...VARIABLES, ...own } },
    { command, args: args.map(expand) },
  );
  try {
    return (await client.callTool({ name: "whoami" })).content[0].text;
  } finally {
    await client.close();
  }
}

function assertUnwraps(sandbox, configs) {
  sandbox.scry("unwrap", "--all");
  for (const [file, { before }] of Object.entries(configs)) {
    assert.equal(readFileSync(join(sandbox.home, file), "utf8"), before);
  }
}

test("its stdio entries, remote entries and private copies run, are recorded and unwrap exactly", async (t) => {
  const { sandbox } = createScene(t);
  const configs = restore(sandbox);
  const recorded = () => JSON.parse(sandbox.scry("calls", "tool:whoami", "status:ok", "--json")).length;
  // This also puts the relay in place.
  assert.equal(recorded(), 0);
  const tables = [
    JSON.parse(configs[".claude.json"].after).projects[sandbox.project].mcpServers,
    JSON.parse(configs["shop/.cursor/mcp.json"].after).mcpServers,
    JSON.parse(execFileSync("python3", ["-c", TOML_TO_JSON], { input: configs[".codex/config.toml"].after }))
      .mcp_servers,
  ];
  for (const { shop, docs } of tables) {
    assert.deepEqual(
      [await whoami(sandbox, shop), await whoami(sandbox, docs)],
      ["hush in eu", "Bearer hush"],
    );
  }
  assert.equal(recorded(), 6);
  assertUnwraps(sandbox, configs);
});

test("wrapping again makes its private copies follow their file, and they still unwrap exactly", async (t) => {
  const { sandbox } = createScene(t);
  const configs = restore(sandbox);
  const rows = () =>
    JSON.parse(sandbox.scry("wrap", "--json"))[0].servers.map(({ state, offer }) => `${state} ${offer}`);
  assert.deepEqual(rows(), ["private repair", "private repair"]);
  assert.deepEqual(rows(), ["private null", "private null"]);
  const { docs } = JSON.parse(readFileSync(join(sandbox.home, ".claude.json"), "utf8")).projects[
    sandbox.project
  ].mcpServers;
  assert.ok(docs.args.includes("--copy-of"));
  assert.equal(await whoami(sandbox, docs), "Bearer hush");
  assertUnwraps(sandbox, configs);
});
