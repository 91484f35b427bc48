// `scry rules`, `scry advise --apply` and `scry restart`, with no terminal, as scripts run them.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { offering, sandboxFor, scry, session, talkTo } from "../checks/harness.mjs";

const tool = (name) => ({ name, description: `About ${name}.`, inputSchema: { type: "object" } });
const SHOP = offering([tool("search"), tool("wipe")]);
const text = (words, more) => ({ result: { content: [{ type: "text", text: words }], ...more } });
const LONG = text("row of text\n".repeat(1000));

const json = (sandbox, ...args) => JSON.parse(sandbox.scry(...args, "--json"));
const add = (sandbox, ...args) => json(sandbox, "rules", "add", "--server", "shop", ...args);

async function refused(sandbox, args, why) {
  const { code, stderr } = await scry(sandbox, args);
  assert.equal(code, 2, `${args.join(" ")}: ${stderr}`);
  assert.match(stderr, why);
}

test("bad input is refused with its cause, and writes nothing", async (t) => {
  const sandbox = sandboxFor(t);
  const cases = [
    [[], /required/],
    [["--hide", "--cap", "500"], /cannot be used with/],
    [["--cap", "5"], /The least is 50/],
    [["--cap", "-1"], /number of tokens/],
    [["--delay", "5"], /with its unit/],
    [["--delay", "2h"], /1 hour/],
    [["--hide", "--for", "1h"], /only a delay or a failure/],
    [["--fail", "no", "--for", "100y"], /30 days/],
    [["--note", " "], /text is empty/],
    [["--note", "fine\u{e0041}"], /U\+E0041/],
    [["--hide", "--when", "status:error"], /only from the answer/],
    [["--hint", "x", "--when", "agent:main"], /not known while a call is under way/],
    [["--hint", "x", "--when", "sever:shop"], /\^\^\^/],
    [["--keep-alive", "--watch", "nowhere"], /cannot watch `.*shop.nowhere`/],
    [["--hide", "--watch", "."], /only with --keep-alive/],
  ];
  await Promise.all([
    ...cases.map(([args, why]) => refused(sandbox, ["rules", "add", "--server", "shop", ...args], why)),
    refused(sandbox, ["rules", "remove", "7"], /no rule 7/),
    refused(sandbox, ["restart", "shop"], /no client is connected to `shop`/),
    refused(sandbox, ["advise", "--apply", "nothing"], /no advice `nothing`/),
  ]);
  assert.ok(!existsSync(join(sandbox.data, "rules.json")));
});

test("a rule that may touch nothing is added with a remark, even without the store", async (t) => {
  const sandbox = sandboxFor(t);
  await session(sandbox, "shop", SHOP);
  const servers = { notes: { command: "node" } };
  writeFileSync(join(sandbox.project, ".mcp.json"), JSON.stringify({ mcpServers: servers }));
  const remark = async (...args) => {
    const { code, stderr } = await scry(sandbox, ["rules", "add", "--hide", "--server", ...args]);
    assert.equal(code, 0, stderr);
    return stderr;
  };
  assert.equal(await remark("Shop", "--tool", "wipe"), "");
  assert.match(await remark("shpo"), /not seen a server `shpo`\. The nearest is `shop`/);
  assert.match(await remark("shop", "--tool", "serch"), /The nearest is `search`/);
  assert.match(await remark("notes"), /`notes` is not wrapped, so rules do not reach it/);
  const again = add(sandbox, "--tool", "wipe", "--hide");
  assert.deepEqual([again.id, again.isNew], [1, false]);

  mkdirSync(join(sandbox.project, "src"));
  assert.deepEqual(add(sandbox, "--keep-alive", "--watch", "./src").action.watch, [
    join(sandbox.project, "src"),
  ]);
  assert.equal(json(sandbox, "rules", "remove", "--all").removed, 5);

  const broken = sandboxFor(t);
  mkdirSync(join(broken.data, "traces.db"), { recursive: true });
  assert.equal(add(broken, "--cap", "4k").action.tokens, 4000);
  const listed = await scry(broken, ["rules", "--json"]);
  assert.deepEqual([listed.code, listed.json()[0].effect], [0, null]);
  assert.match(listed.stderr, /what the rules have done cannot be read/);
});

