import {
  Bug,
  ChevronDown,
  ChevronUp,
  Copy,
  Ellipsis,
  Maximize2,
  Minimize2,
  Pin,
  PinOff,
  X,
} from "lucide-react";
import type { Call } from "../../../bindings";
import { Button, IconButton } from "../../../components/Button";
import { CallDuration } from "../../../components/CallDuration";
import { CallStatus } from "../../../components/CallStatus";
import { Menu } from "../../../components/Menu";
import { ServerName, useServerColour } from "../../../components/ServerName";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { copyBugReport, copyFromCall } from "../../../lib/copyCall";
import { formatBytes, formatCompact, formatCount } from "../../../lib/format/quantities";
import { formatMoment } from "../../../lib/format/times";
import { showInAgents } from "../../../lib/navigation/links";
import { startRuleFor } from "../../../lib/rules/drafts";
import { CallMenuItems } from "../CallMenuItems";
import { deleteCall, showSameTool, togglePin } from "../callActions";
import { whenRead } from "../readCall";
import { CallToolButtons } from "../replay/CallTools";
import { selectCall } from "../view";

function Summary({ call }: { call: Call }) {
  const colourOf = useServerColour();
  const tokens = call.resultTokens;
  return (
    <div className="call-summary">
      <p>
        <CallStatus call={call} badge />
        <ServerName name={call.server} colour={colourOf(call.server)} />
        {call.httpStatus !== null && call.errorType !== "http_error" && <span>HTTP {call.httpStatus}</span>}
        {call.source === "transcript" && <span className="truncate">from a transcript</span>}
      </p>
      <p>
        <span>{formatMoment(call.startedAt, "ms")}</span>
        {call.durationMs !== null && (
          <span>
            <CallDuration ms={call.durationMs} source={call.source} />
          </span>
        )}
        {call.resultBytes !== null && <span>{formatBytes(call.resultBytes)}</span>}
        {tokens !== null && (
          <span
            className="truncate"
            data-tooltip={`The result is an estimated ${formatCount(tokens)} tokens`}
          >
            ≈ {formatCompact(tokens)} {tokens === 1 ? "token" : "tokens"}
          </span>
        )}
      </p>
    </div>
  );
}

interface CallHeadProps {
  id: number;
  /** Until call `id` has been read, this is the one before. */
  shown: Call | undefined;
  wide: boolean;
  onWide: (wide: boolean) => void;
  onStep: (by: number) => void;
}

export function CallHead({ id, shown, wide, onWide, onStep }: CallHeadProps) {
  const name = shown && (shown.tool ?? shown.method);
  const pinLabel = shown?.pinned ? "Unpin the call" : "Pin the call, so that it is never pruned";
  const close = () => selectCall(null);
  function showTool() {
    onWide(false);
    showSameTool(id);
  }
  function showTurn() {
    whenRead(id).then(
      ({ call }) => call.turnId !== null && showInAgents(call),
      announceFailure("read the call"),
    );
  }
  useActions("Call", [
    { label: "Copy the result", keys: ["c"], run: () => copyFromCall(id, "result") },
    { label: "Copy the arguments", keys: ["shift+c"], run: () => copyFromCall(id, "arguments") },
    { label: "Copy as bug report", keys: ["b"], run: () => copyBugReport(id) },
    { label: "Show calls to the same tool", keys: ["t"], run: showTool },
    {
      label: "Open its turn in Agents",
      keys: ["a"],
      hint: "Its turn",
      run: showTurn,
      disabled: shown?.id === id && shown.turnId === null,
    },
    {
      label: "New rule for its tool",
      run: () => shown && startRuleFor(shown),
      disabled: shown?.id !== id || !shown.tool,
    },
    { label: pinLabel, keys: ["shift+p"], run: () => togglePin(id) },
    { label: "Delete the call", keys: ["delete"], run: () => deleteCall(id) },
    {
      label: wide ? "Shrink the call" : "Widen the call",
      keys: ["f"],
      hint: wide ? "Shrink" : "Widen",
      run: () => onWide(!wide),
    },
    { label: "Close the call", keys: ["esc"], hint: "Close", run: wide ? () => onWide(false) : close },
  ]);

  return (
    <header className="pane-head call-head">
      <div className="pane-title">
        <h2 className="mono truncate" data-long={(name?.length ?? 0) > 28} data-tooltip={name}>
          {name ?? `Call ${id}`}
        </h2>
        <div className="pane-buttons">
          <IconButton icon={ChevronUp} label="Previous call" chord="k" onClick={() => onStep(-1)} />
          <IconButton icon={ChevronDown} label="Next call" chord="j" onClick={() => onStep(1)} />
          <IconButton
            icon={wide ? Minimize2 : Maximize2}
            label={wide ? "Shrink" : "Widen"}
            chord="f"
            onClick={() => onWide(!wide)}
          />
          <IconButton icon={X} label="Close" chord="esc" onClick={close} />
        </div>
      </div>
      {shown && (
        <>
          <Summary call={shown} />
          <div className="call-buttons">
            <CallToolButtons />
            <Button
              icon={Copy}
              chord="c"
              disabled={shown.resultBytes === null}
              data-tooltip="Copy the result"
              onClick={() => copyFromCall(id, "result")}
            >
              Copy
            </Button>
            <div className="pane-buttons">
              <IconButton icon={Bug} label="Copy as bug report" chord="b" onClick={() => copyBugReport(id)} />
              <IconButton
                icon={shown.pinned ? PinOff : Pin}
                label={pinLabel}
                chord="shift+p"
                onClick={() => togglePin(id)}
              />
              <Menu align="end" trigger={<IconButton icon={Ellipsis} label="More actions" />}>
                {shown.id === id && <CallMenuItems call={shown} />}
              </Menu>
            </div>
          </div>
        </>
      )}
    </header>
  );
}
