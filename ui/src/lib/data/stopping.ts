// Reads of the store that end when nobody waits for them, or when the user says so.

import { create } from "zustand";
import { commands } from "../../bindings";
import { Stopped } from "./ipc";

const SLOW_MS = 1000;
const INTERRUPT_EVERY_MS = 50;

/** How to stop each read that has been running for a while. */
export const useSlowReads = create<{ stops: (() => void)[] }>(() => ({ stops: [] }));

// A reloaded page must not reuse the ticket of a query that still runs.
let lastTicket = Date.now();

/** Interrupts the command that `read` passes its ticket to, once `signal` aborts. */
export function abandonable<Data>(signal: AbortSignal, read: (ticket: number) => Promise<Data>) {
  const ticket = ++lastTicket;
  let timer: ReturnType<typeof setInterval> | undefined;
  // An interrupt is lost if it comes before the query has begun, or between two of its statements.
  const interrupt = () => {
    timer = setInterval(() => void commands.stopQuery(ticket), INTERRUPT_EVERY_MS);
  };
  signal.addEventListener("abort", interrupt);
  return read(ticket).finally(() => {
    signal.removeEventListener("abort", interrupt);
    clearInterval(timer);
  });
}

/** As `abandonable`, and listed in `useSlowReads` while it is slow. */
export function stoppable<Data>(signal: AbortSignal, read: (ticket: number) => Promise<Data>) {
  const ending = new AbortController();
  const stop = () => ending.abort();
  const timer = setTimeout(
    () => useSlowReads.setState(({ stops }) => ({ stops: [...stops, stop] })),
    SLOW_MS,
  );
  signal.addEventListener("abort", stop);
  return new Promise<Data>((resolve, reject) => {
    ending.signal.addEventListener("abort", () => reject(new Stopped()));
    abandonable(ending.signal, read).then(resolve, reject);
  }).finally(() => {
    clearTimeout(timer);
    const { stops } = useSlowReads.getState();
    if (stops.includes(stop)) useSlowReads.setState({ stops: stops.filter((other) => other !== stop) });
  });
}
