import { setTimeout as sleep } from "node:timers/promises";

/** The limit only ends a test that hangs; it is no measure of speed. */
const LIMIT_MS = Number(process.env.SCRY_TEST_PATIENCE_MS ?? 60_000);

/** Repeats `attempt` until it stops throwing, and returns its value. */
export async function eventually(attempt) {
  const deadline = Date.now() + LIMIT_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(50);
    }
  }
}
