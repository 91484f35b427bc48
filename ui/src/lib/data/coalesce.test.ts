import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { coalesce } from "./coalesce";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a burst runs the work at once and once more at its end, then leaves no timer", async () => {
  const work = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 30)));
  const trigger = coalesce(work, () => 50);
  for (let count = 0; count < 1000; count++) trigger();
  expect(work).toHaveBeenCalledTimes(1);

  await vi.runAllTimersAsync();
  expect(work).toHaveBeenCalledTimes(2);
  expect(vi.getTimerCount()).toBe(0);
});

test("a failed run does not stop later ones", async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const work = vi.fn(() => Promise.reject(new Error("locked")));
  const trigger = coalesce(work, () => 0);
  trigger();
  await vi.runAllTimersAsync();
  trigger();
  expect(work).toHaveBeenCalledTimes(2);
});
