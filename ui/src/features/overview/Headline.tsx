import type { Overview } from "../../bindings";
import { CallDuration, TRANSCRIPT_DURATION } from "../../components/CallDuration";
import {
  countOf,
  formatCompact,
  formatCount,
  formatDuration,
  formatShare,
} from "../../lib/format/quantities";
import { formatChange } from "./change";
import { PERCENTILES, showMarked, showSlowerThan } from "./links";

interface ChangeProps {
  now: number | null;
  before: number | null | undefined;
  format: (value: number) => string;
}

function Change({ now, before, format }: ChangeProps) {
  const change = formatChange(now, before);
  if (change === null || before == null) return null;
  return (
    <span
      className="headline-change"
      data-tooltip={`${format(before)} in the period of the same length just before`}
    >
      {change} <span className="muted">vs previous</span>
    </span>
  );
}

export function Headline({ overview }: { overview: Overview }) {
  const { calls, errors, rate, resultTokens } = overview;
  const previous = overview.previous?.calls ? overview.previous : null;
  // The transcripts' times stand in only while the wire has none, and are compared with their own kind.
  const source = overview.latency ? "wire" : "transcript";
  const kind = source === "wire" ? "latency" : "transcriptLatency";
  const latency = overview[kind];
  return (
    <div className="headline">
      <button type="button" data-tooltip="Show these calls" onClick={() => showMarked("")}>
        <strong>{formatCount(calls)}</strong> {calls === 1 ? "call" : "calls"}
        <Change now={calls} before={previous?.calls} format={formatCount} />
      </button>
      <button
        type="button"
        data-tooltip="Show the failed calls"
        disabled={errors === 0}
        onClick={() => showMarked("status:error")}
      >
        <strong>{formatCount(errors)}</strong> {errors === 1 ? "error" : "errors"}
        <Change now={errors} before={previous?.errors} format={formatCount} />
      </button>
      {rate.errors > 0 && (
        <button
          type="button"
          data-tooltip={`${formatCount(rate.errors)} of the ${countOf(rate.calls, "tool call")} by agents that succeeded or failed`}
          onClick={() => showMarked(`${rate.query} status:error`)}
        >
          <strong>{formatShare(rate.errors, rate.calls)}</strong> of tool calls failed
          <Change
            now={rate.errors / rate.calls}
            before={previous?.rate.calls ? previous.rate.errors / previous.rate.calls : null}
            format={(share) => formatShare(share, 1)}
          />
        </button>
      )}
      {latency &&
        PERCENTILES.map(({ name, field }) => (
          <button
            key={name}
            type="button"
            data-figure={name}
            data-tooltip={
              source === "wire" ? "Show the calls that took this long or longer" : TRANSCRIPT_DURATION
            }
            onClick={() => showSlowerThan(latency, field)}
          >
            <strong>
              <CallDuration ms={latency[field]} source={source} />
            </strong>{" "}
            {name}
            {source === "transcript"
              ? name === "p90" && ", from transcripts"
              : overview.transcriptLatency && ", recorded"}
            <Change now={latency[field]} before={previous?.[kind]?.[field]} format={formatDuration} />
          </button>
        ))}
      {resultTokens > 0 && (
        <button
          type="button"
          data-tooltip="Show these results, the largest first"
          onClick={() => showMarked("tokens>=0", { sort: "tokens" })}
        >
          <strong>{formatCompact(resultTokens)}</strong> result tokens, estimated
          <Change now={resultTokens} before={previous?.resultTokens} format={formatCompact} />
        </button>
      )}
    </div>
  );
}
