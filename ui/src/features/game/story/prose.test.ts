import { expect, test } from "vitest";
import { optionOf, rollOf, runsOf } from "./prose";

test("only paired asterisks emphasise", () => {
  const shown = (text: string) =>
    runsOf(text)
      .map((run) => (run.emphasised ? `<${run.text}>` : run.text))
      .join("");
  expect(shown("in *October*, **so there**")).toBe("in <October>, <so there>");
  expect(shown("## Dawn\nRoom #4")).toBe("<Dawn>\nRoom #4");
  expect(shown("2 * 3 * 4 and a* b")).toBe("2 * 3 * 4 and a* b");
});

test("a roll and a hint are read from their brackets", () => {
  expect(rollOf("[Rolled 2 and 4 + Might 1 = 7, needing 7: success]")).toEqual({
    faces: [2, 4],
    sum: "+ Might 1 = 7, needing 7",
    passed: true,
  });
  expect(rollOf("[Rolled in flour]")).toBeNull();
  expect(optionOf("Shove. [Might 7]")).toEqual({ text: "Shove.", hint: "Might 7" });
  expect(optionOf("[Leave]")).toEqual({ text: "[Leave]" });
});
