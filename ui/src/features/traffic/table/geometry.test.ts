import { expect, test } from "vitest";
import {
  contentHeight,
  LINE_HEIGHT,
  lineContent,
  lineOfCall,
  pageAround,
  scrollTopShowing,
  visibleLines,
} from "./geometry";

const height = 600;

test.each([30, 10_000, 20_000_000])("any of %i lines can be scrolled fully into view", (lines) => {
  for (const line of [0, 1, Math.floor(lines / 3), lines - 2, lines - 1]) {
    for (const from of [0, contentHeight(lines) - height]) {
      const scrollTop = scrollTopShowing(line, lines, { scrollTop: from, height });
      const { first, end, top } = visibleLines(lines, { scrollTop, height });
      const y = top + (line - first) * LINE_HEIGHT - scrollTop;
      expect(line >= first && line < end).toBe(true);
      expect(y).toBeGreaterThanOrEqual(0);
      expect(y + LINE_HEIGHT).toBeLessThanOrEqual(height);
      expect(end - first).toBeLessThan(40);
    }
  }
});

test("a line that is already visible does not move the list", () => {
  expect(scrollTopShowing(50, 1000, { scrollTop: 1000, height })).toBe(1000);
});

test("a list that shrank under the scroll position still draws its rows", () => {
  expect(visibleLines(5, { scrollTop: 9000, height })).toEqual({ first: 0, end: 5, top: 0 });
});

test("an open fold puts its updates between its call and the next", () => {
  const fold = { index: 1, lines: 2 };
  expect([0, 1, 2, 3, 4].map((line) => lineContent(line, fold))).toEqual([
    { index: 0 },
    { index: 1 },
    { index: 1, update: 0 },
    { index: 1, update: 1 },
    { index: 2 },
  ]);
  expect([0, 1, 2].map((index) => lineOfCall(index, fold))).toEqual([0, 1, 4]);
});

test("the fetched rows cover the visible ones and change only now and then", () => {
  const offsets = new Set<number>();
  for (let first = 0; first < 400; first++) {
    const { offset, limit } = pageAround(first, first + 30);
    expect(offset <= first && offset + limit > first + 30).toBe(true);
    offsets.add(offset);
  }
  expect(offsets.size).toBeLessThanOrEqual(10);
});
