import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Client as ModernClient } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { connect, referenceServer, relayed } from "../window/harness/clients.mjs";
import { binary, createSandbox } from "../window/harness/sandbox.mjs";
import { modernServer, openProject } from "./shop.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const notesServer = { command: process.execPath, args: [here("notes-server.mjs")] };
const confirm = () => ({ action: "accept", content: { sure: true } });
const textOf = (result) => result.content[0].text;

/** Has the official client run a session, and gives its capture. */
async function record(server, session, { env = {}, query = [], prepare = () => {}, capabilities } = {}) {
  const sandbox = createSandbox({ project: "laptop" });
  try {
    Object.assign(sandbox.env, env);
    const client = await connect(sandbox, relayed("subject", server(sandbox)), { capabilities });
    prepare(client, sandbox);
    await session((name, args = {}) => client.callTool({ name, arguments: args }), client, sandbox);
    await client.close();
    return sandbox.scry("export", ...query);
  } finally {
    await sandbox.remove();
  }
}

/** Another machine, which has the capture and nothing else. */
function machine(t, capture) {
  const project = openProject(t, {});
  project.write("test.jsonl", capture);
  const read = (name) => readFileSync(join(project.sandbox.project, name), "utf8");
  async function replay({ command, args }, flags = [], env = {}) {
    const ran = await project.run(["replay", "test.jsonl", "--json", ...flags, "--", command, ...args], env);
    const entries = ran.stdout ? JSON.parse(ran.stdout) : [];
    const others = entries.filter(({ verdict }) => verdict !== "same");
    return { ...ran, entries, others, found: others.map((it) => `${it.verdict} ${it.tool ?? it.method}`) };
  }
  return { ...project, read, replay };
}

function passes({ code, others, stderr }) {
  assert.deepEqual([code, others], [0, []], stderr);
}

/** A reference server with one piece of its source replaced. */
function planted({ root }, name, [file, old, replacement], ...args) {
  const original = dirname(referenceServer(name).args[0]);
  const folder = join(root, `planted-${readdirSync(root).length}`);
  cpSync(dirname(original), folder, { recursive: true, filter: (path) => !path.endsWith("node_modules") });
  symlinkSync(join(original, "../../.."), join(folder, "node_modules"));
  const source = readFileSync(join(original, file), "utf8");
  assert.ok(source.includes(old), old);
  writeFileSync(
    join(folder, "dist", file),
    source.replace(old, () => replacement),
  );
  return { command: process.execPath, args: [join(folder, "dist/index.js"), ...args] };
}

let notes;
before(async () => {
  notes = await record(
    () => notesServer,
    async (call, client) => {
      await client.listTools();
      const { id } = (await call("create", { title: "tea" })).structuredContent;
      await call("create", { title: "mug" });
      await call("get", { id });
      await call("get", { id: "7c9e6679-7425-40de-944b-e07fc1f90ae7" });
      await call("list");
      await client.readResource({ uri: `note://${id}/title` });
      await call("check", { path: textOf(await call("export")).replace("Exported to ", "") });
    },
  );
});

test("a stateful session passes with no store, says what was fresh, and needs consent to write", async (t) => {
  const { replay, sandbox, logged } = machine(t, notes);
  const refused = await replay(notesServer);
  assert.deepEqual([refused.code, logged("writes")], [2, []]);
  assert.match(refused.stderr, /--yes/);

  const ran = await replay(notesServer, ["--yes"]);
  passes(ran);
  assert.equal(ran.entries.length, 9);
  const kinds = new Set(ran.entries.flatMap(({ fresh }) => fresh.map(({ kind }) => kind)));
  assert.deepEqual([...kinds].sort(), ["id", "path", "time"]);
  assert.ok(!existsSync(join(sandbox.data, "traces.db")) && !existsSync(join(sandbox.data, "journal")));
  assert.equal((await replay(notesServer, ["--yes", "--stable", "createdAt"])).code, 1);
});

