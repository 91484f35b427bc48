import type { Overview } from "../bindings";
import { formatCount, formatDuration, formatShare } from "../format/quantities";
import { showCalls } from "../traffic/view";
import { PERCENTILES, showSlowerThan } from "./percentiles";

export function Headline({ overview: { calls, errors, latency } }: { overview: Overview }) {
  return (
    <div className="headline">
      <button type="button" title="Show these calls" onClick={() => showCalls("")}>
        <strong>{formatCount(calls)}</strong> {calls === 1 ? "call" : "calls"}
      </button>
      <button
        type="button"
        title="Show the failed calls"
        disabled={errors === 0}
        onClick={() => showCalls("status:error")}
      >
        <strong>{formatCount(errors)}</strong> {errors === 1 ? "error" : "errors"}
        {errors > 0 && `, ${formatShare(errors, calls)}`}
      </button>
      {latency &&
        PERCENTILES.map(({ name, field }) => (
          <button
            key={name}
            type="button"
            title="Show the calls that took this long or longer"
            onClick={() => showSlowerThan(latency, field)}
          >
            <strong>{formatDuration(latency[field])}</strong> {name}
          </button>
        ))}
    </div>
  );
}
