import { expect, test } from "vitest";
import type { Term } from "../bindings";
import { chipText, filterTerm, isTimeEdge, searchingBodies } from "./filter";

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

test("only an exact moment counts as an edge that zooming replaces", () => {
  const values = ["2026-03-10T08:00:00+01:00", "2026-03-10T07:00:00Z", "2h", "2026-03-10"];
  expect(values.map((value) => isTimeEdge(term("since", value)))).toEqual([true, true, false, false]);
});

test("a chip shows an exact moment in local time", () => {
  expect(chipText(term("until", "2020-03-10T07:00:00Z"))).toEqual(["until:", "Mar 10, 2020 08:00"]);
});

test("the deeper search keeps the other terms, and is not offered without free text", () => {
  expect(searchingBodies([term("server", "db"), term(null, "rate limit")])).toBe(
    'server:db body:"rate limit"',
  );
  expect(searchingBodies([term("server", "db"), term("body", "x")])).toBeNull();
});
