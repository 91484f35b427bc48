import type { Stretch } from "./lanes";

const NARROWEST_MS = 10;
const DAY = 86_400_000;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30];
const TICK_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...CLOCK_STEPS.map((seconds) => seconds * 1000),
  ...CLOCK_STEPS.map((minutes) => minutes * 60_000),
  ...[1, 2, 6, 12].map((hours) => hours * 3_600_000),
];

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

/** Round moments that divide the view into at most `parts`. */
export function offsetTicks({ from, to }: Stretch, parts: number): { ms: number; label: string }[] {
  const least = (to - from) / parts;
  const step = TICK_STEPS.find((step) => step >= least) ?? Math.ceil(least / DAY) * DAY;
  const decimals = [1000, 100, 10, 1].findIndex((unit) => step % unit === 0);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => {
    const ms = (first + index) * step;
    return { ms, label: formatOffset(ms, decimals) };
  });
}
