import { expect, test } from "vitest";
import { describeApplied } from "./actions";

test.each([
  ["hide", "tools/call", "rpc_error", /refused/],
  ["hide", "tools/list", "ok", /left out/],
  ["hide", "initialize", "ok", /lists can change/],
  ["keep_alive", "initialize", "ok", /lists can change/],
  ["keep_alive", "tools/list", "lost", /no response/],
] as const)("%s on %s says what it did there", (action, method, status, words) => {
  expect(describeApplied(action, { method, status, edit: null })).toMatch(words);
});
