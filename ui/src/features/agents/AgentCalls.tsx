import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowLeftRight, Copy, RotateCw } from "lucide-react";
import { type CSSProperties, type MouseEvent, useEffect, useMemo, useRef, useState } from "react";
import type { Status, ToolStatus, ToolUse } from "../../bindings";
import { Button } from "../../components/Button";
import { CallDuration, TRANSCRIPT_DURATION } from "../../components/CallDuration";
import { STATUSES } from "../../components/CallStatus";
import { ContextMenu } from "../../components/ContextMenu";
import { MenuItem, MenuSeparator } from "../../components/Menu";
import { ServerName, useServerColour } from "../../components/ServerName";
import { MENU_KEYS, openMenuOf } from "../../lib/actions/menuKey";
import { useActions } from "../../lib/actions/registry";
import { copyText } from "../../lib/clipboard";
import { copyFromCall } from "../../lib/copyCall";
import { monoWidth, textWidth } from "../../lib/format/widths";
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

function ToolMenuItems({ tool }: { tool: ToolUse }) {
  const { callId: id, error } = tool;
  return (
    <>
      {id !== null && (
        <>
          <MenuItem icon={ArrowLeftRight} chord="enter" onSelect={() => openTools([tool])}>
            Open in Traffic
          </MenuItem>
          <MenuItem icon={RotateCw} onSelect={() => openTools([tool], "", "replay")}>
            Replay
          </MenuItem>
          <MenuSeparator />
          <MenuItem icon={Copy} onSelect={() => copyFromCall(id, "arguments")}>
            Copy the arguments
          </MenuItem>
          <MenuItem icon={Copy} onSelect={() => copyFromCall(id, "result")}>
            Copy the result
          </MenuItem>
        </>
      )}
      {error && (
        <MenuItem icon={Copy} onSelect={() => copyText(error, "error message")}>
          Copy the error message
        </MenuItem>
      )}
      <MenuItem icon={Copy} onSelect={() => copyText(tool.toolName, "name")}>
        Copy the tool’s name
      </MenuItem>
    </>
  );
}

/** As wide as the longest names, within reason. */
function nameColumns(calls: PlacedCall[]): CSSProperties {
  const widest = (names: string[], measure: (name: string) => number, most: number) =>
    `${Math.min(Math.max(48, ...[...new Set(names)].map(measure)), most)}px`;
  const servers = calls.map(({ tool }) => tool.serverName ?? serverless(tool));
  return {
    "--server": widest(servers, (name) => textWidth(name) + 20, 180),
    "--tool": widest(
      calls.map(({ tool }) => tool.toolName),
      (name) => monoWidth(name) + 6,
      320,
    ),
  } as CSSProperties;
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

  const columns = useMemo(() => nameColumns(calls), [calls]);
  const [menuTool, setMenuTool] = useState<ToolUse>();
  const [isMenuOpen, setMenuOpen] = useState(false);
  function chooseMenu(event: MouseEvent) {
    const index = (event.target as Element).closest("[data-index]")?.getAttribute("data-index");
    if (index) setMenuTool(calls[Number(index)]?.tool);
    else event.preventDefault();
  }
  const openMenu = () =>
    openMenuOf(scroller.current?.querySelector(`[data-index="${Math.max(at, 0)}"] code`));
  useActions("Turn", [{ keys: MENU_KEYS, run: openMenu }]);

  if (calls.length === 0) return <p className="agent-calls pane-note">It called no tool.</p>;
  return (
    <section className="agent-calls" aria-label="Its calls" style={columns}>
      <div className="agent-call agent-call-heads">
        <span>At</span>
        <span>Server</span>
        <span>Tool</span>
        <span className="agent-call-arguments truncate">Arguments or error</span>
        <span />
        <span className="number">Time</span>
      </div>
      <ContextMenu
        label="Call"
        items={menuTool && <ToolMenuItems tool={menuTool} />}
        onOpenChange={setMenuOpen}
      >
        {/* biome-ignore lint/a11y/noStaticElementInteractions: it takes the right clicks of its buttons. */}
        <div className="agent-call-rows" ref={scroller} onContextMenu={chooseMenu}>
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
                  data-index={index}
                  data-menu={isMenuOpen && tool === menuTool}
                  aria-current={index === at}
                  onMouseDown={(event) => event.preventDefault()}
                  onClick={() => openTools([tool])}
                >
                  <span className="muted">{formatOffset(call.from)}</span>
                  {tool.serverName === null ? (
                    <span className="muted truncate">{serverless(tool)}</span>
                  ) : (
                    <ServerName name={tool.serverName} colour={colourOf(tool.serverName)} />
                  )}
                  <code className="truncate" data-tooltip={tool.toolName}>
                    {tool.toolName}
                  </code>
                  {tool.status === "error" && tool.error ? (
                    <span className="agent-call-arguments truncate tone-error" data-tooltip={tool.error}>
                      {tool.error}
                    </span>
                  ) : (
                    <code className="agent-call-arguments truncate muted" data-tooltip={tool.preview}>
                      {tool.preview}
                    </code>
                  )}
                  <Outcome tool={tool} />
                  <span className="number">
                    <CallDuration ms={tool.executionTime} source={tool.source} />
                  </span>
                </button>
              );
            })}
          </div>
        </div>
      </ContextMenu>
      {selected && <Selected tool={selected.tool} />}
    </section>
  );
}
