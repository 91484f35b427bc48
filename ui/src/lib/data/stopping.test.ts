import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { commands } from "../../bindings";
import { Stopped } from "./ipc";
import { stoppable, useSlowReads } from "./stopping";

vi.mock("../../bindings", () => ({ commands: { stopQuery: vi.fn() } }));
beforeEach(() => void vi.useFakeTimers());
afterEach(() => vi.resetAllMocks());

/** A read that only the third interrupt with its ticket reaches. */
function stubborn(ticket: number) {
  let misses = 2;
  return new Promise((_, reject) => {
    vi.mocked(commands.stopQuery).mockImplementation(async (stopped) => {
      if (stopped === ticket && misses-- === 0) reject(new Error("cancelled"));
      return null;
    });
  });
}

test("a quick read is neither listed nor interrupted", async () => {
  const left = new AbortController();
  expect(await stoppable(left.signal, async () => 7)).toBe(7);
  left.abort();
  await vi.runAllTimersAsync();
  expect(useSlowReads.getState().stops).toEqual([]);
  expect(commands.stopQuery).not.toHaveBeenCalled();
});

test.each(["stopped", "abandoned"])("a slow read that is %s is interrupted until it ends", async (how) => {
  const left = new AbortController();
  const outcome = stoppable(left.signal, stubborn).catch((error) => error);
  await vi.advanceTimersByTimeAsync(1000);
  const { stops } = useSlowReads.getState();
  expect(stops).toHaveLength(1);
  if (how === "stopped") stops[0]?.();
  else left.abort();
  expect(await outcome).toBeInstanceOf(Stopped);
  expect(useSlowReads.getState().stops).toEqual([]);
  await vi.runAllTimersAsync();
  expect(commands.stopQuery).toHaveBeenCalledTimes(3);
});
