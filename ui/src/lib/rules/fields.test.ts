import { expect, test } from "vitest";
import type { Action } from "../../bindings";
import { draftOf, EMPTY_FIELDS, fieldsOf, type RuleFields } from "./fields";

const typed = (fields: Partial<RuleFields>) => draftOf({ ...EMPTY_FIELDS, server: "shop", ...fields });

test.each([
  ["4000", 4000],
  [" 12,500 ", 12_500],
  ["2.5K", 2500],
])("a cap of %s is %d tokens", (tokens, expected) => {
  expect(typed({ tokens })).toMatchObject({ action: { tokens: expected } });
});

test.each(["", "4.000", "1,5", "-3", "1e3", "99999999999"])("a cap of `%s` is not guessed at", (tokens) => {
  expect(typed({ tokens })).toMatch(/number of tokens/);
});

test("what was typed for another action stays out of the rule", () => {
  const draft = typed({ kind: "keep-alive", tool: "search", when: "client:x", watch: " /a \r\n\n/b c" });
  expect(draft).toMatchObject({ tool: null, when: null, forMs: null, action: { watch: ["/a", "/b c"] } });
});

test.each<Action>([
  { kind: "hide" },
  { kind: "note", text: "Two\nlines" },
  { kind: "cap", tokens: 6000 },
  { kind: "delay", ms: 250 },
  { kind: "keep-alive", watch: ["/code/src"] },
])("a $kind rule is the same after the form", (action) => {
  const forMs = action.kind === "delay" ? 300_000 : null;
  const draft = { server: "shop", tool: null, when: null, action, forMs, advice: "a-1" };
  expect(draftOf(fieldsOf(draft))).toEqual(draft);
});
