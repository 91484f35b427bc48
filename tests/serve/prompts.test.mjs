// `scry serve prompts`.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call, eventually, refusal, sandboxFor, subscribe, testEachWay } from "./harness.mjs";
import { ITEMS, stock } from "./library.mjs";

const GREET = {
  name: "привет",
  description: "Greets",
  content: '{% if tone in ["formal", "friendly"] %}Dear{% else %}Hi{% endif %} {{ who }}',
  arguments: [{ name: "who", description: "A name", required: true }, { name: "tone" }],
};

testEachWay("prompts are listed, rendered and completed", async (sandbox, way) => {
  stock(sandbox, ITEMS);
  const client = await sandbox.connect(["prompts"], way);
  await call(client, "create_prompt", GREET);
  const { prompts } = await client.listPrompts();
  assert.deepEqual(
    prompts.map(({ name }) => name),
    ["review", "explain", "port", GREET.name],
  );
  assert.deepEqual(prompts[3].arguments, [GREET.arguments[0], { name: "tone", required: false }]);

  const get = (values, name = GREET.name) => client.getPrompt({ name, arguments: values });
  const { messages } = await get({ who: "Ada {{ 1 }}" });
  assert.deepEqual(messages, [{ role: "user", content: { type: "text", text: "Hi Ada {{ 1 }}" } }]);
  await assert.rejects(get({}), { code: -32602, message: /needs a value for `who`/ });
  await assert.rejects(get({ who: "a", mood: "b" }), { code: -32602, message: /`mood` is not an argument/ });
  await assert.rejects(get({}, "missing"), { code: -32602, message: /no prompt `missing`/ });

  await get({ code: "x" }, "port");
  await call(client, "get_prompt_content", { name: "review" });
  const [latest] = (await call(client, "get_context")).data.recently_used;
  assert.deepEqual([latest.name, latest.updated_at], ["port", "2024-03-05T00:00:00Z"]);

  const complete = async (ref, name, value) =>
    (await client.complete({ ref, argument: { name, value } })).completion.values;
  const ref = { type: "ref/prompt", name: GREET.name };
  assert.deepEqual(await complete(ref, "tone", "F"), ["formal", "friendly"]);
  assert.deepEqual(await complete(ref, "who", "ad"), ["Ada {{ 1 }}"]);
  assert.deepEqual(await complete({ type: "ref/resource", uri: "scry://prompts/{name}" }, "name", "ex"), [
    "explain",
  ]);
});

testEachWay("a client hears when another process renames a prompt", async (sandbox, way) => {
  const other = await sandbox.connect(["prompts"]);
  await call(other, "create_prompt", GREET);
  const client = await sandbox.connect(["prompts"], way);
  const [{ uri }] = (await client.listResources()).resources;
  assert.ok((await client.readResource({ uri })).contents[0].text.endsWith(GREET.content));
  let lists = 0;
  client.setNotificationHandler("notifications/prompts/list_changed", () => void lists++);
  if (way.era === "modern") await client.listen({ promptsListChanged: true });
  const updated = await subscribe(client, uri);

  await call(other, "update_prompt", { name: GREET.name, new_name: "greet" });
  await eventually(() => assert.deepEqual([updated, lists], [[uri], 1]));
  assert.equal((await client.listPrompts()).prompts[0].name, "greet");
});

test("an agent's edits keep a template and its arguments in step", async (t) => {
  const client = await sandboxFor(t).connect(["prompts"]);
  const name = "review";
  assert.match(await refusal(client, "create_prompt", { name, content: "Review {{ code }}" }), /uses `code`/);
  assert.match(await refusal(client, "create_prompt", { name: "a b", content: "Hi" }), /such as code-review/);
  const created = await call(client, "create_prompt", { name, content: "Review it", tags: ["dev"] });
  assert.match(await refusal(client, "create_prompt", { name, content: "Again" }), /already exists/);

  const edit = { name, old_str: "it", new_str: "{{ code }}" };
  assert.match(await refusal(client, "edit_prompt_content", edit), /uses `code`/);
  await call(client, "edit_prompt_content", { ...edit, arguments: [{ name: "code", required: true }] });
  const stale = { name, title: "Late", expected_updated_at: created.data.updated_at };
  assert.match(await refusal(client, "update_prompt", stale), /Conflict.*"content":"Review {{ code }}"/s);

  const { data: metadata } = await call(client, "get_prompt_metadata", { name });
  assert.deepEqual(
    [metadata.content, metadata.arguments[0].name, metadata.tags],
    [undefined, "code", ["dev"]],
  );
  assert.equal(
    (await call(client, "search_prompts", { query: "revi", tags: ["dev"] })).data.items[0].name,
    name,
  );
});

test("a template that runs away is stopped, and the server goes on", async (t) => {
  const client = await sandboxFor(t).connect(["prompts"]);
  const content = "{% for a in range(99999) %}{% for b in range(99999) %}x{% endfor %}{% endfor %}";
  await call(client, "create_prompt", { name: "endless", content });
  await assert.rejects(client.getPrompt({ name: "endless" }), /too much work/);
  assert.equal((await call(client, "get_context")).data.counts.active, 1);
});

test("empty values keep a prompt's arguments, which go with its last variable", async (t) => {
  const client = await sandboxFor(t).connect(["prompts"]);
  const who = { name: "who", description: "A friend", required: true };
  await call(client, "create_prompt", { name: "greet", content: "Hi {{ who }}", arguments: [who] });
  const update = async (fields) => (await call(client, "update_prompt", { name: "greet", ...fields })).data;
  assert.deepEqual((await update({ new_name: "", content: "", arguments: [] })).arguments, [who]);
  assert.deepEqual((await update({ arguments: [{ ...who, description: "" }] })).arguments, [who]);
  assert.equal((await update({ content: "Hi all", arguments: [] })).arguments, undefined);
});
