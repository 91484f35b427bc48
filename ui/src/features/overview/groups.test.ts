import { expect, test } from "vitest";
import { toldApart } from "./groups";

test("series that share a colour each get a look of their own, and the first keeps it plain", () => {
  const looks = toldApart(["red", "blue", "red", "red"].map((colour) => ({ colour })));
  const colours = looks.map(({ colour }) => colour);
  expect(colours.slice(0, 2)).toEqual(["red", "blue"]);
  expect(new Set(colours).size).toBe(4);
});
