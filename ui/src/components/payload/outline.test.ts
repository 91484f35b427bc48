import { expect, test } from "vitest";
import { indent } from "../../lib/json-text";
import { outline } from "./outline";

function folded(json: string): string {
  const text = indent(json);
  return outline(text).reduceRight((rest, { from, to }) => `${rest.slice(0, from)}…${rest.slice(to)}`, text);
}

test("an outline folds each nested value, and no string or empty value", () => {
  expect(folded('{"a":{"b":[1]},"s":"{","e":[],"c":[{"d":2}]}')).toBe(
    '{\n  "a": {…},\n  "s": "{",\n  "e": [],\n  "c": […]\n}',
  );
});

test("a value that was cut folds to the end of the text", () => {
  expect(folded('{"a":1,"rows":[{"id":1},{"i')).toBe('{\n  "a": 1,\n  "rows": […');
});
