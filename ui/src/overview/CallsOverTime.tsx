import type { Bucket, Notice, ServerSummary } from "../bindings";
import { bucketWidth, positionOf } from "../charts/axes";
import { type Segment, TimeChart } from "../charts/TimeChart";
import { ErrorState, LoadingState } from "../components/EmptyState";
import { SectionHead } from "../components/SectionHead";
import { ServerName, useServerColour } from "../components/ServerName";
import { useServers, useTimeline } from "../data/queries";
import { formatCount } from "../format/quantities";
import { formatClock } from "../format/times";
import { NOTICE_KINDS } from "../notices/kinds";
import { useScope } from "../shell/workspace";
import { showCalls } from "../traffic/view";

const EVENT_WORDS: Partial<Record<Notice["kind"], string>> = {
  crashed: "crashed",
  gap: "not recorded",
  tools_changed: "changed its tools",
};
/** The share of the chart's width that one label needs. */
const LABEL_ROOM = 0.25;

/** Marks when a server crashed or went unrecorded, which explains a dip in the bars. */
function Events({ notices, buckets }: { notices: Notice[]; buckets: Bucket[] }) {
  const labelled: number[] = [];
  return notices.map(({ kind, at, server }, index) => {
    const position = positionOf(Date.parse(at), buckets);
    if (!EVENT_WORDS[kind] || position === null) return null;
    const hasRoom = labelled.every((other) => Math.abs(other - position) > LABEL_ROOM);
    if (hasRoom) labelled.push(position);
    return (
      <div
        key={index}
        className={`chart-event tone-${NOTICE_KINDS[kind].tone}`}
        data-side={position < LABEL_ROOM ? "right" : "left"}
        style={{ left: `${100 * position}%` }}
      >
        {hasRoom && (
          <span>{[formatClock(at, "minutes"), server, EVENT_WORDS[kind]].filter(Boolean).join(" ")}</span>
        )}
      </div>
    );
  });
}

export function CallsOverTime({ servers, notices }: { servers: ServerSummary[]; notices: Notice[] }) {
  const { data: timeline, error, refetch } = useTimeline("", useScope());
  const colourOf = useServerColour();
  // Stacking by first sight keeps each colour at its level while the counts change.
  const order = useServers().data ?? [];
  const byServer = (bucket: Bucket): Segment[] =>
    bucket.servers
      .map(({ server, calls, query }) => ({ name: server, calls, query, colour: colourOf(server) }))
      .sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));

  return (
    <section className="overview-time" aria-label="Calls over time">
      <SectionHead title="Calls over time" note={timeline && bucketWidth(timeline)}>
        <div className="legend">
          {servers.map(({ server, calls, query }) => (
            <button key={server} type="button" onClick={() => showCalls(query)}>
              <ServerName name={server} colour={colourOf(server)} />
              <span className="muted number">{formatCount(calls)}</span>
            </button>
          ))}
          {servers.some((server) => server.errors > 0) && (
            <button type="button" className="legend-errors" onClick={() => showCalls("status:error")}>
              errors, below axis
            </button>
          )}
        </div>
      </SectionHead>
      {error && <ErrorState title="Could not draw the chart" error={error} onRetry={refetch} />}
      {!error && !timeline && <LoadingState>Counting the calls…</LoadingState>}
      {!error && timeline && (
        <TimeChart label="Calls over time, by server" timeline={timeline} stack={byServer} onOpen={showCalls}>
          <Events notices={notices} buckets={timeline.buckets} />
        </TimeChart>
      )}
    </section>
  );
}
