import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useRef } from "react";
import type { Status, ToolStatus, ToolUse } from "../../bindings";
import { Button } from "../../components/Button";
import { CallDuration, TRANSCRIPT_DURATION } from "../../components/CallDuration";
import { STATUSES } from "../../components/CallStatus";
import { ServerName, useServerColour } from "../../components/ServerName";
import { toolKey } from "../../lib/navigation/links";
import { serverless } from "../../lib/turns";
import { openTools } from "./view";
import type { PlacedCall } from "./waterfall/lanes";
import { formatOffset } from "./waterfall/timescale";

const ROW_HEIGHT = 28;
const AS_STATUS: Record<ToolStatus, Status> = {
  success: "ok",
  error: "tool_error",
  cancelled: "cancelled",
  pending: "pending",
};

function Outcome({ tool }: { tool: ToolUse }) {
  const { icon: Icon, word, failed } = STATUSES[AS_STATUS[tool.status]];
  const label = tool.status === "pending" ? "no result" : word;
  return (
    <span
      role="img"
      aria-label={label}
      data-tooltip={tool.error ?? label}
      className={failed ? "tone-error" : "muted"}
    >
      <Icon />
    </span>
  );
}

/** All that is stored of a built-in tool's use, and the way to the rest of an MCP call. */
function Selected({ tool }: { tool: ToolUse }) {
  return (
    <footer className="agent-call-more">
      <div>
        <code>
          {tool.toolName} <span className="muted">{tool.preview}</span>
        </code>
        {tool.error && <p className="tone-error">{tool.error}</p>}
        {tool.source === "transcript" && tool.executionTime !== null && (
          <p className="muted">{TRANSCRIPT_DURATION}</p>
        )}
      </div>
      {tool.callId !== null && (
        <Button chord="enter" onClick={() => openTools([tool])}>
          Open
        </Button>
      )}
    </footer>
  );
}

export function AgentCalls({ calls, selected }: { calls: PlacedCall[]; selected: PlacedCall | undefined }) {
  const colourOf = useServerColour();
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: calls.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  const at = selected ? calls.indexOf(selected) : -1;
  // The selected call's details take room from the list, so its height is followed too.
  const height = rows.scrollRect?.height;
  useEffect(() => {
    if (at !== -1 && height) rows.scrollToIndex(at);
  }, [at, rows, height]);

  if (calls.length === 0) return <p className="agent-calls pane-note">It called no tool.</p>;
  return (
    <section className="agent-calls" aria-label="Its calls">
      <div className="agent-call agent-call-heads">
        <span>At</span>
        <span>Server</span>
        <span>Tool</span>
        <span className="agent-call-arguments">Arguments</span>
        <span />
        <span className="number">Time</span>
      </div>
      <div className="agent-call-rows" ref={scroller}>
        <div style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index, start, size }) => {
            const call = calls[index];
            if (!call) return null;
            const { tool } = call;
            return (
              <button
                key={toolKey(tool)}
                type="button"
                className="agent-call"
                style={{ top: start, height: size }}
                tabIndex={index === Math.max(at, 0) ? 0 : -1}
                aria-current={index === at}
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => openTools([tool])}
              >
                <span className="muted">{formatOffset(call.from)}</span>
                {tool.serverName === null ? (
                  <span className="muted">{serverless(tool)}</span>
                ) : (
                  <ServerName name={tool.serverName} colour={colourOf(tool.serverName)} />
                )}
                <code className="truncate" data-tooltip={tool.toolName}>
                  {tool.toolName}
                </code>
                <code className="agent-call-arguments truncate muted">{tool.preview}</code>
                <Outcome tool={tool} />
                <span className="number">
                  <CallDuration ms={tool.executionTime} source={tool.source} />
                </span>
              </button>
            );
          })}
        </div>
      </div>
      {selected && <Selected tool={selected.tool} />}
    </section>
  );
}
