import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";

const root = fileURLToPath(new URL("../", import.meta.url));

const markdownIn = (folder, recursive) =>
  readdirSync(join(root, folder), { recursive })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(root, folder, name));

const flat = (node) => [node, ...(node.children ?? []).flatMap(flat)];

/** The anchors that GitHub gives headings. A repeated one gets a number. */
function anchorsOf(nodes) {
  const anchors = new Set();
  for (const heading of nodes.filter((node) => node.type === "heading")) {
    const text = flat(heading).map((node) => node.value ?? "");
    const words = text.join("").replace(/[^\p{L}\p{N}_ -]/gu, "");
    const slug = words.toLowerCase().replaceAll(" ", "-");
    let anchor = slug;
    for (let count = 1; anchors.has(anchor); count += 1) anchor = `${slug}-${count}`;
    anchors.add(anchor);
  }
  return anchors;
}

function parse(path) {
  const options = { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] };
  const nodes = flat(fromMarkdown(readFileSync(path, "utf8"), options));
  const links = nodes
    .filter((node) => node.url && !/^[a-z]+:/.test(node.url))
    .map(({ url, position }) => {
      const [file, anchor] = decodeURI(url).split("#");
      const target = file ? resolve(dirname(path), file) : path;
      return { target, anchor, place: `${relative(root, path)}:${position.start.line}: ${url}` };
    });
  return { links, anchors: anchorsOf(nodes) };
}

const manual = markdownIn("docs", true);
const paths = [...manual, ...markdownIn(".", false), ...markdownIn("tests/fixtures", true)];
const pages = new Map(paths.map((path) => [path, parse(path)]));

test("every relative link leads to a file, and its anchor to a heading", () => {
  const links = [...pages.values()].flatMap((page) => page.links);
  assert.ok(links.some((link) => link.anchor));
  const resolves = ({ target, anchor }) =>
    existsSync(target) && (!anchor || pages.get(target)?.anchors.has(anchor));
  assert.deepEqual(
    links.filter((link) => !resolves(link)).map((link) => link.place),
    [],
  );
});

test("the index lists every page of the reference and for contributors", () => {
  const listed = pages.get(join(root, "docs/README.md")).links.map((link) => link.target);
  const wanted = [...markdownIn("docs/reference", true), ...markdownIn("docs/contributing", true)];
  assert.deepEqual(
    wanted.filter((path) => !listed.includes(path)),
    [],
  );
});
