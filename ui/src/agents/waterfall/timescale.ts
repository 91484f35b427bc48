import { scaleLinear, scaleUtc } from "d3-scale";
import type { Stretch } from "./lanes";

const NARROWEST_MS = 10;

function within(length: number, from: number, width: number): Stretch {
  const start = Math.max(0, Math.min(from, length - width));
  return { from: start, to: start + width };
}

/** Magnifies by `factor` around the moment `anchor`, which keeps its place. Null once the whole turn fits. */
export function zoomed(view: Stretch, length: number, factor: number, anchor: number): Stretch | null {
  const before = view.to - view.from;
  const width = Math.max(NARROWEST_MS, before / factor);
  return width >= length ? null : within(length, anchor - ((anchor - view.from) * width) / before, width);
}

/** Moves the view by a share of its own width. */
export function panned(view: Stretch, length: number, share: number): Stretch {
  const width = view.to - view.from;
  return within(length, view.from + share * width, width);
}

/** The view as it is if it shows `moment`, otherwise centred on it. */
export function showing(view: Stretch, length: number, moment: number): Stretch {
  const width = view.to - view.from;
  return view.from <= moment && moment <= view.to ? view : within(length, moment - width / 2, width);
}

/** "1:05", "1:05.25" or "2:01:05". Early moments get a decimal, because whole turns can take seconds. */
export function formatOffset(ms: number, decimals = ms < 10_000 ? 1 : 0): string {
  const whole = Math.round(ms);
  const pad = (value: number, width = 2) => String(value).padStart(width, "0");
  const [hours, minutes] = [Math.floor(whole / 3_600_000), Math.floor(whole / 60_000) % 60];
  const fraction = decimals > 0 ? `.${pad(whole % 1000, 3).slice(0, decimals)}` : "";
  return `${hours > 0 ? `${hours}:${pad(minutes)}` : minutes}:${pad(Math.floor(whole / 1000) % 60)}${fraction}`;
}

/** Round moments, at most `count` of them: decimal below a few seconds, and the clock's 15 s or 5 min above. */
export function offsetTicks({ from, to }: Stretch, count: number): { ms: number; label: string }[] {
  const round = (wanted: number): number[] => {
    const scale =
      (to - from) / wanted < 5000 ? scaleLinear([from, to], [0, 1]) : scaleUtc([from, to], [0, 1]);
    const ticks = scale.ticks(wanted).map(Number).filter(Number.isInteger);
    return ticks.length > count && wanted > 1 ? round(wanted - 1) : ticks;
  };
  const ticks = round(count);
  const decimals = [1000, 100, 10, 1].findIndex((unit) => ticks.every((ms) => ms % unit === 0));
  return ticks.map((ms) => ({ ms, label: formatOffset(ms, decimals) }));
}
