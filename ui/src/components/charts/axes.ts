import { scaleLinear, scaleTime } from "d3-scale";
import type { Bucket, Timeline } from "../../bindings";
import { countOf } from "../../lib/format/quantities";
import { formatClock, formatDay, formatMoment } from "../../lib/format/times";

const DAY = 86_400;

/** Where a moment is along the buckets, from 0 to 1, or null outside them. Days differ in length, columns do not. */
export function positionOf(moment: number, buckets: Bucket[]): number | null {
  const index = buckets.findIndex(
    ({ start, end }) => Date.parse(start) <= moment && moment < Date.parse(end),
  );
  const bucket = buckets[index];
  if (!bucket) return null;
  const start = Date.parse(bucket.start);
  return (index + (moment - start) / (Date.parse(bucket.end) - start)) / buckets.length;
}

export function timeTicks(buckets: Bucket[], count: number): { position: number; label: string }[] {
  const [first, last] = [buckets[0], buckets.at(-1)];
  if (!first || !last) return [];
  const round = scaleTime()
    .domain([new Date(first.start), new Date(last.end)])
    .ticks(count);
  // d3 takes the count as a hint and may give twice as many. They are thinned in step with the clock.
  const gap = Number(round[1]) - Number(round[0]);
  const ticks =
    round.length > count + 1 ? round.filter((tick) => Math.round(Number(tick) / gap) % 2 === 0) : round;
  const precision = ticks.some((tick) => tick.getMilliseconds())
    ? "ms"
    : ticks.some((tick) => tick.getSeconds())
      ? "seconds"
      : "minutes";
  return ticks.flatMap((tick) => {
    const position = positionOf(tick.getTime(), buckets);
    const label = formatClock(tick, "ms") === "00:00:00.000" ? formatDay(tick) : formatClock(tick, precision);
    return position === null ? [] : [{ position, label }];
  });
}

/** Whole, round counts from zero to at least `highest`. */
export function countTicks(highest: number): number[] {
  const scale = scaleLinear([0, Math.max(highest, 1)], [0, 1]).nice(4);
  return scale.ticks(4).filter(Number.isInteger);
}

/** "per 2 minutes". */
export function bucketWidth({ bucketSeconds }: Timeline): string {
  const units = [
    ["day", DAY],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, seconds] = units.find(([, seconds]) => bucketSeconds % seconds === 0) ?? ["second", 1];
  return `per ${bucketSeconds === seconds ? unit : countOf(bucketSeconds / seconds, unit)}`;
}

export function bucketTitle({ start, end }: Bucket, { bucketSeconds }: Timeline): string {
  if (bucketSeconds === DAY) return formatDay(start);
  if (bucketSeconds > DAY) return `${formatDay(start)} – ${formatDay(Date.parse(end) - 1)}`;
  const precision = bucketSeconds < 60 ? "seconds" : "minutes";
  return `${formatMoment(start, precision)} – ${formatClock(end, precision)}`;
}

/** The filter for every bucket between two, which may come in either order. */
export function spanQuery(a: Bucket, b: Bucket): string {
  const [first, last] = Date.parse(a.start) <= Date.parse(b.start) ? [a, b] : [b, a];
  return `since:${first.start} until:${last.end}`;
}