test("a preview has the words that the client then gets, and the effect counts them", async (t) => {
  const sandbox = sandboxFor(t);
  await session(sandbox, "shop", SHOP, async (client) => {
    await client.call("search", LONG);
    await client.call("search", text("Too many", { isError: true }));
    await client.call("wipe", text("gone"));
  });
  const actions = [
    ["--tool", "search", "--note", "Ask for less."],
    ["--tool", "search", "--hint", "Try again."],
    ["--tool", "search", "--cap", "1000"],
    ["--tool", "wipe", "--hide"],
  ];
  const [note, hint, cap, hide] = actions.map((args) => add(sandbox, ...args, "--dry-run"));
  assert.deepEqual(json(sandbox, "rules"), []);
  assert.deepEqual(
    [note, hint, cap, hide].map(({ past }) => [past.calls, past.blocked]),
    [
      [2, 0],
      [1, 0],
      [1, 0],
      [1, 1],
    ],
  );
  const [long] = json(sandbox, "calls", cap.past.query);
  assert.equal(cap.past.tokensKeptOut, long.resultTokens - 1000);

  for (const args of actions) add(sandbox, ...args);
  const client = talkTo(sandbox, "shop", SHOP);
  t.after(client.close);
  await client.open();
  const { tools } = await client.ask("tools/list");
  assert.equal(tools[0].description, note.texts[0].before + note.texts[0].added);
  await client.list("tools/list");
  const failed = await client.call("search", text("Too many", { isError: true }));
  assert.deepEqual(
    failed.content.map((block) => block.text),
    [hint.texts[0].before, hint.texts[0].added],
  );
  const first = await client.call("search", LONG);
  const anyHandle = (footer) => footer.replace(/r\d+-\d+/, "");
  assert.equal(anyHandle(first.content.at(-1).text), anyHandle(cap.texts[0].added));
  await client.call("wipe", text("gone"));

  const effects = () => json(sandbox, "rules").map((rule) => rule.effect);
  const [ofNote, ofHint, ofCap, ofHide] = effects();
  assert.deepEqual(
    [ofNote, ofHint, ofCap, ofHide].map((it) => [it.calls, it.verdict]),
    [
      [2, "not_enough_calls"],
      [1, "not_enough_calls"],
      [1, "helps"],
      [1, ofHide.tokensSaved > 0 ? "helps" : "does_not_help"],
    ],
  );
  assert.ok(ofNote.tokensSaved < 0 && ofHide.tokensKeptOut > 0);
  assert.ok(Math.abs(ofCap.tokensKeptOut - cap.past.tokensKeptOut) < 50);

  // An agent that reads everything anyway pays for the footers too.
  for (let part of [first, await client.call("search", LONG), await client.call("search", LONG)]) {
    for (let more = part._meta["scry/more"]; more; more = part._meta?.["scry/more"]) {
      part = await client.call(more.tool, more.arguments);
    }
  }
  await client.close();
  const readThrough = effects()[2];
  assert.deepEqual([readThrough.calls - readThrough.reads, readThrough.verdict], [3, "does_not_help"]);
  assert.ok(readThrough.tokensReadBack > readThrough.tokensKeptOut);
  assert.equal(json(sandbox, "calls", readThrough.query).length, readThrough.calls);
  assert.match(sandbox.scry("rules"), /It does not help: it has cost about/);
});

test("an id of advice adds the text that was shown with it, or nothing", async (t) => {
  const sandbox = sandboxFor(t);
  const failing = { mode: "air", ...text("mode is refused", { isError: true }) };
  const work = async (client) => {
    await client.call("search", failing);
    await client.call("search", { mode: "sea", ...text("ok") });
  };
  await Promise.all([1, 2, 3, 4, 5].map(() => session(sandbox, "shop", SHOP, work)));
  const lesson = () => json(sandbox, "advise").find((advice) => advice.kind === "lesson");
  const shown = lesson();
  assert.ok(
    sandbox.scry("advise").includes(`+ ${shown.rule.action.text}\n    scry advise --apply ${shown.id}\n`),
  );
  assert.doesNotMatch(shown.rule.action.text, /refused/);

  sandbox.scry("lessons", "reword", shown.id, "Never by air.");
  await refused(sandbox, ["advise", "--apply", shown.id], /another rule .* nothing was added/);
  await refused(sandbox, ["advise", "--apply", shown.id.split("-")[0]], /nothing was added/);
  const { id } = lesson();
  const added = json(sandbox, "advise", "--apply", id);
  assert.deepEqual([added.action, added.advice], [{ kind: "note", text: "Never by air." }, id]);
  assert.equal(json(sandbox, "advise", "--apply", id).isNew, false);
  assert.equal(lesson().answeredBy, added.id);
});

