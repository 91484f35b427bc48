import { spawnSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { binary } from "../window/harness/sandbox.mjs";

/** Every node of a text as CommonMark reads it, with GitHub's tables and links, in order. */
export function nodesOf(markdown) {
  const flat = (node) => [node, ...(node.children ?? []).flatMap(flat)];
  return flat(fromMarkdown(markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
}

export const blocksOf = (markdown, language) =>
  nodesOf(markdown)
    .filter(({ type, lang }) => type === "code" && lang === language)
    .map(({ value }) => value);

/** Runs a command of a report as its reader would, in their project. */
export function runInShell({ project, env }, command) {
  const PATH = `${dirname(binary("scry"))}${delimiter}${env.PATH}`;
  return spawnSync("sh", ["-c", command], {
    cwd: project,
    env: { ...env, PATH, TMPDIR: env.HOME },
    encoding: "utf8",
  });
}
