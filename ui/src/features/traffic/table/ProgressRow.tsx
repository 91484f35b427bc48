import type { Call, Progress, ProgressUpdate } from "../../../bindings";
import { formatCount, formatDuration } from "../../../lib/format/quantities";
import { formatClock, msBetween } from "../../../lib/format/times";

export function progressShare({ progress, total }: Progress): number | null {
  return progress != null && total ? progress / total : null;
}

/** A percentage if the total is known, else the bare count. */
export function progressText(update: Progress): string {
  const share = progressShare(update);
  return share === null ? formatCount(update.progress ?? 0) : `${Math.round(100 * share)}%`;
}

export function Meter({ share }: { share: number }) {
  return (
    <span className="meter">
      <span style={{ width: `${100 * Math.max(0, Math.min(share, 1))}%` }} />
    </span>
  );
}

interface ProgressRowProps {
  update: ProgressUpdate;
  /** Missing while its row is scrolled far out of view. */
  call: Call | undefined;
  /** How many updates before this one are not shown. */
  leftOut: number;
}

export function ProgressRow({ update, call, leftOut }: ProgressRowProps) {
  const { at, progress, total, message } = update;
  const share = progressShare(update);
  return (
    <tr className="progress-row">
      <td className="cell-time">{formatClock(at)}</td>
      <td className="cell-progress">
        {share !== null && <Meter share={share} />}
        <span className="number">
          {formatCount(progress ?? 0)}
          {total != null && ` of ${formatCount(total)}`}
        </span>
        <code className="truncate">{message}</code>
        {leftOut > 0 && <span className="muted">{formatCount(leftOut)} earlier not shown</span>}
      </td>
      <td className="number">{call && `+${formatDuration(msBetween(call.startedAt, at))}`}</td>
    </tr>
  );
}
