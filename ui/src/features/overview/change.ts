import { formatCount } from "../../lib/format/quantities";

/** "+12%", "−40%", or "×15" where a percentage would be hard to read. Null if there is nothing to compare. */
export function formatChange(now: number | null, before: number | null | undefined): string | null {
  if (now === null || before == null || now === before) return null;
  if (before === 0) return "up from 0";
  if (now >= 10 * before) return `×${formatCount(Math.round(now / before))}`;
  // A fall is total only if nothing is left.
  const percent = Math.max(Math.round((100 * (now - before)) / before), now > 0 ? -99 : -100);
  return percent === 0 ? null : `${percent > 0 ? "+" : "−"}${Math.abs(percent)}%`;
}
