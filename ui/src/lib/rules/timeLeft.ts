import { useEffect, useState } from "react";
import { refresh } from "../data/client";

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
] as const;

/** The largest unit that there are two of, so that the figure moves often enough to be believed. */
const unitOf = (ms: number) => UNITS.find(([, size]) => ms > 2 * size) ?? (["s", 1000] as const);

/** "59 min left", or null once `until` has passed. It is drawn again only when that changes. */
export function useTimeLeft(until: string | null): string | null {
  const [ticks, setTicks] = useState(0);
  const left = until === null ? 0 : Date.parse(until) - Date.now();
  const [unit, size] = unitOf(left);
  useEffect(() => {
    const left = until === null ? 0 : Date.parse(until) - Date.now();
    if (left <= 0) return;
    function tick() {
      setTicks(ticks + 1);
      // Notices and lists know of its end only when they are read again.
      if (Date.parse(until ?? "") <= Date.now()) refresh();
    }
    const timer = setTimeout(tick, (left % unitOf(left)[1]) + 1);
    return () => clearTimeout(timer);
  }, [until, ticks]);
  return left > 0 ? `${Math.ceil(left / size)} ${unit} left` : null;
}
