import { expect, test } from "vitest";
import type { Term } from "../bindings";
import { chipText } from "./filter";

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

test("a chip shows an exact moment in local time", () => {
  expect(chipText(term("until", "2020-03-10T07:00:00Z"))).toEqual(["until:", "Mar 10, 2020 08:00"]);
});
