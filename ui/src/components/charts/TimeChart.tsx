import { type ReactNode, useEffect, useState } from "react";
import type { Bucket, Timeline } from "../../bindings";
import { countOf, formatCount } from "../../lib/format/quantities";
import { Swatch } from "../ServerName";
import { bucketTitle, countTicks, spanQuery, timeTicks } from "./axes";
import { moveAmongMarks } from "./markKeys";
import "./TimeChart.css";

/** One part of a bucket's bar. */
export interface Segment {
  name: string;
  calls: number;
  colour: string;
  query: string;
}

interface TimeChartProps {
  label: string;
  timeline: Timeline;
  /** A bar's parts from the axis up. Without it the chart is a strip of plain bars, with no count axis. */
  stack?: (bucket: Bucket) => Segment[];
  /** Gets the filter terms for the calls that were clicked. */
  onOpen: (query: string) => void;
  /** And for those that were dragged over, if that does something else. */
  onSpan?: (query: string) => void;
  /** Drawn over the plot. */
  children?: ReactNode;
}

const percent = (share: number) => `${100 * share}%`;

function Tooltip({
  title,
  bucket,
  segments,
  position,
}: {
  title: string;
  bucket: Bucket;
  segments: Segment[];
  position: number;
}) {
  const side = position < 0.5 ? { left: percent(position) } : { right: percent(1 - position) };
  return (
    <div className="popover chart-tooltip" role="tooltip" style={side}>
      <p>
        {title} <span className="number">{countOf(bucket.calls, "call")}</span>
      </p>
      {segments.toReversed().map(({ name, colour, calls, query }) => (
        <p key={query}>
          <Swatch colour={colour} /> <span className="truncate">{name}</span>
          <span className="number">{formatCount(calls)}</span>
        </p>
      ))}
      {bucket.errors > 0 && (
        <p className="tone-error">
          errors <span className="number">{formatCount(bucket.errors)}</span>
        </p>
      )}
    </div>
  );
}

/** Calls over time, with errors below the axis on the same scale. Every mark is a button. */
export function TimeChart({ label, timeline, stack, onOpen, onSpan = onOpen, children }: TimeChartProps) {
  const { buckets } = timeline;
  const [pointed, setPointed] = useState<Bucket | null>(null);
  const [pressed, setPressed] = useState<Bucket | null>(null);
  useEffect(() => {
    const release = () => setPressed(null);
    window.addEventListener("mouseup", release);
    return () => window.removeEventListener("mouseup", release);
  }, []);

  const tallest = Math.max(1, ...buckets.map((bucket) => bucket.calls));
  const levels = stack ? countTicks(tallest) : [];
  const top = levels.at(-1) ?? tallest;
  const depth = Math.max(0, ...buckets.map((bucket) => bucket.errors));
  const tabStop = buckets.findLast((bucket) => bucket.calls > 0);
  // Live traffic replaces the buckets under the pointer, so they are found again by their time.
  const [from, at] = [pressed, pointed].map((known) =>
    buckets.findIndex(({ start }) => start === known?.start),
  ) as [number, number];
  const dragging = from !== -1 && at !== -1 && from !== at;
  const current = buckets[at];
  const reachesNow = Date.parse(buckets.at(-1)?.end ?? "") > Date.now();
  const rows = { gridTemplateRows: `minmax(0, ${top}fr) minmax(${stack ? 18 : 5}px, ${depth}fr)` };

  function column(bucket: Bucket) {
    const title = bucketTitle(bucket, timeline);
    const mark = (what: string, query: string) => ({
      type: "button" as const,
      tabIndex: -1,
      "aria-label": `${what}, ${title}`,
      onClick: () => onOpen(query),
    });
    return (
      // biome-ignore lint/a11y/noStaticElementInteractions: dragging is a shortcut; the marks inside are buttons.
      <div
        key={bucket.start}
        className="chart-column"
        style={rows}
        onMouseEnter={() => setPointed(bucket)}
        onFocus={() => setPointed(bucket)}
        onMouseDown={(event) => event.button === 0 && setPressed(bucket)}
        onMouseUp={() => pressed && pressed.start !== bucket.start && onSpan(spanQuery(pressed, bucket))}
      >
        {bucket.errors > 0 && (
          <button
            className="chart-errors"
            style={{ height: percent(bucket.errors / depth) }}
            {...mark(countOf(bucket.errors, "error"), `status:error ${bucket.query}`)}
          />
        )}
        {bucket.calls > 0 && (
          <>
            <button
              className="chart-whole"
              {...mark(countOf(bucket.calls, "call"), bucket.query)}
              tabIndex={bucket === tabStop ? 0 : -1}
            />
            <div className="chart-bar" style={{ height: percent(bucket.calls / top) }}>
              {stack?.(bucket).map(({ name, calls, colour, query }) => (
                <button
                  key={query}
                  className="chart-segment"
                  style={{ flexGrow: calls, background: colour }}
                  {...mark(`${name}: ${countOf(calls, "call")}`, query)}
                />
              ))}
            </div>
          </>
        )}
      </div>
    );
  }

  return (
    <figure className="chart" data-strip={!stack}>
      <div
        className="chart-plot"
        role="toolbar"
        aria-label={label}
        onKeyDown={moveAmongMarks}
        onMouseLeave={() => setPointed(null)}
        onBlur={() => pressed || setPointed(null)}
      >
        <div className="chart-grid" style={rows} aria-hidden>
          <div>
            {levels.map((level) => (
              <div key={level} className="chart-level" style={{ bottom: percent(level / top) }}>
                <span>{formatCount(level)}</span>
              </div>
            ))}
          </div>
          {stack && depth > 0 && <span className="chart-error-label">err</span>}
        </div>
        {buckets.map(column)}
        {dragging && (
          <div
            className="chart-drag"
            style={{
              left: percent(Math.min(from, at) / buckets.length),
              width: percent((Math.abs(at - from) + 1) / buckets.length),
            }}
          />
        )}
        {children}
        {current && current.calls > 0 && !dragging && (
          <Tooltip
            title={bucketTitle(current, timeline)}
            bucket={current}
            segments={stack?.(current) ?? []}
            position={(at + 0.5) / buckets.length}
          />
        )}
      </div>
      <div className="chart-times" aria-hidden>
        {timeTicks(buckets, stack ? 8 : 5)
          .filter(({ position }) => position < 0.88)
          .map(({ position, label }) => (
            <span key={position} style={{ left: percent(position) }}>
              {label}
            </span>
          ))}
        {reachesNow && <span className="chart-now">now</span>}
      </div>
    </figure>
  );
}
