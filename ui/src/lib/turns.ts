import type { Thinking, TokenUsage, ToolUse, TurnSummary } from "../bindings";
import { countOf, formatCompact, formatCount, formatDuration } from "./format/quantities";

export function turnTag({ origin, agent, model }: TurnSummary): { word: string; meaning: string } | null {
  if (agent) return { word: agent, meaning: `A turn of Scry’s own model loop, with ${model}.` };
  return origin
    ? { word: "not typed", meaning: `No person typed this turn. Its origin is ${origin}.` }
    : null;
}

/** Scry’s own model has no built-in tools, so one of its calls without a server was made up. */
export const serverless = ({ toolUseId }: ToolUse) =>
  toolUseId?.startsWith("unsent_") ? "none" : "built-in";

/** The API counts what went through the cache apart from the rest. */
export const allInput = (usage: TokenUsage) =>
  usage.inputTokens + usage.cacheReadInputTokens + usage.cacheCreationInputTokens;

/** The share of the input that was read from the cache, if any was. */
export function cachedShare(usage: TokenUsage): string | null {
  const read = usage.cacheReadInputTokens;
  return read > 0 ? `${Math.max(1, Math.floor((100 * read) / allInput(usage)))}% cached` : null;
}

export function summariseUsage(usage: TokenUsage): string {
  const cached = cachedShare(usage);
  const input = `${formatCompact(allInput(usage))} tokens in${cached ? ` (${cached})` : ""}`;
  return `${input}, ${formatCompact(usage.outputTokens)} out`;
}

export function describeUsage(usage: TokenUsage): string {
  const read = `${formatCount(usage.cacheReadInputTokens)} read from the cache`;
  const written = `${formatCount(usage.cacheCreationInputTokens)} written to it`;
  return `${formatCount(allInput(usage))} in, of which ${read} and ${written}; ${formatCount(usage.outputTokens)} out`;
}

/** Gives only what was recorded: hidden blocks add to the count, and to no length. */
export function describeThinking(thinking: Thinking): string {
  const { thinkingCount, hiddenCount, thinkingTokens, thinkingLength, durationMs } = thinking;
  return (
    [
      thinkingCount > 0 && countOf(thinkingCount, "block"),
      hiddenCount > 0 && `${formatCount(hiddenCount)} hidden`,
      thinkingTokens > 0 && countOf(thinkingTokens, "token"),
      thinkingLength > 0 && `${countOf(thinkingLength, "character")} shown`,
      durationMs != null && formatDuration(durationMs),
    ]
      .filter(Boolean)
      .join(", ") || "none"
  );
}

/** Tokens if the API reported them, otherwise the number of blocks. */
export function thinkingFigure({ thinkingTokens, thinkingCount }: Thinking): string {
  if (thinkingTokens > 0) return formatCompact(thinkingTokens);
  return thinkingCount > 0 ? countOf(thinkingCount, "block") : "–";
}

export function describeTools(tools: ToolUse[]): string {
  const [only] = tools;
  if (only && tools.length === 1) {
    const name = `${only.serverName ?? serverless(only)} ${only.toolName}`;
    return only.status === "success" ? name : `${name}, ${only.status}`;
  }
  const builtIn = tools.filter((tool) => tool.serverName === null).length;
  const failed = tools.filter((tool) => tool.status === "error").length;
  return [
    builtIn < tools.length && countOf(tools.length - builtIn, "MCP call"),
    builtIn > 0 && countOf(builtIn, "built-in call"),
    failed > 0 && countOf(failed, "error"),
  ]
    .filter(Boolean)
    .join(", ");
}
