// `scry serve content` and `scry library`.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, eventually, refusal, sandboxFor, scry, subscribe, testEachWay } from "./harness.mjs";
import { FILTERS, ITEMS, stock } from "./library.mjs";

const data = async (...asked) => (await call(...asked)).data;
const titles = async (client, search) =>
  (await data(client, "search_items", search)).items.map((item) => item.title);

test("search_items chooses by words, type, tags, filter and page", async (t) => {
  const sandbox = sandboxFor(t);
  stock(sandbox, ITEMS, FILTERS);
  const client = await sandbox.connect(["content"]);
  const [study] = (await data(client, "list_filters")).filters;
  for (const [search, expected] of [
    [{}, ["Beta", "Alpha", "Gamma"]],
    [{ query: "GENERATOR lazi" }, ["Alpha"]],
    [{ query: '" OR * NEAR(' }, []],
    [{ type: "bookmark" }, ["Gamma"]],
    [{ tags: ["web", "reference"], tag_match: "any" }, ["Beta", "Gamma"]],
    [{ filter_id: study.id, tags: ["Web"] }, ["Beta"]],
    [{ archived: true, type: "note" }, ["Shelved note"]],
    [{ sort_by: "title", sort_order: "desc", limit: 1, offset: 1 }, ["Beta"]],
  ]) {
    assert.deepEqual(await titles(client, search), expected, JSON.stringify(search));
  }
  const { total, has_more } = await data(client, "search_items", { limit: 2 });
  assert.deepEqual({ total, has_more }, { total: 3, has_more: true });
  assert.equal((await data(client, "list_tags")).tags[0].name, "python");
  assert.match(await refusal(client, "search_items", { filter_id: "x" }), /no filter `x`/);
});

test("an agent creates, reads and edits items", async (t) => {
  const client = await sandboxFor(t).connect(["content"]);
  const note = { title: "Steps", content: "one\ntwo\nthree two\n", tags: ["Ops", "ops"] };
  const { id, tags } = await data(client, "create_note", note);
  assert.deepEqual(tags, ["ops"]);
  assert.equal((await data(client, "get_item", { id, start_line: 2, end_line: 2 })).content, "two\n");
  assert.equal((await data(client, "get_item", { id, include_content: false })).content, undefined);
  assert.match(await refusal(client, "get_item", { id, start_line: 9 }), /from 1 to 3/);
  assert.match(await refusal(client, "get_item", { id, type: "bookmark" }), /that of a note/);
  const found = await data(client, "search_in_content", { id, query: "THREE", context_lines: 1 });
  assert.deepEqual(found.matches, [{ field: "content", line: 3, context: "two\nthree two" }]);

  assert.match(await refusal(client, "edit_content", { id, old_str: "two", new_str: "2" }), /lines 2, 3/);
  assert.match(await refusal(client, "edit_content", { id, old_str: "four", new_str: "" }), /does not occur/);
  await call(client, "edit_content", { id, old_str: "one", new_str: "1" });
  await call(client, "update_item", { id, type: "note", description: "How to", archived: true });
  const { title, description, content, state } = await data(client, "get_item", { id });
  assert.deepEqual(
    [title, description, content, state],
    ["Steps", "How to", "1\ntwo\nthree two\n", "archived"],
  );

  const link = await data(client, "create_bookmark", { url: "https://example.com" });
  assert.ok((await refusal(client, "create_bookmark", { url: "https://example.com/" })).includes(link.id));
  assert.match(await refusal(client, "create_bookmark", { url: "javascript:alert(1)" }), /not an address/);
  assert.match(await refusal(client, "update_item", { id, url: link.url }), /belongs to a bookmark/);
});

test("a stale edit is refused with the current version, whether or not it names its own", async (t) => {
  const sandbox = sandboxFor(t);
  const [one, other] = [await sandbox.connect(["content"]), await sandbox.connect(["content"])];
  const { id, updated_at } = await data(one, "create_note", { title: "Plan", content: "first" });
  await call(other, "update_item", { id, content: "their text", expected_updated_at: updated_at });

  // Replacing a passage is safe, but shows the agent nothing of the rest.
  await call(one, "edit_content", { id, old_str: "text", new_str: "edit" });
  for (const version of [{}, { expected_updated_at: updated_at }]) {
    const said = await refusal(one, "update_item", { id, content: "mine", ...version });
    assert.equal(JSON.parse(said.split("\n")[1]).content, "their edit");
  }
  const current = await data(one, "get_item", { id });
  assert.equal(current.content, "their edit");
  await call(one, "update_item", { id, content: "merged", expected_updated_at: current.updated_at });
  assert.match(await refusal(one, "update_item", { id, expected_updated_at: "today" }), /such as 2026/);
});

