import { expect, test } from "vitest";
import { indent, indentInPieces, items, looksLikeJson, members, stringValue } from "./json-text";

const awkward = {
  'a"{': ["\\", '\\"', "x, y: [z]", {}, [], [[null]]],
  b: { c: -1.5e-7, d: true, é: "\n😀" },
};

test("indenting gives what JSON.stringify would, however the input was spaced", () => {
  const expected = JSON.stringify(awkward, null, 2);
  expect(indent(JSON.stringify(awkward))).toBe(expected);
  expect(indent(JSON.stringify(awkward, null, "\t"))).toBe(expected);
});

test("large integers, trailing zeros and repeated keys are shown as they were sent", () => {
  expect(indent('{"id":9007199254740993,"id":1.10}')).toBe('{\n  "id": 9007199254740993,\n  "id": 1.10\n}');
});

test("text cut at any point keeps every character and can be taken apart", () => {
  const text = JSON.stringify(awkward);
  for (let length = 1; length <= text.length; length++) {
    const cut = text.slice(0, length);
    expect(indent(cut).replace(/\s/g, "")).toBe(cut.replace(/\s/g, ""));
    for (const [key, value] of members(cut)) expect(members(text).get(key)?.startsWith(value)).toBe(true);
  }
});

test("a large payload comes in many pieces", () => {
  const rows = Array.from({ length: 50_000 }, (_, id) => ({ id }));
  const pieces = [...indentInPieces(JSON.stringify(rows))];
  expect(pieces.length).toBeGreaterThan(3);
  expect(pieces.join("")).toBe(JSON.stringify(rows, null, 2));
});

test("absurd nesting does not multiply the size", () => {
  const text = "[".repeat(100_000) + "]".repeat(100_000);
  expect(indent(text).length).toBeLessThan(text.length + 5000);
});

test("members and items are the exact text of each value", () => {
  const found = members('{ "a" : [1, {"b": "],"}], "n": 9007199254740993 }');
  expect(found.get("n")).toBe("9007199254740993");
  expect(items(found.get("a"))).toEqual(["1", '{"b": "],"}']);
  expect([items("[]"), items("{}"), [...members("[1]")]]).toEqual([[], [], []]);
});

test("a string cut inside an escape gives what came before it", () => {
  expect(['"ab', '"ab\\', '"ab\\u00', '"ab\\"'].map(stringValue)).toEqual(["ab", "ab", "ab", 'ab"']);
});

test("a log line in brackets is not taken for JSON", () => {
  expect(["[FILE] a.txt", ' [{"a":1}]', "42"].map(looksLikeJson)).toEqual([false, true, false]);
});
