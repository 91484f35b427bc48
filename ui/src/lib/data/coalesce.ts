import { logOwnFault } from "../log";

/**
 * Returns a trigger for `work` that runs it at once when idle, never twice at a time, and once more
 * after any trigger that came meanwhile. Between runs it rests as long as `restMs` says.
 */
export function coalesce(work: () => Promise<unknown>, restMs: (tookMs: number) => number): () => void {
  let running = false;
  let wanted = false;

  async function drain() {
    running = true;
    while (wanted) {
      wanted = false;
      const start = performance.now();
      await work().catch((error) => {
        console.error(error);
        logOwnFault(error);
      });
      await new Promise((resolve) => setTimeout(resolve, restMs(performance.now() - start)));
    }
    running = false;
  }

  return () => {
    wanted = true;
    if (!running) void drain();
  };
}