test("each planted regression of the stateful server fails where it is", async (t) => {
  const { replay } = machine(t, notes);
  const faults = {
    "wrong-id": ["changed get"],
    "time-moves": ["changed get"],
    "no-failure": ["changed get"],
    swap: ["changed list"],
    count: ["changed list"],
    schema: ["changed tools/list"],
    hash: ["changed create", "changed create", "changed get"],
    "stored-date": ["changed create", "changed create", "changed get"],
  };
  const check = async ([FAULT, expected]) => {
    const { code, found } = await replay(notesServer, ["--yes"], { FAULT });
    assert.deepEqual([code, found], [1, expected], FAULT);
  };
  await Promise.all(Object.entries(faults).map(check));
});

test("a crash, a hang and a slow call are failures in a whole report, and are never accepted", async (t) => {
  const { replay, read } = machine(t, notes);
  const fails = async (FAULT, flags, expected) => {
    const all = ["--yes", "--update", "--junit", `${FAULT}.xml`, ...flags];
    const { code, entries } = await replay(notesServer, all, { FAULT });
    assert.deepEqual(
      [code, entries.length, entries.find(({ tool }) => tool === "list").verdict],
      [1, 9, "failed"],
    );
    assert.match(read(`${FAULT}.xml`), expected);
  };
  await Promise.all([
    fails("crash", [], /exited with code 3.*notes is not iterable/s),
    fails("hang", ["--timeout", "2"], /no response within 2 s.*waiting for a lock/s),
    fails("slow", ["--budget", "600ms"], /over the budget of 600 ms/),
  ]);
  assert.equal(read("test.jsonl"), notes);
});

test("an update changes only what changed, and gives a capture that passes, imports and mocks", async (t) => {
  const updated = async (FAULT, original = notes) => {
    const project = machine(t, original);
    const update = () => project.replay(notesServer, ["--yes", "--update"], { FAULT });
    assert.equal((await update()).code, 0, FAULT);
    const text = project.read("test.jsonl");
    passes(await update());
    assert.equal(project.read("test.jsonl"), text);
    const lines = text.split("\n").filter((line) => !original.includes(line));
    return { ...project, text, changed: lines.map((line) => JSON.parse(line).type) };
  };
  const [field, schema, , failure] = await Promise.all([
    updated("new-field", `\ufeff${notes.replaceAll("\n", "\r\n")}`),
    updated("schema"),
    updated("id-format"),
    updated("no-failure"),
  ]);
  assert.deepEqual(
    [field.changed, schema.changed],
    [
      ["call", "frame"],
      ["call", "frame"],
    ],
  );
  assert.ok(field.text.startsWith("\ufeff") && !/[^\r]\n/.test(field.text));
  assert.equal((await failure.run(["import", "capture", "test.jsonl"])).code, 0);
  assert.deepEqual(await failure.json("calls", "status:error"), []);
  const mock = { command: binary("scry"), args: ["mock", join(schema.sandbox.project, "test.jsonl")] };
  passes(await schema.replay(mock, ["--yes"]));
});

test("tools that were listed after the last call are compared after it", async (t) => {
  const growing = { command: process.execPath, args: [here("../mock/notes-server.mjs")] };
  const capture = await record(
    () => growing,
    async (call, client) => {
      await call("write", { note: "tea" });
      await client.listTools();
    },
  );
  passes(await machine(t, capture).replay(growing, ["--yes"]));
  const other = machine(t, capture.replaceAll("Deletes all", "Deletes one"));
  assert.deepEqual((await other.replay(growing, ["--yes"])).found, ["changed tools/list"]);
});

test("a recorded crash is sent again, and its fix can be accepted", async (t) => {
  const session = (call) => assert.rejects(call("list"));
  const { replay, run, json } = machine(
    t,
    await record(() => notesServer, session, { env: { FAULT: "crash" } }),
  );
  assert.deepEqual((await replay(notesServer, [], { FAULT: "crash" })).found, ["failed list"]);
  assert.deepEqual((await replay(notesServer, ["--update"])).found, ["changed list"]);
  passes(await replay(notesServer));
  await run(["import", "capture", "test.jsonl"]);
  assert.equal((await json("calls", "tool:list"))[0].status, "ok");
});

