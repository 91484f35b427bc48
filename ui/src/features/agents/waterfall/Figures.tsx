import type { Thinking, TokenUsage } from "../../../bindings";
import { formatCompact, formatCount, formatDuration } from "../../../lib/format/quantities";
import { allInput, cachedShare, describeThinking, describeUsage, thinkingFigure } from "../../../lib/turns";

/** The columns to the right of the lanes. Their titles have the exact numbers. */
export function Figures({ usage, thinking }: { usage: TokenUsage | null; thinking: Thinking }) {
  if (!usage) return null;
  const { hiddenCount, durationMs } = thinking;
  const cached = cachedShare(usage);
  const below =
    durationMs !== null
      ? formatDuration(durationMs)
      : hiddenCount > 0 && `${formatCount(hiddenCount)} hidden`;
  return (
    <div className="lane-figures">
      <span data-tooltip={describeUsage(usage)}>
        {formatCompact(allInput(usage))}
        {cached && <small>{cached}</small>}
      </span>
      <span data-tooltip={describeUsage(usage)}>{formatCompact(usage.outputTokens)}</span>
      <span data-tooltip={describeThinking(thinking)}>
        {thinkingFigure(thinking)}
        {below && <small>{below}</small>}
      </span>
    </div>
  );
}
