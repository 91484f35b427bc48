// Follows the guide's pages in order, in one empty home. A `sh` block is run, the `text` block after it must be in its
// output, and a `diff` block is made in tools.mjs. A comment above a block says "not run" or "exits 1".
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { fromMarkdown } from "mdast-util-from-markdown";
import { binary, createSandbox } from "../window/harness/sandbox.mjs";

const repo = fileURLToPath(new URL("../..", import.meta.url));
const read = (page) => readFileSync(join(repo, "docs/guide", page), "utf8");
const pages = [...read("README.md").matchAll(/^\| \[.*?\]\((.*?)\)/gm)].map(([, page]) => page);

const sandbox = createSandbox({ project: "clone" });
after(sandbox.remove);
mkdirSync(join(sandbox.project, "target"));
symlinkSync(dirname(binary("scry")), join(sandbox.project, "target/release"));
symlinkSync(join(repo, "examples"), join(sandbox.project, "examples"));
const shell = { cwd: sandbox.project, path: sandbox.env.PATH };

function blocks({ children = [] }) {
  return children.flatMap((node, at) => {
    if (node.type !== "code") return blocks(node);
    return { ...node, remark: children[at - 1]?.value?.match(/^<!-- (.*) -->$/)?.[1] };
  });
}

/** Runs commands in the folder and with the PATH that the last ones left. */
function run(commands, remark) {
  const script = `exec 2>&1\n${commands}\nprintf '%s\\n' "$PWD" "$PATH" >"$HOME/.shell"`;
  const env = { ...sandbox.env, PATH: shell.path };
  const { stdout, status } = spawnSync("sh", ["-ec", script], { cwd: shell.cwd, env, encoding: "utf8" });
  assert.equal(status, remark === "exits 1" ? 1 : 0, `${commands}\n${stdout}`);
  [shell.cwd, shell.path] = readFileSync(join(sandbox.home, ".shell"), "utf8").split("\n");
  return stdout;
}

function assertShows(output, expected) {
  const collapse = (text) => text.replace(/\s+/g, " ").trim();
  let rest = collapse(output);
  for (const piece of expected.split("…").map(collapse)) {
    assert.ok(rest.includes(piece), `"${piece}" is not in its place in:\n${output}`);
    rest = rest.slice(rest.indexOf(piece) + piece.length);
  }
}

function edit(diff) {
  const side = (sign) =>
    diff
      .split("\n")
      .filter((line) => line.startsWith(sign))
      .map((line) => line.slice(1))
      .join("\n");
  const file = join(shell.cwd, "tools.mjs");
  const code = readFileSync(file, "utf8");
  assert.ok(code.includes(side("-")), `tools.mjs lacks ${side("-")}`);
  writeFileSync(file, code.replace(side("-"), side("+")));
}

test("the guide's index lists each of its pages", () => {
  assert.deepEqual([...pages, "README.md"].sort(), readdirSync(join(repo, "docs/guide")).sort());
});

for (const page of pages) {
  test(`each command of ${page} gives what the page says`, () => {
    let output = "";
    for (const { lang, value, remark } of blocks(fromMarkdown(read(page)))) {
      if (lang === "sh") output = remark === "not run" ? "" : run(value, remark);
      else if (lang === "diff") edit(value);
      else assertShows(output, value);
    }
  });
}
