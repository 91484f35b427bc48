// `scry playbook --write` on files as people have them.
import assert from "node:assert/strict";
import {
  chmodSync,
  existsSync,
  lstatSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { call, sandboxFor, scry } from "./harness.mjs";

const [START, END] = ["<!-- scry:start -->", "<!-- scry:end -->"];

function open(t) {
  const sandbox = sandboxFor(t);
  return {
    file: join(sandbox.project, "AGENTS.md"),
    block: `${START}\n${sandbox.scry("playbook", "tools")}${END}`,
    write: (name = "AGENTS.md", ...args) => scry(sandbox, ["playbook", "tools", "--write", name, ...args]),
  };
}

test("every byte outside the block stays, in UTF-8 and UTF-16", async (t) => {
  const { file, block, write } = open(t);
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  for (const encode of [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${crlf(text)}`),
    (text) => Buffer.from(`\ufeff${crlf(text)}`, "utf16le"),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
  ]) {
    const around = (block) => encode(`# Café  \n\n\`\`\`\n${START}\n\`\`\`\n${block}\n\tmine \\ud83d`);
    writeFileSync(file, around(`${START}\nold\n${END}`));
    assert.match((await write()).stdout, /-old\n[\s\S]*Wrote AGENTS.md/);
    assert.deepEqual(readFileSync(file), around(block));
    assert.equal((await write()).stdout, "AGENTS.md is up to date.\n");
  }
});

test("a file is created, but not by a dry run; a link and a mode are kept", async (t) => {
  const { file, block, write } = open(t);
  assert.match((await write("AGENTS.md", "--dry-run")).stdout, /\+# Tool playbook/);
  assert.ok(!existsSync(file));
  await write();
  assert.equal(readFileSync(file, "utf8"), `${block}\n`);

  const link = join(file, "../CLAUDE.md");
  writeFileSync(file, "Mine");
  chmodSync(file, 0o640);
  symlinkSync("AGENTS.md", link);
  assert.match((await write("CLAUDE.md")).stdout, /Wrote CLAUDE.md, which links to AGENTS.md/);
  assert.equal(readFileSync(file, "utf8"), `Mine\n\n${block}\n`);
  assert.deepEqual([lstatSync(link).isSymbolicLink(), statSync(file).mode & 0o777], [true, 0o640]);
});

test("a file that cannot safely take the block is left alone, with the reason", async (t) => {
  const { file, write } = open(t);
  for (const [name, text, reason, mode] of [
    ["open.md", `a\n${START}\nmine\n`, /line 2 has .* and no .* follows/],
    ["twice.md", `${START}\n${END}\n${START}\n${END}\n`, /lines 1 and 3/],
    [".mcp.json", "{}", /not a Markdown file/],
    ["latin.md", Buffer.from("a\ncafé", "latin1"), /line 2 is not UTF-8 text; save the file as UTF-8/],
    ["locked.md", "mine", /read-only/, 0o444],
  ]) {
    const path = join(file, "..", name);
    writeFileSync(path, text, { mode });
    const { code, stderr } = await write(name);
    assert.match(stderr, reason);
    assert.deepEqual([code, readFileSync(path)], [2, Buffer.from(text)]);
  }
});

test("each playbook has its own block, and the library's hold no item", async (t) => {
  const sandbox = sandboxFor(t);
  const fields = {
    title: "Private title",
    description: "Private aim",
    content: "Private text",
    tags: ["ops"],
  };
  await call(await sandbox.connect(["content"]), "create_note", fields);
  await call(await sandbox.connect(["prompts"]), "create_prompt", { name: "private-name", ...fields });
  const read = () => readFileSync(join(sandbox.project, "CLAUDE.md"), "utf8");
  sandbox.scry("playbook", "tools", "--write", "CLAUDE.md");
  for (const subject of ["content", "prompts"]) {
    const before = read();
    sandbox.scry("playbook", subject, "--write", "CLAUDE.md");
    assert.ok(read().startsWith(`${before}\n<!-- scry:start ${subject} -->\n`), read());
    assert.match(read().slice(before.length), /ops \(1/);
    assert.doesNotMatch(read(), /private/i);
    assert.match(sandbox.scry("playbook", subject), /Private text/);
    assert.throws(() => sandbox.scry("playbook", subject, "--tag-limit", "-1"), /from 1 to 100/);
  }
});
