import { X } from "lucide-react";
import { type MouseEvent, memo } from "react";
import type { ToolUse } from "../../../bindings";
import { formatDuration } from "../../../lib/format/quantities";
import { describeTools } from "../../../lib/turns";
import { openTools } from "../view";
import type { Lane, PlacedCall, Stretch } from "./lanes";
import { type Mark, marksOf, place } from "./marks";
import { formatOffset } from "./timescale";

const MARKS_TOP = 29;
const MARKS_HEIGHT = 15;

interface TrackProps extends Stretch {
  lane: Lane;
  width: number;
  selected: PlacedCall | undefined;
  colourOf: (server: string) => string;
}

/** A mark for calls to several servers has a band for each. */
function fill(tools: ToolUse[], colourOf: TrackProps["colourOf"]): string {
  const servers = [...new Set(tools.map((tool) => tool.serverName))];
  const colours = servers.map((server) => (server === null ? "var(--built-in)" : colourOf(server))).sort();
  if (colours.length === 1) return colours.join();
  const share = 100 / colours.length;
  const bands = colours.map((colour, index) => `${colour} ${index * share}% ${(index + 1) * share}%`);
  return `linear-gradient(${bands.join(",")})`;
}

function target(calls: PlacedCall[], within: string) {
  const tools = calls.map((call) => call.tool);
  const label = `${describeTools(tools)} at ${formatOffset(calls[0]?.from ?? 0)}`;
  return {
    type: "button" as const,
    // The arrow keys and the list below reach every call.
    tabIndex: -1,
    "aria-label": label,
    "data-tooltip": [label, ...(tools.length === 1 ? [tools[0]?.preview, tools[0]?.error] : [])]
      .filter(Boolean)
      .join("\n"),
    onMouseDown: (event: MouseEvent) => event.preventDefault(),
    onClick: () => openTools(tools, within),
  };
}

/** One agent's time: its bar above, its calls below. */
export const Track = memo(function Track({ lane, from, to, width, selected, colourOf }: TrackProps) {
  const view = { from, to };
  function bar(kind: string, stretch: Stretch, index: number, least: number, title: string) {
    const box = place(stretch, view, width, least);
    return box && <span key={index} className={`lane-bar bar-${kind}`} style={box} data-tooltip={title} />;
  }
  const lasting = (what: string, { from, to }: Stretch) => `${what}, ${formatDuration(to - from)}`;
  const drawn = lane.calls.filter(
    (call) => !call.spawns || call.tool.status === "error" || call === selected,
  );

  function mark({ left, width, row, rows, calls }: Mark, index: number) {
    const tools = calls.map((call) => call.tool);
    const height = (MARKS_HEIGHT + 1) / rows;
    const top = MARKS_TOP + row * height;
    return (
      <button
        key={index}
        className="lane-mark"
        data-pending={tools.every((tool) => tool.status === "pending")}
        aria-current={selected !== undefined && calls.includes(selected)}
        style={{ left, width, top, height: height - 1, background: fill(tools, colourOf) }}
        {...target(calls, lane.agent.query)}
      />
    );
  }
  const failures = lane.calls
    .filter(({ tool }) => tool.status === "error")
    .map((call) => ({ ...call, to: call.from }));

  return (
    <div className="lane-track">
      {lane.waiting.map((stretch, index) =>
        bar("waiting", stretch, index, 0, lasting("Waiting for sub-agents", stretch)),
      )}
      {lane.working.map((stretch, index) => bar("working", stretch, index, 2, lasting("Working", stretch)))}
      {lane.steps.map((placed, index) => {
        const { kind, text, durationMs } = placed.step;
        const what = text === null ? "Hidden thinking" : "Thinking";
        const title = durationMs === null ? `${what}, not timed` : lasting(what, placed);
        return kind === "thinking" && bar("thinking", placed, index, 3, title);
      })}
      {marksOf(drawn, view, width).map(mark)}
      {marksOf(failures, view, width).map(({ left, calls }, index) => (
        <button
          key={index}
          className="lane-error"
          style={{ left }}
          {...target(calls, `${lane.agent.query} status:error`)}
        >
          <X />
        </button>
      ))}
    </div>
  );
});
