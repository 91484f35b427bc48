import { expect, test } from "vitest";
import { cursorIn } from "./cursor";
import { jsonOf, parsedExactly } from "./exact";
import { asSchema } from "./schema";
import { suggestionsAt } from "./suggestions";

const SCHEMA = `{"type":"object","required":["lines"],"$defs":{
  "Size":{"enum":["S","L"]},
  "Line":{"type":"object","properties":{"size":{"$ref":"#/$defs/Size"},"parts":{"items":{"$ref":"#/$defs/Line"}}}},
  "Loop":{"$ref":"#/$defs/Loop"}},
 "properties":{
  "id":{"enum":[9007199254740993]},
  "gift":{"anyOf":[{"type":"boolean"},{"type":"null"}],"default":false},
  "lines":{"type":"array","items":{"$ref":"#/$defs/Line"}},
  "pair":{"prefixItems":[{"const":"from"},{"const":"to"}]},
  "sizes":{"additionalProperties":{"allOf":[{"$ref":"#/$defs/Size"}]}},
  "loop":{"$ref":"#/$defs/Loop"}}}`.replace(/\s/g, "");
const schema = asSchema(parsedExactly(SCHEMA));

/** `|` is the cursor. */
function suggested(typed: string) {
  const cursor = cursorIn(typed.replace("|", ""), typed.indexOf("|"));
  return cursor && suggestionsAt(schema, cursor).map(({ text }) => text);
}

test.each([
  ['{"id": 1, |, "lines": [{"loop": 1}], "pair": []}', ["gift", "sizes", "loop"]],
  ['{"lines": [{"size": "S"}, {"|"}]}', ["size", "parts"]],
  ['{"lines": [{"parts": [{"parts": [], si|', ["size"]],
  ['{"lines": [{"si|ze": "S"}]}', ["size", "parts"]],
  ['{"lines": [{"size": "|', ['"S"', '"L"']],
  ['{"gift": |}', ["false", "true", "null"]],
  ['{"pair": ["a,\\"[", |]}', ['"to"']],
  ['{"sizes": {"constructor": |}}', ['"S"', '"L"']],
  ['{"id": 9|}', ["9007199254740993"]],
  ['{"loop": {|}}', []],
  ["|", ["{}"]],
  ['{"gift": true |}', null],
  ['{"gift"|}', null],
  ["{} |", null],
])("%s", (typed, expected) => {
  expect(suggested(typed)).toEqual(expected);
});

test("a string without its closing quote is replaced only up to the cursor", () => {
  expect(cursorIn('{"li}', 4)).toMatchObject({ from: 1, to: 4, next: "}" });
});

test("a schema goes to the validator with every digit", () => {
  expect(jsonOf(schema)).toBe(SCHEMA);
  expect(jsonOf(parsedExactly('["9007199254740993",1.5e3]'))).toBe('["9007199254740993",1500]');
});
