import type { Thinking, TokenUsage } from "../../bindings";
import { formatCompact, formatCount, formatDuration } from "../../format/quantities";
import { cacheTokens, describeThinking, describeUsage, thinkingFigure } from "../describe";

/** The columns to the right of the lanes. Their titles have the exact numbers. */
export function Figures({ usage, thinking }: { usage: TokenUsage | null; thinking: Thinking }) {
  if (!usage) return null;
  const { hiddenCount, durationMs } = thinking;
  const below =
    durationMs !== null
      ? formatDuration(durationMs)
      : hiddenCount > 0 && `${formatCount(hiddenCount)} hidden`;
  return (
    <div className="lane-figures">
      <span title={describeUsage(usage)}>
        {formatCompact(usage.inputTokens)}
        {cacheTokens(usage) > 0 && <small>+{formatCompact(cacheTokens(usage))} cache</small>}
      </span>
      <span title={describeUsage(usage)}>{formatCompact(usage.outputTokens)}</span>
      <span title={describeThinking(thinking)}>
        {thinkingFigure(thinking)}
        {below && <small>{below}</small>}
      </span>
    </div>
  );
}
