import { expect, test } from "vitest";
import type { Bucket } from "../../bindings";
import { bucketWidth, countTicks, positionOf, spanQuery, timeTicks } from "./axes";

const bucket = (start: string, end: string): Bucket => ({
  start,
  end,
  calls: 0,
  errors: 0,
  servers: [],
  agents: [],
  query: "",
});
const early = bucket("2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z");
const late = bucket("2026-03-29T22:00:00Z", "2026-03-30T22:00:00Z");

test("a day shortened by a clock change still fills one column", () => {
  expect(positionOf(Date.parse(late.start), [early, late])).toBe(0.5);
  expect(positionOf(Date.parse(late.end), [early, late])).toBeNull();
});

test("a tick at local midnight names the day", () => {
  const labels = timeTicks([early, late], 4).map((tick) => tick.label);
  expect(labels.map((label) => label.replace(/, \d{4}/, ""))).toEqual(["Mar 29", "12:00", "Mar 30", "12:00"]);
});

test("the count axis has whole numbers and reaches the tallest bar", () => {
  for (let highest = 0; highest < 3000; highest++) {
    const ticks = countTicks(highest);
    expect(ticks.every(Number.isInteger)).toBe(true);
    expect(ticks.at(-1)).toBeGreaterThanOrEqual(Math.max(highest, 1));
  }
});

test("dragging backwards selects the same time as dragging forwards", () => {
  expect(spanQuery(late, early)).toBe(`since:${early.start} until:${late.end}`);
  expect(spanQuery(early, late)).toBe(spanQuery(late, early));
});

test("a bucket's width is given in its largest whole unit", () => {
  const widths = [1, 15, 120, 3600, 604_800].map((bucketSeconds) =>
    bucketWidth({ bucketSeconds, buckets: [], servers: [], agents: [] }),
  );
  expect(widths).toEqual(["per second", "per 15 seconds", "per 2 minutes", "per hour", "per 7 days"]);
});
