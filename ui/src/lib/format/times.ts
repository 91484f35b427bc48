type Moment = string | number | Date;

const day = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric" });
const dayAndYear = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", year: "numeric" });
const pad = (value: number, width = 2) => String(value).padStart(width, "0");

export function isSameDay(a: Moment, b: Moment): boolean {
  return new Date(a).toDateString() === new Date(b).toDateString();
}

export function formatClock(moment: Moment, precision: "minutes" | "seconds" | "ms" = "seconds"): string {
  const time = new Date(moment);
  const minutes = `${pad(time.getHours())}:${pad(time.getMinutes())}`;
  if (precision === "minutes") return minutes;
  const seconds = `${minutes}:${pad(time.getSeconds())}`;
  return precision === "seconds" ? seconds : `${seconds}.${pad(time.getMilliseconds(), 3)}`;
}

export function formatDay(moment: Moment, now: Moment = Date.now()): string {
  const time = new Date(moment);
  return (time.getFullYear() === new Date(now).getFullYear() ? day : dayAndYear).format(time);
}

/** The time of day, after the date unless that is today. */
export function formatMoment(
  moment: Moment,
  precision: "minutes" | "seconds" | "ms" = "seconds",
  now: Moment = Date.now(),
): string {
  const clock = formatClock(moment, precision);
  return isSameDay(moment, now) ? clock : `${formatDay(moment, now)} ${clock}`;
}

/** Between two RFC 3339 times, with the microseconds that `Date` would drop. */
export function msBetween(from: string, to: string): number {
  const exact = (time: string) => Date.parse(time) + Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? 0}`);
  return exact(to) - exact(from);
}
