import { expect, test } from "vitest";
import type { Thinking } from "../bindings";
import { describeThinking, summariseUsage, thinkingFigure } from "./turns";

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

test("a turn's input is all of it, with the share that the cache gave", () => {
  const usage = { inputTokens: 30_000, outputTokens: 900, apiMessages: 9 };
  expect(summariseUsage({ ...usage, cacheReadInputTokens: 300_000, cacheCreationInputTokens: 70_000 })).toBe(
    "400.0k tokens in (75% cached), 900 out",
  );
  expect(summariseUsage({ ...usage, cacheReadInputTokens: 0, cacheCreationInputTokens: 0 })).toBe(
    "30.0k tokens in, 900 out",
  );
});
