import { expect, test } from "vitest";
import type { Term } from "../bindings";
import { chipText, filterTerm } from "./filter";

function term(key: string | null, value: string, rest: Partial<Term> = {}): Term {
  const text = key ? `${key}:${value}` : value;
  const operator = key ? ":" : "";
  return {
    span: { start: 0, end: text.length },
    text,
    key,
    operator,
    value,
    negated: false,
    quoted: false,
    ...rest,
  };
}

test.each([
  ["github", 'server:"github"'],
  ['my "big" server', 'server:"my \\"big\\" server"'],
  ["any*", 'server:"any*"'],
  ["a,b", 'server:"a,b"'],
  ["//x", 'server:"//x"'],
])("the server %j is matched by %s", (name, text) => {
  expect(filterTerm("server", name)).toBe(text);
});

test("a chip shows an exact moment in local time", () => {
  expect(chipText(term("until", "2020-03-10T07:00:00Z"))).toEqual(["until:", "Mar 10, 2020 08:00"]);
});
