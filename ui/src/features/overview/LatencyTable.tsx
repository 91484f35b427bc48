import { scaleLog } from "d3-scale";
import type { CSSProperties } from "react";
import type { Latency, Source } from "../../bindings";
import { CallDuration } from "../../components/CallDuration";
import { SectionHead } from "../../components/SectionHead";
import { ServerName } from "../../components/ServerName";
import { countOf, formatDuration } from "../../lib/format/quantities";
import type { Group } from "./groups";
import { PERCENTILES, type Percentile, showMarked, showSlowerThan } from "./links";
import { useFirstRows } from "./useFirstRows";

const FASTEST_MS = 0.1;
const AT_FIRST = 8;

/** A log scale over whole powers of ten, with at most six of them marked. */
function latencyScale(latencies: Latency[]) {
  const low = Math.max(FASTEST_MS, Math.min(1, ...latencies.map((latency) => latency.p50Ms ?? 1)));
  const high = Math.max(10, ...latencies.map((latency) => latency.p99Ms ?? 0));
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const step = Math.ceil((last - first) / 5);
  const ticks = Array.from(
    { length: Math.ceil((last - first) / step) + 1 },
    (_, index) => 10 ** (first + index * step),
  );
  const scale = scaleLog([10 ** first, Math.max(...ticks)], [0, 100]).clamp(true);
  return { ticks, at: (ms: number | null) => scale(Math.max(ms ?? 0, FASTEST_MS)) };
}

const tickLabel = (ms: number) => (ms < 1000 ? `${Number(ms.toPrecision(1))} ms` : `${ms / 1000} s`);

interface Row {
  group: Group;
  source: Source;
  latency: Latency | null;
}

/** Recorded times and the transcripts' never share a row. */
function rowsOf(group: Group): Row[] {
  const { latency, transcriptLatency } = group.period;
  const wire: Row = { group, source: "wire", latency };
  const told: Row = { group, source: "transcript", latency: transcriptLatency };
  if (!transcriptLatency) return [wire];
  return latency ? [wire, told] : [told];
}

const slowness = ({ period }: Group) => (period.latency ?? period.transcriptLatency)?.p90Ms ?? -1;

export function LatencyTable({ title, of, groups }: { title: string; of: string; groups: Group[] }) {
  const ranked = groups.toSorted((a, b) => slowness(b) - slowness(a));
  const [shown, more] = useFirstRows(title, ranked, AT_FIRST);
  const rows = shown.flatMap(rowsOf);
  const { ticks, at } = latencyScale(rows.flatMap((row) => row.latency ?? []));
  const percentile = (group: string, latency: Latency, { name, field }: Percentile) => ({
    type: "button" as const,
    "aria-label": `${group}, ${name}: ${formatDuration(latency[field])}`,
    "data-tooltip": `Show the calls at or above ${name}, ${formatDuration(latency[field])}`,
    onClick: () => showSlowerThan(latency, field),
  });

  return (
    <section aria-label={title}>
      <SectionHead title={title} note="the slowest p90 first, log scale">
        {more}
      </SectionHead>
      <table className="overview-table latency">
        <thead>
          <tr>
            <th>{of}</th>
            <td aria-hidden>
              <div className="latency-track">
                {ticks.map((tick) => (
                  <span key={tick} className="latency-tick" style={{ left: `${at(tick)}%` }}>
                    {tickLabel(tick)}
                  </span>
                ))}
              </div>
            </td>
            {PERCENTILES.map(({ name }) => (
              <th key={name} className="number">
                <span className="latency-mark" data-mark={name} /> {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ group: { name, colour, period }, source, latency }) => (
            <tr key={`${period.query} ${source}`} data-source={source}>
              <th scope="row">
                <button
                  type="button"
                  data-stop={latency ? true : undefined}
                  disabled={!latency}
                  data-tooltip={
                    latency ? `Show its ${countOf(latency.calls, "answered call")}, slowest first` : undefined
                  }
                  onClick={() => latency && showMarked(latency.query, { sort: "duration" })}
                >
                  {source === "transcript" && period.latency ? (
                    <span className="latency-told muted">from a transcript</span>
                  ) : (
                    <ServerName name={name} colour={colour} />
                  )}
                </button>
              </th>
              <td>
                <div className="latency-track" style={{ "--mark": colour } as CSSProperties}>
                  {ticks.map((tick) => (
                    <span key={tick} className="latency-rule" style={{ left: `${at(tick)}%` }} />
                  ))}
                  {latency && (
                    <span
                      className="latency-span"
                      style={{ left: `${at(latency.p50Ms)}%`, right: `${100 - at(latency.p99Ms)}%` }}
                    />
                  )}
                  {latency &&
                    PERCENTILES.toReversed().map((which) => (
                      <button
                        key={which.name}
                        className="latency-mark"
                        data-mark={which.name}
                        tabIndex={-1}
                        style={{ left: `${at(latency[which.field])}%` }}
                        {...percentile(name, latency, which)}
                      />
                    ))}
                </div>
              </td>
              {PERCENTILES.map((which) => (
                <td key={which.name} className="number">
                  {latency ? (
                    <button {...percentile(name, latency, which)}>
                      <CallDuration ms={latency[which.field]} source={source} />
                    </button>
                  ) : (
                    "–"
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.some(({ source }) => source === "transcript") && (
        <p className="overview-note">≤ is timed from transcripts, and can include a wait for permission.</p>
      )}
    </section>
  );
}