test("the JUnit report is valid whatever the traffic holds, and is written for a bad capture too", async (t) => {
  const { replay, write, sandbox } = machine(t, notes);
  const counts = () => {
    const script = `import xml.etree.ElementTree as x; r = x.parse("out/report.xml").getroot()
print([[int(r.get(n + "s")), len(r.findall(".//" + n.replace("test", "testcase")))] for n in ["test", "failure", "error"]])`;
    return JSON.parse(
      execFileSync("python3", ["-c", script], { cwd: sandbox.project, env: sandbox.env }),
    ).flat();
  };
  const flags = ["--yes", "--junit", "out/report.xml"];
  assert.equal((await replay(notesServer, flags, { FAULT: "markup" })).code, 1);
  assert.deepEqual(counts(), [9, 9, 1, 1, 0, 0]);

  const lines = notes.trim().split("\n");
  for (const [kept, problem] of [
    [[lines[0], lines.at(-1)], /no tool call, prompt or resource read/],
    [lines.with(3, "{"), /line 4/],
  ]) {
    write("test.jsonl", kept.join("\n"));
    const { code, stderr } = await replay(notesServer, flags);
    assert.deepEqual([code, counts()], [2, [1, 1, 0, 0, 1, 1]]);
    assert.match(stderr, problem);
  }
});

test("a capture's command is never run, and --server picks one of its servers", async (t) => {
  const other = notes.replaceAll('"subject"', '"other"').replaceAll(/"(key|connection)":"/g, "$&2");
  const { run, replay, configure, logged } = machine(t, notes + other);
  const alone = await run(["replay", "test.jsonl", "--yes"]);
  assert.deepEqual([alone.code, logged("writes")], [2, []]);
  assert.match(alone.stderr, /never runs a command from a recording/);
  assert.match((await replay(notesServer, ["--yes"])).stderr, /several servers \(other, subject\)/);
  passes(await replay(notesServer, ["--yes", "--server", "other"]));
  configure({ subject: notesServer });
  const { code, stdout } = await run(["replay", "test.jsonl", "--yes", "--server", "subject"]);
  assert.deepEqual([code, logged("writes").length], [0, 4]);
  assert.match(stdout, /^ {2}fresh id: \S{36} → \S{36}$/m);
});

test("masked arguments come from the environment or the server, and answers are given again", async (t) => {
  const capture = await record(
    () => notesServer,
    async (call) => {
      await call("whoami", JSON.parse(textOf(await call("login", { password: "first-secret" }))));
      assert.equal(textOf(await call("purge")), "purged");
    },
    {
      env: { PASSWORD: "first-secret" },
      capabilities: { elicitation: {} },
      prepare: (client) => client.setRequestHandler(ElicitRequestSchema, confirm),
    },
  );
  const { replay, sandbox } = machine(t, capture);
  const without = await replay(notesServer, ["--yes"]);
  assert.deepEqual([without.code, without.found], [2, ["skipped login", "skipped whoami"]]);
  assert.match(without.others[0].reason, /--arg-env password=VARIABLE/);

  const flags = ["--yes", "--arg-env", "password=GIVEN"];
  const env = { GIVEN: "plum tree", PASSWORD: "plum tree" };
  passes(await replay(notesServer, flags, env));
  assert.deepEqual((await replay(notesServer, flags, { ...env, FAULT: "never-asks" })).found, [
    "failed purge",
  ]);
  const echoed = await replay(notesServer, [...flags, "--update", "--junit", "report.xml"], {
    GIVEN: "plum tree",
  });
  assert.equal(textOf(echoed.entries[0].replay.result), "[REDACTED] is wrong");
  const files = readdirSync(sandbox.root, { recursive: true, withFileTypes: true }).filter((it) =>
    it.isFile(),
  );
  const written = files.map((file) => readFileSync(join(file.parentPath, file.name), "utf8"));
  assert.doesNotMatch([echoed.stdout, echoed.stderr, ...written].join("\n"), /plum/);
});

test("a modern client's answer is given again", async (t) => {
  const { sandbox } = openProject(t, {});
  const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } };
  const client = new ModernClient({ name: "modern", version: "1.0.0" }, options);
  client.setRequestHandler("elicitation/create", confirm);
  const entry = { ...relayed("deployer", modernServer), cwd: sandbox.project, env: sandbox.env };
  await client.connect(new StdioClientTransport(entry));
  await client.callTool({ name: "deploy", arguments: {} });
  await client.close();
  const ran = await machine(t, sandbox.scry("export")).replay(modernServer, ["--yes"]);
  passes(ran);
  assert.equal(textOf(ran.entries.at(-1).replay.result), "deployed");
});

