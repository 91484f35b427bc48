// The npm packages in the folder SCRY_PACKAGES, for scripts/check-install --npm. It runs on all three systems.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { connect, connectFromConfig, referenceServer } from "../window/harness/clients.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { createSandbox } from "../window/harness/sandbox.mjs";
import { startRegistry } from "./registry.mjs";

const isWindows = process.platform === "win32";
const [, VERSION] = /^version = "(.*)"/m.exec(
  fs.readFileSync(new URL("../../Cargo.toml", import.meta.url), "utf8"),
);
const [launcher, built] = ["scry-relay", `scry-relay-${process.platform}-${process.arch}`].map((name) =>
  join(process.env.SCRY_PACKAGES, `${name}-${VERSION}.tgz`),
);
assert.ok(fs.existsSync(built), `${built} is missing. Run: scripts/package-cli`);
const registry = await startRegistry([launcher, built]);
after(registry.close);

function open(t) {
  const sandbox = createSandbox();
  t.after(sandbox.remove);
  const [cache, prefix] = [join(sandbox.root, "cache"), join(sandbox.root, "prefix")];
  const bin = isWindows ? prefix : join(prefix, "bin");
  fs.mkdirSync(join(prefix, "lib"), { recursive: true });
  Object.assign(sandbox.env, {
    PATH: `${bin}${delimiter}${sandbox.env.PATH}`,
    npm_config_registry: registry.url,
    npm_config_cache: cache,
    npm_config_prefix: prefix,
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  });
  const options = { cwd: sandbox.project, env: sandbox.env };
  // On Windows npm's commands are batch files, which only a shell starts.
  const start = (program, ...args) =>
    isWindows
      ? spawn([program, ...args.map((word) => `"${word}"`)].join(" "), { ...options, shell: true })
      : spawn(program, args, options);
  async function finish(child, input) {
    child.stdin.end(input);
    const [stdout, stderr, [code]] = await Promise.all([
      buffer(child.stdout),
      buffer(child.stderr),
      once(child, "close"),
    ]);
    return { code, stdout, stderr: String(stderr) };
  }
  async function run(...words) {
    const { code, stdout, stderr } = await finish(start(...words));
    assert.equal(code, 0, stderr);
    return String(stdout);
  }
  /** The words that relay to a server with this source. */
  function relayTo(source) {
    fs.writeFileSync(join(sandbox.project, "server.cjs"), source);
    return ["relay", "--", process.execPath, "server.cjs"];
  }
  return { sandbox, cache, start, finish, run, relayTo };
}

async function echo(connecting, message) {
  const client = await connecting;
  const result = await client
    .callTool({ name: "echo", arguments: { message } })
    .finally(() => client.close());
  assert.equal(result.content[0].text, `Echo: ${message}`);
}

test("npx wraps, finds calls and unwraps, and a wrapped entry works without npm's cache", async (t) => {
  const { sandbox, cache, run } = open(t);
  const npx = (...args) => run("npx", "--yes", "scry-relay", ...args);
  const found = async (text) =>
    JSON.parse(await npx("calls", text, "--json")).map(({ tool, status }) => [tool, status]);
  const config = join(sandbox.project, ".mcp.json");
  const original = JSON.stringify({ mcpServers: { everything: referenceServer("everything") } }, null, 2);
  fs.writeFileSync(config, original);

  await npx("wrap");
  assert.match(fs.readFileSync(config, "utf8"), /"relay"/);
  assert.doesNotMatch(fs.readFileSync(config, "utf8"), /npx|scry-relay/);
  await echo(connectFromConfig(sandbox, "everything"), "cached");
  assert.deepEqual(await found("cached"), [["echo", "ok"]]);

  await eventually(() => fs.rmSync(cache, { recursive: true }));
  await echo(connectFromConfig(sandbox, "everything"), "cleared");
  assert.ok(!fs.existsSync(cache), "the wrapped entry went through npm");
  assert.deepEqual(await found("cleared"), [["echo", "ok"]]);

  await npx("unwrap", "--all");
  assert.equal(fs.readFileSync(config, "utf8"), original);
});

test("installed from its files, the launcher", async (t) => {
  const { sandbox, start, finish, run, relayTo } = open(t);
  await run("npm", "install", "--global", "--offline", launcher, built);
  assert.equal(await run("scry", "--version"), `scry ${VERSION}\n`);

  await t.test("carries a client's session", async () => {
    const { command, args } = referenceServer("everything");
    await echo(connect(sandbox, { command: "scry", args: ["relay", "--", command, ...args] }), "launched");
  });

  await t.test("passes on every byte, stderr and the exit code", async () => {
    const bytes = Buffer.from(Array.from({ length: 1 << 20 }, (_, at) => at % 256));
    const server = relayTo(
      "process.stdin.pipe(process.stdout); console.error('a note'); process.exitCode = 7;",
    );
    const { code, stdout, stderr } = await finish(start("scry", ...server), bytes);
    assert.deepEqual([code, stdout.equals(bytes), stderr], [7, true, "a note\n"]);
    assert.equal((await finish(start("scry", "--no-such-flag"))).code, 2);
  });

  await t.test(
    "passes on signals, and dies of the one that ended the server",
    { skip: isWindows },
    async () => {
      const server =
        relayTo(`process.on("SIGTERM", () => process.exit(21)).on("SIGINT", () => process.exit(22));
      console.log("ready"); process.stdin.resume();`);
      for (const [signal, end] of Object.entries({
        SIGTERM: [21, null],
        SIGINT: [22, null],
        SIGHUP: [null, "SIGHUP"],
      })) {
        const scry = start("scry", ...server);
        await once(scry.stdout, "data");
        scry.kill(signal);
        assert.deepEqual(await once(scry, "exit"), end, signal);
      }
    },
  );

  await t.test("leaves no server behind when it is killed", { skip: isWindows }, async () => {
    // Without `execve` the relay outlives the launcher, and the server sees only its input end.
    const wait = process.execve ? "setInterval(() => {}, 1000)" : "process.stdin.resume()";
    const scry = start("scry", ...relayTo(`console.log(String(process.pid)); ${wait};`));
    const [pid] = await once(scry.stdout, "data");
    scry.kill("SIGKILL");
    await eventually(() => assert.throws(() => process.kill(Number(pid), 0)));
  });
});

test("a server does not inherit the package that npx was asked for", async (t) => {
  const { run, relayTo } = open(t);
  const server = relayTo("console.log(process.env.npm_config_package ?? 'none')");
  assert.equal(await run("npx", "--yes", "--package=scry-relay", "scry", ...server), "none\n");
});

test("without this platform's package, the launcher names it", async (t) => {
  const { start, finish, run } = open(t);
  await run("npm", "install", "--global", "--offline", launcher);
  const { code, stderr } = await finish(start("scry", "--version"));
  assert.equal(code, 2);
  assert.match(stderr, new RegExp(`^scry: the package scry-relay-${process.platform}-\\w+ is missing`));
});
