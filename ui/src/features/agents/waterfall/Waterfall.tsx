import { useVirtualizer } from "@tanstack/react-virtual";
import { CornerDownRight, Scan, ZoomIn, ZoomOut } from "lucide-react";
import { useEffect, useRef } from "react";
import type { Turn } from "../../../bindings";
import { IconButton } from "../../../components/Button";
import { useServerColour } from "../../../components/ServerName";
import { useWidth } from "../../../lib/useWidth";
import { selectLane, setZoom } from "../view";
import { Figures } from "./Figures";
import { Legend } from "./Legend";
import type { Lane, Layout, PlacedCall } from "./lanes";
import { branchesOf } from "./marks";
import { Track } from "./Track";
import { offsetTicks } from "./timescale";
import { useZoom } from "./useZoom";
import "./Waterfall.css";

const LANE_HEIGHT = 60;
/** From a lane's top to the middle of its bar. */
const BAR_MIDDLE = 19;
const TICK_ROOM = 60;
const MAX_INDENT = 4;

function LaneName({ lane: { key, agent }, client }: { lane: Lane; client: string | null }) {
  const about = agent.description ?? (agent.usage ? client : (agent.agentId ?? client));
  return (
    <button
      type="button"
      className="lane-name"
      tabIndex={-1}
      data-depth={agent.depth}
      data-tooltip={about ?? undefined}
      onMouseDown={(event) => event.preventDefault()}
      onClick={() => selectLane(key)}
    >
      {agent.depth > 0 && (
        <CornerDownRight style={{ marginLeft: 14 * (Math.min(agent.depth, MAX_INDENT) - 1) }} />
      )}
      <span>
        <strong className={agent.agent ? "truncate" : "truncate muted"}>{agent.agent ?? "unknown"}</strong>
        <span className="truncate muted small">{about}</span>
      </span>
    </button>
  );
}

interface WaterfallProps {
  turn: Turn;
  layout: Layout;
  lane: Lane;
  call: PlacedCall | undefined;
}

export function Waterfall({ turn, layout: { lanes, length }, lane: selected, call }: WaterfallProps) {
  const colourOf = useServerColour();
  const surface = useRef<HTMLElement>(null);
  const scroller = useRef<HTMLDivElement>(null);
  const [axis, width = 0] = useWidth();
  const { view, isZoomed, zoomBy, dragging } = useZoom({ length, focus: call?.from, surface, axis });
  const rows = useVirtualizer({
    count: lanes.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LANE_HEIGHT,
    overscan: 2,
  });
  const at = lanes.indexOf(selected);
  useEffect(() => {
    rows.scrollToIndex(at);
  }, [at, rows]);

  const x = (ms: number) => Math.round(((ms - view.from) / (view.to - view.from)) * width) + 0.5;
  const ticks = offsetTicks(view, Math.max(2, Math.floor(width / TICK_ROOM)));
  const branches = branchesOf(lanes, view, width).map(({ parent, lane, trunk, start }) => {
    const [top, bottom] = [parent * LANE_HEIGHT + BAR_MIDDLE, lane * LANE_HEIGHT + BAR_MIDDLE + 0.5];
    return `M${Math.round(trunk) + 0.5} ${top}V${bottom - 4}q0 4 4 4H${start}`;
  });

  return (
    <section className="waterfall" aria-label="Waterfall" ref={surface} data-figures={turn.usage !== null}>
      <div className="waterfall-row waterfall-heads">
        <div className="waterfall-zoom">
          Agent
          <IconButton
            icon={ZoomOut}
            label="Zoom out"
            chord="-"
            disabled={!isZoomed}
            onClick={() => zoomBy(0.5)}
          />
          <IconButton icon={ZoomIn} label="Zoom in" chord="+" onClick={() => zoomBy(2)} />
          <IconButton
            icon={Scan}
            label="Fit the whole turn"
            chord="0"
            disabled={!isZoomed}
            onClick={() => setZoom(null)}
          />
        </div>
        <div className="waterfall-axis" ref={axis}>
          {ticks
            .filter(({ ms, label }) => x(ms) + 6 * label.length < width + 12)
            .map(({ ms, label }) => (
              <span key={ms} style={{ left: x(ms) }}>
                {label}
              </span>
            ))}
          {isZoomed && (
            <i
              style={{
                left: `${(100 * view.from) / length}%`,
                width: `${(100 * (view.to - view.from)) / length}%`,
              }}
            />
          )}
        </div>
        {turn.usage && (
          <div className="lane-figures">
            <span>Tokens in</span>
            <span>Out</span>
            <span>Thinking</span>
          </div>
        )}
      </div>
      <div className="waterfall-lanes" ref={scroller} data-zoomed={isZoomed} {...dragging}>
        <div style={{ height: rows.getTotalSize() }}>
          <svg className="waterfall-lines" width={width} height={rows.getTotalSize()} aria-hidden="true">
            <path
              className="waterfall-grid"
              d={ticks.map(({ ms }) => `M${x(ms)} 0V${rows.getTotalSize()}`).join("")}
            />
            <path className="waterfall-tree" d={branches.join("")} />
          </svg>
          {rows.getVirtualItems().map(({ index, start, size }) => {
            const lane = lanes[index];
            if (!lane) return null;
            const isSelected = lane === selected;
            return (
              <div
                key={lane.key}
                className="waterfall-row lane"
                style={{ top: start, height: size }}
                aria-current={isSelected}
              >
                <LaneName lane={lane} client={turn.client} />
                <Track
                  lane={lane}
                  {...view}
                  width={width}
                  selected={isSelected ? call : undefined}
                  colourOf={colourOf}
                />
                <Figures usage={lane.agent.usage} thinking={lane.agent.thinking} />
              </div>
            );
          })}
        </div>
      </div>
      {turn.usage && lanes.length > 1 && (
        <div className="waterfall-row waterfall-total">
          <span>All agents</span>
          <span />
          <Figures usage={turn.usage} thinking={turn.metadata.thinking} />
        </div>
      )}
      <Legend turn={turn} />
    </section>
  );
}
