import { expect, test } from "vitest";
import { formatMoment, msBetween } from "./times";

test("a time carries its date only when that is not the user's local today", () => {
  const now = "2026-03-10T08:00:00Z";
  expect(formatMoment("2026-03-09T23:30:05.007Z", "ms", now)).toBe("00:30:05.007");
  expect(formatMoment("2026-03-09T22:30:05Z", "seconds", now)).toBe("Mar 9 23:30:05");
  expect(formatMoment("2025-03-10T08:00:00Z", "minutes", now)).toBe("Mar 10, 2025 09:00");
});

test("the time between two frames keeps its microseconds", () => {
  expect(msBetween("2026-03-10T08:00:00Z", "2026-03-10T08:00:00.001250Z")).toBeCloseTo(1.25);
});
