import { expect, test } from "vitest";
import { cursorIn } from "../../lib/schema/cursor";
import { insertionOf } from "./completion";

/** `|` is the cursor, before and after. */
function accepted(typed: string, text: string, brackets?: string) {
  const plain = typed.replace("|", "");
  const cursor = cursorIn(plain, typed.indexOf("|"));
  if (!cursor) return null;
  const [insert, offset] = insertionOf({ text, brackets, rank: 0 }, cursor);
  return `${plain.slice(0, cursor.from)}${insert.slice(0, offset)}|${insert.slice(offset)}${plain.slice(cursor.to)}`;
}

test("a key brings its colon, its value's brackets and a missing comma", () => {
  expect(accepted('{"pa|"}', "path", '""')).toBe('{"path": "|"}');
  expect(accepted('{li|\n"a": 1}', "limit")).toBe('{"limit": |,\n"a": 1}');
  expect(accepted('{"pa|t": 1}', "path", '""')).toBe('{"path"|: 1}');
});

test("a value replaces the whole string that was begun", () => {
  expect(accepted('{"size": "|"}', '"L"')).toBe('{"size": "L"|}');
  expect(accepted('{"lines": |}', "[]")).toBe('{"lines": [|]}');
});
