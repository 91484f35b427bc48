import { expect, test } from "vitest";
import type { PlacedCall } from "./lanes";
import { branchesOf, MARK_WIDTH, marksOf } from "./marks";

const call = (from: number, to: number) => ({ from, to }) as PlacedCall;
const WHOLE = { from: 0, to: 1000 };

test("a mark is as long as its call, and never too thin to click", () => {
  expect(marksOf([call(100, 300), call(500, 501)], WHOLE, 500)).toMatchObject([
    { left: 50, width: 100 },
    { left: 250, width: MARK_WIDTH },
  ]);
});

test("marks stay inside the track, and calls out of view have none", () => {
  const calls = [call(0, 50), call(60, 150), call(200, 200), call(300, 400)];
  expect(marksOf(calls, { from: 100, to: 200 }, 100)).toMatchObject([
    { left: 0, width: 50 },
    { left: 100 - MARK_WIDTH, width: MARK_WIDTH },
  ]);
});

test("calls that run at the same time share the height, and a later one has it all", () => {
  expect(marksOf([call(0, 200), call(0, 100), call(400, 500)], WHOLE, 500)).toMatchObject([
    { row: 0, rows: 2 },
    { row: 1, rows: 2 },
    { row: 0, rows: 1 },
  ]);
});

test("calls too close to tell apart are one mark until the view is zoomed", () => {
  const calls = [call(100, 101), call(104, 105)];
  expect(marksOf(calls, WHOLE, 500).map((mark) => mark.calls.length)).toEqual([2]);
  expect(marksOf(calls, { from: 100, to: 110 }, 500).map((mark) => mark.calls.length)).toEqual([1, 1]);
});

test("a long call right after a short one keeps a mark of its own", () => {
  expect(marksOf([call(100, 101), call(102, 500)], WHOLE, 500)).toMatchObject([
    { left: 50, width: MARK_WIDTH },
    { left: 56, width: 194 },
  ]);
});

test("sub-agents that start together hang from one line, and a later one from its own", () => {
  const lanes = [0, 100, 120, 800].map((from) => ({ parent: from ? 0 : null, span: { from, to: 1000 } }));
  expect(branchesOf(lanes, WHOLE, 500).map(({ trunk, start }) => [trunk, start])).toEqual([
    [45, 50],
    [45, 60],
    [395, 400],
  ]);
});

test("each of 2,000 calls is in exactly one mark, and the marks are no more than fit", () => {
  const calls = Array.from({ length: 2000 }, (_, n) => call(n / 2, n / 2 + ((n * 7) % 13) / 4));
  const marks = marksOf(calls, WHOLE, 500);
  const marked = marks.flatMap((mark) => mark.calls);
  expect([marked.length, new Set(marked).size]).toEqual([2000, 2000]);
  expect(marks.length).toBeLessThanOrEqual((3 * 500) / MARK_WIDTH);
  expect(marks.filter(({ left, width }) => width < MARK_WIDTH || left + width > 500)).toEqual([]);
});
