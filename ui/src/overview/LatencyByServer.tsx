import { scaleLog } from "d3-scale";
import type { CSSProperties } from "react";
import type { Latency, ServerSummary } from "../bindings";
import { SectionHead } from "../components/SectionHead";
import { ServerName, useServerColour } from "../components/ServerName";
import { countOf, formatDuration } from "../format/quantities";
import { showCalls } from "../traffic/view";
import { PERCENTILES, showSlowerThan } from "./percentiles";

const FASTEST_MS = 0.1;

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

export function LatencyByServer({ servers }: { servers: ServerSummary[] }) {
  const colourOf = useServerColour();
  const { ticks, at } = latencyScale(servers.flatMap((server) => server.latency ?? []));
  const percentile = (server: string, latency: Latency, { name, field }: (typeof PERCENTILES)[number]) => ({
    type: "button" as const,
    title: `Show the calls to ${server} at or above ${name}, ${formatDuration(latency[field])}`,
    onClick: () => showSlowerThan(latency, field),
  });

  return (
    <section aria-label="Latency">
      <SectionHead title="Latency" note="answered calls, log scale" />
      <table className="server-table latency">
        <thead>
          <tr>
            <th>Server</th>
            <th aria-label="Range">
              <div className="latency-track">
                {ticks.map((tick) => (
                  <span key={tick} className="latency-tick" style={{ left: `${at(tick)}%` }}>
                    {tickLabel(tick)}
                  </span>
                ))}
              </div>
            </th>
            {PERCENTILES.map(({ name }) => (
              <th key={name} className="number">
                <span className="latency-mark" data-mark={name} /> {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {servers.map(({ server, latency }) => (
            <tr key={server}>
              <th scope="row">
                <button
                  type="button"
                  data-stop={latency ? true : undefined}
                  disabled={!latency}
                  title={
                    latency ? `Show its ${countOf(latency.calls, "answered call")}, slowest first` : undefined
                  }
                  onClick={() => latency && showCalls(latency.query, "duration")}
                >
                  <ServerName name={server} colour={colourOf(server)} />
                </button>
              </th>
              <td>
                <div className="latency-track" style={{ "--mark": colourOf(server) } as CSSProperties}>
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
                        {...percentile(server, latency, which)}
                      />
                    ))}
                </div>
              </td>
              {PERCENTILES.map((which) => (
                <td key={which.name} className="number">
                  {latency ? (
                    <button {...percentile(server, latency, which)}>
                      {formatDuration(latency[which.field])}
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
    </section>
  );
}