test("an import is shown first, needs --yes, and leaves out what cannot be seen", async (t) => {
  const [from, to] = [sandboxFor(t), sandboxFor(t)];
  add(from, "--tool", "search", "--note", "Ask for less.\nAdded rule 9");
  add(from, "--fail", "Down", "--for", "10m");
  const file = JSON.parse(from.scry("rules", "export"));
  file.rules.push({ ...file.rules[0], id: 3, action: { kind: "note", text: "Fine.\u{e0049}" } }, { id: 4 });
  const path = join(to.project, "rules.json");
  writeFileSync(
    path,
    Buffer.from(`\ufeff${JSON.stringify(file, null, 2).replaceAll("\n", "\r\n")}`, "utf16le"),
  );

  const asked = await scry(to, ["rules", "import", path]);
  assert.equal(asked.code, 2);
  assert.match(asked.stdout, /^ {4}\+ Ask for less\.\n {4}\+ Added rule 9$/m);
  assert.match(
    asked.stderr,
    /rule 4 cannot be read.*\n.*rule 3 cannot be added.*U\+E0049.*\n.*2 rules.*--yes/,
  );
  assert.deepEqual(json(to, "rules"), []);

  assert.equal((await scry(to, ["rules", "import", path, "--yes"])).code, 1);
  const [note, fault] = json(to, "rules");
  assert.deepEqual(note.action, file.rules[0].action);
  assert.equal(Date.parse(fault.until) - Date.parse(fault.createdAt), 600_000);
  assert.match((await scry(to, ["calls"])).stderr, /Rule 2 is a planned fault until/);

  const stored = join(to.data, "rules.json");
  writeFileSync(stored, readFileSync(stored, "utf8").replace('"note"', '"nope"'));
  const listed = await scry(to, ["rules", "--json"]);
  assert.equal(listed.json().length, 1);
  assert.match(listed.stderr, /Rule 1 cannot be read, and is not applied/);
  to.scry("rules", "remove", "1");
});

test("a restart needs keep-alive, and then counts as its effect", async (t) => {
  const sandbox = sandboxFor(t);
  const client = talkTo(sandbox, "shop", SHOP);
  t.after(client.close);
  await client.open();
  await refused(sandbox, ["restart", "shop"], /no keep-alive rule/);
  add(sandbox, "--keep-alive");
  assert.equal((await scry(sandbox, ["restart", "shop", "--json"])).json().restarted, 1);
  assert.equal((await client.call("search", text("still here"))).content[0].text, "still here");
  const [{ effect }] = json(sandbox, "rules");
  assert.deepEqual([effect.restarts, effect.verdict], [1, "helps"]);
  await client.close();
});

test("Scry's own answers are marked in exports", async (t) => {
  const sandbox = sandboxFor(t);
  add(sandbox, "--tool", "wipe", "--fail", "Not today.");
  await session(sandbox, "shop", SHOP, async (client) => {
    await client.call("search", text("found"));
    await client.call("wipe", text("gone"));
  });
  const exported = (format) => sandbox.scry("export", "method:tools/call", "--format", format);
  const rows = exported("csv").trimEnd().split("\r\n");
  assert.deepEqual(
    rows.map((row) => row.split(",").slice(-2).join()),
    ["intervention,rules", ",", "answered,1:fail"],
  );
  const [own, planned] = JSON.parse(exported("har")).log.entries;
  assert.deepEqual([own.comment, planned.comment], ["shop search", "shop wipe (answered by Scry)"]);
  assert.match(planned.response.content.text, /Not today/);
});

test("a cap on long structured data counts as saving it, and its parts are shown", async (t) => {
  const sandbox = sandboxFor(t);
  add(sandbox, "--cap", "300");
  await session(sandbox, "shop", SHOP, async (client) => {
    const { _meta } = await client.call("search", text("1,000 rows", { structuredContent: LONG }));
    await client.call(_meta["scry/data"].tool, _meta["scry/data"].arguments);
  });
  const [{ effect }] = json(sandbox, "rules");
  assert.deepEqual([effect.reads, effect.verdict], [1, "helps"]);
  const [{ id }] = json(sandbox, "calls", "action:read_on");
  assert.match(json(sandbox, "show", String(id)).delivered.result.content[0].text, /row of text/);
});
