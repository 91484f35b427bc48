import { expect, test } from "vitest";
import { countOf, formatBytes, formatDuration, formatShare } from "./quantities";

test.each([
  [null, "–"],
  [0.01, "<0.1 ms"],
  [2.34, "2.3 ms"],
  [9.96, "10 ms"],
  [999.6, "1.00 s"],
  [30_800, "30.8 s"],
  [59_990, "1m 0s"],
  [3_599_900, "1h 0m"],
])("a duration of %s ms moves to the next unit when rounding reaches it: %s", (ms, text) => {
  expect(formatDuration(ms)).toBe(text);
});

test.each([
  [0, "0 B"],
  [4100, "4.1 kB"],
  [99_960, "100 kB"],
  [999_900, "1.0 MB"],
])("%s bytes read as %s", (bytes, text) => {
  expect(formatBytes(bytes)).toBe(text);
});

test("a share is 0% or 100% only when it is exactly that", () => {
  expect(formatShare(0, 0)).toBe("0%");
  expect(formatShare(1, 100_000)).toBe("<0.1%");
  expect(formatShare(99_999, 100_000)).toBe("99.9%");
  expect(formatShare(5, 5)).toBe("100%");
});

test("a count agrees with its noun", () => {
  expect([countOf(1, "call"), countOf(2272, "call")]).toEqual(["1 call", "2,272 calls"]);
});
