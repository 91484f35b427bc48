import type { Bucket, Notice, Overview } from "../../bindings";
import { agentText } from "../../components/AgentLabel";
import { bucketWidth, positionOf } from "../../components/charts/axes";
import { type Segment, TimeChart } from "../../components/charts/TimeChart";
import { ErrorState, LoadingState } from "../../components/EmptyState";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { useServers, useTimeline } from "../../lib/data/queries";
import { formatCount } from "../../lib/format/quantities";
import { formatClock } from "../../lib/format/times";
import { showCalls } from "../../lib/navigation/links";
import { useParam } from "../../lib/navigation/location";
import { useScope } from "../../lib/navigation/scope";
import { NOTICE_KINDS } from "../../lib/notices";
import { agentColours, agentOrder, type Group } from "./groups";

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

interface CallsOverTimeProps {
  overview: Overview;
  groups: Group[];
  notices: Notice[];
}

export function CallsOverTime({ overview, groups, notices }: CallsOverTimeProps) {
  const by = useParam("overview", "by");
  const { data: timeline, error, refetch } = useTimeline("", useScope());
  const colourOf = useServerColour();
  // Stacking by first sight keeps each colour at its level while the counts change.
  const order = useServers().data ?? [];
  const byServer = (bucket: Bucket): Segment[] =>
    bucket.servers
      .map(({ server, calls, query }) => ({ name: server, calls, query, colour: colourOf(server) }))
      .sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
  const agentColour = agentColours(overview.agents);
  const byAgent = (bucket: Bucket): Segment[] =>
    bucket.agents
      .toSorted((a, b) => agentOrder(a.agent, b.agent))
      .map(({ agent, calls, query }) => ({
        name: agentText(agent),
        calls,
        query,
        colour: agentColour(agent),
      }));

  return (
    <section className="overview-time" aria-label="Calls over time">
      <SectionHead title="Calls over time" note={timeline && bucketWidth(timeline)}>
        <div className="legend">
          {groups.map(({ name, colour, period: { calls, query } }) => (
            <button key={query} type="button" onClick={() => showCalls(query)}>
              <ServerName name={name} colour={colour} />
              <span className="muted number">{formatCount(calls)}</span>
            </button>
          ))}
          {overview.errors > 0 && (
            <button type="button" className="legend-errors" onClick={() => showCalls("status:error")}>
              errors, below axis
            </button>
          )}
        </div>
      </SectionHead>
      {error && <ErrorState title="Could not draw the chart" error={error} onRetry={refetch} />}
      {!error && !timeline && <LoadingState>Counting the calls…</LoadingState>}
      {!error && timeline && (
        <TimeChart
          label={`Calls over time, by ${by}`}
          timeline={timeline}
          stack={by === "server" ? byServer : byAgent}
          onOpen={showCalls}
        >
          <Events notices={notices} buckets={timeline.buckets} />
        </TimeChart>
      )}
    </section>
  );
}
