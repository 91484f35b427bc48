// Rules in the bridge, between the official SDK's client and servers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../window/harness/eventually.mjs";
import { INITIALIZE, openDesk } from "./harness.mjs";
import { KINDS, serve } from "./servers.mjs";

const LONG = Array.from({ length: 60 }, (_, number) => `Step ${number}: stir the thé 🫖\n`).join("");

async function scry(desk, ...args) {
  const { code, stdout, stderr } = await desk.run(args);
  assert.equal(code, 0, stderr);
  return stdout;
}

const add = (desk, ...flags) => scry(desk, "rules", "add", "--server", "kitchen", ...flags);

/** A client that lists the tools again whenever it is told to. */
async function connect(desk, server) {
  const lists = [];
  const listChanged = { tools: { debounceMs: 0, onChanged: (_, tools) => lists.push(tools) } };
  return { ...(await desk.connect(server.url, { listChanged })), lists };
}

for (const kind of KINDS) {
  test(`${kind}: rules reach a running bridge, and keep-alive outlasts the server`, async (t) => {
    const [desk, server] = [openDesk(t), await serve(t, kind)];
    await add(desk, "--tool", "boil", "--hide");
    const { client, call, lists } = await connect(desk, server);
    assert.ok((await client.listTools()).tools.every(({ name }) => name !== "boil"));
    await assert.rejects(call("boil"), /Unknown tool: boil/);

    await add(desk, "--tool", "echo", "--cap", "150");
    await eventually(() => assert.equal(lists.at(-1).at(-1).name, "scry_read_more"));
    let [part, text] = [await client.callTool({ name: "echo", arguments: { text: LONG } }), ""];
    while (part._meta?.["scry/more"]) {
      const { tool, arguments: input } = part._meta["scry/more"];
      text += part.content[0].text;
      part = await client.callTool({ name: tool, arguments: input });
    }
    assert.ok(text.length > LONG.length / 2);
    assert.equal(text + part.content[0].text, LONG);

    await add(desk, "--when", "arg.text:spill", "--fail", "Spilt.");
    assert.equal(await call("echo", { text: "spill" }), "Spilt.");
    assert.deepEqual(server.runs, ["echo"]);

    await add(desk, "--keep-alive");
    const sessions = () => new Set(server.requests.map((it) => it.headers["mcp-session-id"] ?? it.url)).size;
    const before = { sessions: sessions(), requests: server.requests.length };
    lists.length = 0;
    const outcome = kind !== "modern" && call("simmer").catch((error) => error.message);
    if (outcome) await eventually(() => assert.ok(server.runs.includes("simmer")));
    await scry(desk, "restart", "kitchen");
    if (outcome) assert.match(await outcome, /restarted before the response came/);
    await eventually(() => assert.equal(lists.length, 1));
    if (kind === "ws") assert.equal(server.requests.length, before.requests + 1);
    else assert.equal(sessions(), before.sessions + (kind === "modern" ? 0 : 1));

    const { effect, remarks } = JSON.parse(await scry(desk, "rules", "--json")).at(-1);
    assert.deepEqual([effect.restarts, effect.verdict], [1, "helps"]);
    assert.doesNotMatch(remarks.join(), /restarts nothing|no process/);

    server.stop();
    await server.start();
    await eventually(() => assert.equal(lists.length, 2));
    assert.equal(await call("echo", { text: "again" }), "again");
    assert.equal(server.runs.filter((run) => run === "simmer").length, outcome ? 1 : 0);
  });
}

test("a delay holds up nothing else, and a script that has closed its input still gets the answer", async (t) => {
  const [desk, server] = [openDesk(t), await serve(t, "legacy")];
  await add(desk, "--when", "arg.text:slow", "--delay", "400ms");
  const { say, lines, child, exited } = desk.pipe(server.url);
  say(INITIALIZE);
  say({ method: "notifications/initialized" });
  for (const text of ["slow", "quick"]) {
    say({ id: text, method: "tools/call", params: { name: "echo", arguments: { text } } });
  }
  child.stdin.end();
  await exited;
  assert.deepEqual(
    lines.map((line) => JSON.parse(line).id),
    ["hello", "quick", "slow"],
  );
});

test("a credential that a cap cuts in two stays out of the journal, and Scry's own calls meet no rule", async (t) => {
  const [desk, server] = [openDesk(t), await serve(t, "legacy")];
  const key = "Zq8Xw3Kv7Jm2".repeat(30);
  await add(desk, "--cap", "120");
  const { call } = await desk.connect(server.url, { flags: ["--bearer-env", "KEY"], env: { KEY: key } });
  const start = await call("echo", { text: key });
  assert.ok(start.length > 24 && start.length < key.length && key.startsWith(start));
  assert.deepEqual(desk.filesWith(key.slice(0, 24)), []);

  await add(desk, "--hide");
  desk.configure({ kitchen: { type: "http", url: server.url } });
  assert.match(await scry(desk, "tools", "--server", "kitchen"), /Does echo/);
});
