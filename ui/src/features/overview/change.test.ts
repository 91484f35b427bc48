import { expect, test } from "vitest";
import { formatChange } from "./change";

test("a change is a signed share of the period before, or a multiple once it is large", () => {
  expect([112, 60, 1500].map((now) => formatChange(now, 100))).toEqual(["+12%", "−40%", "×15"]);
});

test("a fall is total only when nothing is left, and a rise from nothing has no share", () => {
  expect([formatChange(1, 1000), formatChange(0, 1000), formatChange(3, 0)]).toEqual([
    "−99%",
    "−100%",
    "up from 0",
  ]);
});

test("no change is shown without a figure to compare, or without a difference", () => {
  expect([formatChange(5, undefined), formatChange(0, 0), formatChange(1001, 1000)]).toEqual([
    null,
    null,
    null,
  ]);
});
