import { expect, test } from "vitest";
import { diagnosticsOf } from "./diagnostics";

function marked(text: string, path: string[], unexpected: string[] = []) {
  const fault = { field: null, path, unexpected, message: "" };
  return diagnosticsOf(text, [fault]).map(({ from, to }) => `${from} ${text.slice(from, to)}`);
}

test("a fault is marked at its value, its key or its bracket", () => {
  const text = '{"lines": [{"n": 1}, {"n": "2", "\\u006d": 3}]}';
  expect(marked(text, ["lines", "1", "n"])).toEqual(['27 "2"']);
  expect(marked(text, ["lines", "1"], ["m"])).toEqual(['32 "\\u006d"']);
  expect(marked(text, ["lines", "1"])).toEqual(["21 {"]);
  expect(marked(text, ["lines"])).toEqual(['1 "lines"']);
  expect(marked(text, [])).toEqual(["0 {"]);
});

test("text that is not JSON is marked where it goes wrong", () => {
  expect(marked('{"a": 1, "b": tea}', [])).toEqual(["14 tea"]);
});
