import type { Bucket, Notice, Timeline } from "../../bindings";
import { bucketWidth, positionOf } from "../../components/charts/axes";
import { TimeChart } from "../../components/charts/TimeChart";
import { Loaded } from "../../components/Loaded";
import { SectionHead } from "../../components/SectionHead";
import { ServerName } from "../../components/ServerName";
import type { useTimeline } from "../../lib/data/queries";
import { formatCount } from "../../lib/format/quantities";
import { formatClock } from "../../lib/format/times";
import { NOTICE_KINDS } from "../../lib/notices";
import { type Colours, type Grouping, seriesLook, toldApart } from "./groups";
import { showMarked, zoomTo } from "./links";
import { useComparison } from "./queries";
import "./CallsOverTime.css";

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

function ComparedMoment({ buckets }: { buckets: Bucket[] }) {
  const at = useComparison().data?.at;
  const position = at ? positionOf(Date.parse(at), buckets) : null;
  return position !== null && <div className="chart-event" style={{ left: `${100 * position}%` }} />;
}

/** From the axis up: by name, so that no series changes its level as the counts do, and the rest on top. */
function stackOf(timeline: Timeline, by: Grouping, colours: Colours) {
  const series = timeline[`${by}s`].map((one, place) => ({
    ...one,
    ...seriesLook(one, colours),
    place,
    isRest: one.name.kind === "other",
  }));
  return toldApart(
    series.sort((a, b) => Number(a.isRest) - Number(b.isRest) || a.name.localeCompare(b.name)),
  );
}

interface CallsOverTimeProps {
  timeline: ReturnType<typeof useTimeline>;
  by: Grouping;
  colours: Colours;
  notices: Notice[];
}

export function CallsOverTime({ timeline, by, colours, notices }: CallsOverTimeProps) {
  const { data } = timeline;
  const stack = data ? stackOf(data, by, colours) : [];
  const segments = (bucket: Bucket) =>
    stack
      .map(({ name, colour, place, query }) => ({
        name,
        colour,
        calls: bucket[`${by}s`][place] ?? 0,
        query: `${query} ${bucket.query}`,
      }))
      .filter(({ calls }) => calls > 0);

  return (
    <section className="overview-time" aria-label="Calls over time">
      <SectionHead title="Calls over time" note={data && bucketWidth(data)}>
        <div className="legend">
          {stack
            .toSorted((a, b) => a.place - b.place)
            .map(({ name, colour, calls, query }) => (
              <button key={query} type="button" onClick={() => showMarked(query)}>
                <ServerName name={name} colour={colour} />{" "}
                <span className="muted number">{formatCount(calls)}</span>
              </button>
            ))}
          {data?.buckets.some(({ errors }) => errors > 0) && (
            <button type="button" className="legend-errors" onClick={() => showMarked("status:error")}>
              errors, below axis
            </button>
          )}
        </div>
      </SectionHead>
      <Loaded query={timeline} what="the calls over time">
        {(data) => (
          <TimeChart
            label={`Calls over time, by ${by}`}
            timeline={data}
            stack={segments}
            onOpen={showMarked}
            onSpan={zoomTo}
          >
            <Events notices={notices} buckets={data.buckets} />
            <ComparedMoment buckets={data.buckets} />
          </TimeChart>
        )}
      </Loaded>
    </section>
  );
}
