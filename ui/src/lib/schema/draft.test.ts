import { expect, test } from "vitest";
import { shownValue } from "./draft";

const object = (properties: object) => ({ type: "object", properties });
const squeezed = (text: string) => text.replace(/\s/g, "");

test("a renamed argument is not sent under its old name, at any depth", () => {
  const listing = (outer: string, inner: string) =>
    object({ [outer]: {}, lines: { type: "array", items: object({ [inner]: {}, id: {} }) } });
  const draft = { text: '{"q":"tea","lines":[{"n":1,"id":9007199254740993}]}', schema: listing("q", "n") };
  expect(squeezed(shownValue(draft, listing("query", "count")))).toBe('{"lines":[{"id":9007199254740993}]}');
  expect(shownValue(draft, draft.schema)).toBe(draft.text);
});

test("a member that the schema never named stays as it was typed", () => {
  const draft = { text: '{ "extra": 1 }', schema: object({ q: {} }) };
  expect(shownValue(draft, object({ query: {} }))).toBe(draft.text);
});

test("what has no form any more sends nothing", () => {
  expect(shownValue({ text: '{"q":1}', schema: object({ q: {} }) }, null)).toBe("{}");
});
