import { expect, test } from "vitest";
import { formatOf, readResult } from "./blocks";

const read = (result: unknown) => readResult(JSON.stringify(result));

test("each kind of content becomes its own block, in order", () => {
  const content = [
    { type: "text", text: "<b>hi</b>" },
    { type: "image", mimeType: "image/png", data: "AAAA" },
    { type: "resource_link", uri: "file:///a", name: "a" },
    { type: "resource", resource: { uri: "file:///b.md", mimeType: "text/markdown", text: "b" } },
    { type: "hologram", depth: 3 },
  ];
  expect(read({ content })).toMatchObject([
    { kind: "text", text: "<b>hi</b>", format: "plain" },
    { kind: "data", mimeType: "image/png", base64: "AAAA" },
    { kind: "link", uri: "file:///a", name: "a" },
    { kind: "text", label: "file:///b.md", format: "markdown" },
    { kind: "text", label: "hologram", format: "json" },
  ]);
});

test("structured content keeps its large integers", () => {
  expect(readResult('{"content":[],"structuredContent":{"id":9007199254740993}}')).toMatchObject([
    { label: "Structured content", text: '{"id":9007199254740993}' },
  ]);
});

test("a result cut inside its text shows the text that was kept", () => {
  expect(readResult('{"content":[{"type":"text","text":"one\\ntw')).toMatchObject([{ text: "one\ntw" }]);
});

test("prompt messages carry their role, and lists their names", () => {
  expect(read({ messages: [{ role: "user", content: { type: "text", text: "hi" } }] })).toMatchObject([
    { label: "user · Text", text: "hi" },
  ]);
  expect(read({ tools: [{ name: "echo", description: "Echoes" }] })).toMatchObject([
    { kind: "list", entries: [{ name: "echo", description: "Echoes" }] },
  ]);
});

test.each([{}, null, 3, { content: "text" }, { content: [] }])("the result %j is shown whole", (result) => {
  expect(read(result)).toMatchObject([{ format: "json", text: JSON.stringify(result) }]);
});

test.each([
  ["# Title\n\n- one\n- two", "markdown"],
  ["| a | b |\n|---|---|\n| 1 | 2 |", "markdown"],
  ["See **this** and [that](https://example.com)", "markdown"],
  ["# build\nmake all\n# test\nmake test", "plain"],
  ["# services\nports:\n- 80\n- 443", "plain"],
  ['{"note": "# **a**"}', "json"],
])("%j opens as %s", (text, format) => {
  expect(formatOf(text)).toBe(format);
});
