import { expect, test } from "vitest";
import type { Thinking } from "../bindings";
import { describeThinking, thinkingFigure } from "./describe";

const hidden: Thinking = {
  hasThinking: true,
  thinkingCount: 2,
  hiddenCount: 2,
  thinkingLength: 0,
  thinkingTokens: 0,
  durationMs: null,
};

test("hidden thinking is counted, and given no length", () => {
  expect([thinkingFigure(hidden), describeThinking(hidden)]).toEqual(["2 blocks", "2 blocks, 2 hidden"]);
});

test("thinking tokens show when the API reported them", () => {
  expect(thinkingFigure({ ...hidden, thinkingTokens: 2640 })).toBe("2.6k");
});