test("the memory server passes, and fails with each planted regression", async (t) => {
  const file = ({ root }, name) => ({ MEMORY_FILE_PATH: join(root, `${name}.jsonl`) });
  const server = (sandbox) => {
    Object.assign(sandbox.env, file(sandbox, "memory"));
    return referenceServer("memory");
  };
  const capture = await record(server, async (call, client) => {
    await client.listTools();
    const entities = ["Tea", "Mug"].map((name) => ({ name, entityType: "item", observations: ["is hot"] }));
    await call("create_entities", { entities });
    await call("create_relations", { relations: [{ from: "Tea", to: "Mug", relationType: "in" }] });
    await call("search_nodes", { query: "tea" });
    await call("add_observations", { observations: [{ entityName: "Pot", contents: ["x"] }] });
    await call("delete_entities", { entityNames: ["Mug"] });
    await call("read_graph");
  });
  const { replay, sandbox } = machine(t, capture);
  const plant = (old, replacement) => planted(sandbox, "memory", ["index.js", old, replacement]);
  const servers = [
    referenceServer("memory"),
    plant("e.name.toLowerCase().includes", "e.name.includes"),
    plant("!entityNames.includes(r.to)", "true"),
    plant("Read the entire knowledge graph", "Read it"),
  ];
  const ran = await Promise.all(servers.map((server, at) => replay(server, ["--yes"], file(sandbox, at))));
  assert.deepEqual(
    ran.map(({ code, found }) => [code, ...found]),
    [[0], [1, "changed search_nodes"], [1, "changed read_graph"], [1, "changed tools/list"]],
  );
});

test("the filesystem server passes under another root, and fails with each planted regression", async (t) => {
  const folder = ({ root }, name) =>
    mkdirSync(join(root, name, "files"), { recursive: true }) && join(root, name, "files");
  let root;
  const capture = await record(
    (sandbox) => {
      root = folder(sandbox, "my disk");
      return referenceServer("filesystem", root);
    },
    async (call, client) => {
      await client.listTools();
      const path = join(root, "a.txt");
      await call("list_allowed_directories");
      await call("write_file", { path, content: "one\ntwo\n" });
      await call("edit_file", { path, edits: [{ oldText: "two", newText: "three" }] });
      await call("get_file_info", { path });
      await call("search_files", { path: root, pattern: "*.txt" });
      await call("read_text_file", { path: join(root, "missing.txt") });
    },
    {
      env: { TZ: "Asia/Tokyo" },
      capabilities: { roots: {} },
      prepare: (client) =>
        client.setRequestHandler(ListRootsRequestSchema, () => ({
          roots: [{ uri: `${pathToFileURL(root)}` }],
        })),
    },
  );
  const { replay, sandbox } = machine(t, capture);
  const plant = (name, ...change) => planted(sandbox, "filesystem", change, folder(sandbox, name));
  const servers = [
    referenceServer("filesystem", folder(sandbox, "ci")),
    plant("size", "lib.js", "size: stats.size", "size: stats.size + 1"),
    plant("time", "lib.js", "modified: stats.mtime", "modified: new Date(0)"),
    plant("path", "index.js", "wrote to $", "wrote to /mnt$"),
  ];
  const ran = await Promise.all(servers.map((server) => replay(server, ["--yes"])));
  assert.deepEqual(
    ran.map(({ code, found }) => [code, ...found]),
    [[0], [1, "changed get_file_info"], [1, "changed get_file_info"], [1, "changed write_file"]],
  );
  assert.equal(readFileSync(join(sandbox.root, "ci/files/a.txt"), "utf8"), "one\nthree\n");
  const unplaced = await replay(referenceServer("filesystem"));
  assert.deepEqual([unplaced.code, unplaced.entries], [2, []]);
  assert.match(unplaced.stderr, /as a root, which is outside this folder/);
});

test("stored calls are replayed with fresh values too", async (t) => {
  const { run, configure } = machine(t, notes);
  configure({ subject: notesServer });
  await run(["import", "capture", "test.jsonl"]);
  const { code, stdout } = await run(["replay", "--query", "server:subject", "--yes"]);
  assert.equal(code, 0, stdout);
});
