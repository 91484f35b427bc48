import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../window/harness/eventually.mjs";
import { offering, rulesOf, sandboxFor, scry, subject, talkTo } from "./harness.mjs";

function configure(sandbox, servers) {
  const entries = Object.entries(servers).map(([name, [command, ...args]]) => [name, { command, args }]);
  writeFileSync(
    join(sandbox.project, ".mcp.json"),
    JSON.stringify({ mcpServers: Object.fromEntries(entries) }),
  );
}

test("the terminal report names the fault, its frame, the fix and the section", async (t) => {
  const { code, stdout } = await scry(sandboxFor(t), ["check", "--", ...subject("stdout-noise")]);
  assert.equal(code, 1);
  assert.equal(
    stdout,
    `error[stdout-noise]: Text on stdout that is not a message
  A line on stdout is not a JSON-RPC message (server's fault, 2 times)
  | Server listening
  fix:  Write logs to stderr. In Node, use console.error rather than console.log.
  spec: https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/stdio#receiving-messages

checks (protocol 2025-11-25, 2026-07-28): 1 error, 0 warnings, 0 notes
`,
  );
});

test("in a long list of tools, the frame shown is the tool at fault", async (t) => {
  const good = { name: "good", description: "Long. ".repeat(1000), inputSchema: { type: "object" } };
  const bad = { name: "bad", description: "Short.", inputSchema: {} };
  const reply = { jsonrpc: "2.0", id: 1, result: { tools: [good, bad] } };
  const sandbox = sandboxFor(t);
  const client = talkTo(sandbox, "long", ["sh", "-c", 'read -r _; echo "$0"', JSON.stringify(reply)]);
  await client.ask("tools/list");
  await client.close();
  const [finding] = (await scry(sandbox, ["check", "--recorded", "--json"])).json().findings;
  assert.deepEqual([finding.rule, JSON.parse(finding.frame), finding.frameCut], ["schema-root", bad, true]);
});

test("a muted rule stops failing its own server only, until it is unmuted", async (t) => {
  const sandbox = sandboxFor(t);
  configure(sandbox, { noisy: subject("stdout-noise"), other: subject("stdout-noise") });
  const check = (server, ...args) => scry(sandbox, ["check", "--server", server, ...args]);
  await check("noisy", "--mute", "stdout-noise");
  const muted = await check("noisy", "--json");
  assert.deepEqual([muted.code, muted.json().findings[0].muted], [0, true]);
  assert.equal((await check("other")).code, 1);
  assert.equal((await check("other", "--ignore", "stdout-noise")).code, 0);
  await check("noisy", "--unmute", "stdout-noise");
  assert.equal((await check("noisy")).code, 1);
});

test("a server's text stays text in every format", async (t) => {
  const sandbox = sandboxFor(t);
  const server = offering([
    { name: '`<img src="x">\u001b[2J`</failure>&[a](b)`', description: "No schema." },
  ]);
  const junit = join(sandbox.root, "report.xml");
  const text = await scry(sandbox, ["check", "--junit", junit, "--", ...server]);
  const markdown = await scry(sandbox, ["check", "--format", "markdown", "--", ...server]);
  const xml = readFileSync(junit, "utf8");
  for (const output of [text.stdout, markdown.stdout, xml]) assert.ok(!output.includes("\u001b"));
  assert.match(xml, /failures="1"/);
  assert.match(xml, /name="schema-root"><failure message="``&lt;img src=&quot;x&quot;&gt;/);
  assert.deepEqual(xml.match(/<\/failure>|<img/g), ["</failure>"]);
  const prose = markdown.stdout
    .replace(/^ {4}.*$/gm, "")
    .replace(/\\./g, "")
    .replace(/`[^`\n]+`/g, "");
  assert.match(prose, /^## A tool's schema is not an object schema$/m);
  assert.doesNotMatch(prose, /<|\[a\]/);
});

test("a server that never answers gets a finding, and is ended", async (t) => {
  const sandbox = sandboxFor(t);
  const stubborn = ["sh", "-c", 'trap "" TERM; echo $$ >> pids; exec sleep 600'];
  const { code, json } = await scry(sandbox, ["check", "--json", "--timeout", "1", "--", ...stubborn]);
  assert.deepEqual(
    [code, json().findings.map(({ message }) => message)],
    [1, ["`initialize` got no response in 1 s"]],
  );
  const pids = readFileSync(join(sandbox.project, "pids"), "utf8").trim().split("\n");
  const states = () => spawnSync("ps", ["-o", "state=", "-p", pids.join()], { encoding: "utf8" }).stdout;
  await eventually(() => assert.match(states(), /^[Z\s]*$/));
});

test("a server of the newer era alone passes", async (t) => {
  const modernOnly = ["sh", "-c", `sed -u 's/"initialize"/"unheard-of"/' | "$0" "$@"`, ...subject()];
  const report = (await scry(sandboxFor(t), ["check", "--json", "--", ...modernOnly])).json();
  assert.deepEqual([report.protocolVersions, report.findings], [["2026-07-28"], []]);
});

test("a command that does not exist fails with the reason", async (t) => {
  const { code, json } = await scry(sandboxFor(t), ["check", "--json", "--", "no-such-server"]);
  assert.deepEqual([code, rulesOf(json())], [1, ["start-failed"]]);
  assert.match(json().findings[0].fix, /^Install it/);
  assert.match(json().findings[0].frame, /cannot start no-such-server: not found/);
});

test("a command that is not executable fails with the fix", async (t) => {
  const sandbox = sandboxFor(t);
  writeFileSync(join(sandbox.project, "server.js"), "");
  const [{ rule, side, fix }] = (await scry(sandbox, ["check", "--json", "--", "./server.js"])).json()
    .findings;
  assert.deepEqual([rule, side], ["start-failed", "client"]);
  assert.match(fix, /chmod \+x/);
});

test("a secret from the server's environment is not in the report", async (t) => {
  const leaky = ["sh", "-c", 'echo "cannot connect with $DB_PASS" >&2; exit 1'];
  const { json } = await scry(sandboxFor(t), ["check", "--json", "--", ...leaky], {
    DB_PASS: "zebramadeup77",
  });
  assert.equal(json().findings[0].frame, "cannot connect with [REDACTED]");
});

test("bad usage exits with 2 and says what to do", async (t) => {
  const sandbox = sandboxFor(t);
  const cases = [
    [[], /say what to check/],
    [["--ignore", "nonesuch", "--recorded"], /there is no rule `nonesuch`/],
    [["--recorded", "--server", "nonesuch"], /nothing is recorded of `nonesuch`/],
    [["--call", "add=[1]", "--", "true"], /must be a JSON object/],
    [["--mute", "flood", "--", "true"], /--server/],
  ];
  for (const [args, cause] of cases) {
    const { code, stderr } = await scry(sandbox, ["check", ...args]);
    assert.equal(code, 2, stderr);
    assert.match(stderr, cause);
  }
});