testEachWay("items are resources that report another process's edits", async (sandbox, way) => {
  const [client, other] = [await sandbox.connect(["content"], way), await sandbox.connect(["content"])];
  const quiet = await data(other, "create_bookmark", { url: "https://example.com", title: "Link" });
  const { id } = await data(other, "create_note", { title: "Plan", content: "first", tags: ["a"] });
  const uris = (await client.listResources()).resources.map((resource) => resource.uri);
  assert.deepEqual(uris, [`scry://bookmarks/${quiet.id}`, `scry://notes/${id}`]);
  const ref = {
    type: "ref/resource",
    uri: (await client.listResourceTemplates()).resourceTemplates[1].uriTemplate,
  };
  assert.deepEqual(
    (await client.complete({ ref, argument: { name: "id", value: "pla" } })).completion.values,
    [id],
  );

  const updated = await subscribe(client, uris[1]);
  await call(other, "edit_content", { id, old_str: "first", new_str: "second" });
  await eventually(() => assert.deepEqual([...new Set(updated)], [uris[1]]));
  assert.equal((await client.readResource({ uri: uris[1] })).contents[0].text, "# Plan\n\nTags: a\n\nsecond");
  await assert.rejects(client.readResource({ uri: `scry://bookmarks/${id}` }), /no resource/);
});

test("a long list of resources comes in pages", async (t) => {
  const sandbox = sandboxFor(t);
  stock(
    sandbox,
    Array.from({ length: 230 }, (_, n) => ({ title: `Note ${n}` })),
  );
  const client = await sandbox.connect(["content"]);
  const first = await client.request({ method: "resources/list", params: {} });
  const second = await client.request({ method: "resources/list", params: { cursor: first.nextCursor } });
  assert.deepEqual([first.resources.length, second.nextCursor], [200, undefined]);
  assert.equal(new Set([...first.resources, ...second.resources].map(({ uri }) => uri)).size, 230);
});

test("scry library names what it cannot read, and moves a library whole", async (t) => {
  const [sandbox, copy] = [sandboxFor(t), sandboxFor(t)];
  stock(sandbox, ITEMS, FILTERS);
  mkdirSync(join(sandbox.project, "notes"));
  writeFileSync(join(sandbox.project, "notes/bad.md"), "\0\0\0\0");
  writeFileSync(join(sandbox.project, "notes/good.md"), "Fine");
  const imported = await scry(sandbox, ["library", "import", "notes"]);
  assert.equal(imported.code, 1);
  assert.match(imported.stderr, /bad\.md: line 1 is not UTF-8 text; save the file as UTF-8/);
  assert.equal(imported.stdout, "1 added, 0 updated, 0 already there. Could not import 1 file.\n");
  assert.equal((await scry(sandbox, ["library", "import", "missing"])).code, 2);

  const exported = await scry(sandbox, ["library", "export", "out", "--json"]);
  assert.deepEqual(exported.json(), { notes: 5, bookmarks: 3, prompts: 4, filters: 3 });
  copy.scry("library", "import", join(sandbox.project, "out"));
  for (const subject of ["content", "prompts"]) {
    assert.equal(copy.scry("playbook", subject), sandbox.scry("playbook", subject));
  }
});

test("a match far into a long line is shown", async (t) => {
  const client = await sandboxFor(t).connect(["content"]);
  const { id } = await data(client, "create_note", {
    content: `${"wörd ".repeat(400)}Needle ${"word ".repeat(400)}`,
  });
  const [{ context }] = (await data(client, "search_in_content", { id, query: "needle" })).matches;
  assert.match(context, /^….{200,300}Needle.{200,300}…$/);
});

test("the recall prompt lists the items about a topic", async (t) => {
  const sandbox = sandboxFor(t);
  stock(sandbox, ITEMS);
  const client = await sandbox.connect(["content"]);
  const [{ name }] = (await client.listPrompts()).prompts;
  const { completion } = await client.complete({
    ref: { type: "ref/prompt", name },
    argument: { name: "topic", value: "ref" },
  });
  assert.deepEqual(completion.values, ["reference"]);
  const { messages } = await client.getPrompt({ name, arguments: { topic: "reference" } });
  assert.match(messages[0].content.text, /these words: 1\.\n- Gamma \(bookmark [-\da-f]{36}\)$/);
  await assert.rejects(client.getPrompt({ name }), /`topic` is required/);
});

test("an empty value loses nothing, `clear` empties, and the command line restores a version", async (t) => {
  const sandbox = sandboxFor(t);
  const client = await sandbox.connect(["content"]);
  const fields = { title: "Leaves", description: "A guide", content: "Steep it.", tags: ["tea"] };
  const { id } = (await call(client, "create_bookmark", { url: "https://example.com/", ...fields })).data;
  const stored = async () => {
    const { title, description, content, tags } = (await call(client, "get_item", { id })).data;
    return { title, description, content, tags };
  };
  const empty = { url: "", title: "", description: " ", content: "", tags: [], expected_updated_at: "" };
  await call(client, "update_item", { id, type: "", clear: [], ...empty });
  assert.deepEqual(await stored(), fields);
  await call(client, "update_item", { id, clear: ["content", "tags"] });
  assert.deepEqual(await stored(), { ...fields, content: "", tags: [] });

  assert.match(sandbox.scry("library", "versions", "leaves"), /^VERSION.*\n +1 .*Leaves\n +2 .*Leaves\n$/);
  assert.match(sandbox.scry("library", "versions", id, "1"), /Tags: tea\n\nSteep it\./);
  sandbox.scry("library", "restore", "https://example.com/", "1");
  assert.deepEqual(await stored(), fields);
});
