import { ChevronDown, ChevronRight, CornerDownLeft, Pin, Scissors, ScrollText } from "lucide-react";
import { memo } from "react";
import type { Call } from "../../../bindings";
import { AgentLabel } from "../../../components/AgentLabel";
import { CallDuration } from "../../../components/CallDuration";
import { CallStatus } from "../../../components/CallStatus";
import { ServerName } from "../../../components/ServerName";
import { countOf, formatBytes, formatCount } from "../../../lib/format/quantities";
import { formatClock, formatDay, isSameDay } from "../../../lib/format/times";
import { selectCall } from "../view";
import { Meter, progressShare, progressText } from "./ProgressRow";

/** Durations span orders of magnitude, so the bar is a log scale from 1 ms to 100 s. */
const durationShare = (ms: number) => Math.log10(Math.max(ms, 1)) / 5;

interface CallRowProps {
  call: Call;
  index: number;
  colour: string;
  selected: boolean;
  unfolded: boolean;
  onToggleFold: (id: number, index: number) => void;
}

export const CallRow = memo(function CallRow({
  call,
  index,
  colour,
  selected,
  unfolded,
  onToggleFold,
}: CallRowProps) {
  const { id, startedAt, progress, durationMs } = call;
  const running = call.status === "pending" ? progress : null;
  const share = running ? progressShare(running) : durationMs == null ? null : durationShare(durationMs);
  return (
    <tr
      id={`call-${id}`}
      className="call-row"
      data-odd={index % 2 === 1}
      aria-rowindex={index + 2}
      aria-selected={selected}
      onClick={() => selectCall(id)}
    >
      <td className="cell-time" data-tooltip={`${formatDay(startedAt)} ${formatClock(startedAt, "ms")}`}>
        {!isSameDay(startedAt, Date.now()) && (
          <span className="cell-day">{formatDay(startedAt, startedAt)} </span>
        )}
        {formatClock(startedAt)}
      </td>
      <td className="cell-agent">
        <AgentLabel agent={{ name: call.agent, client: call.client }} />
      </td>
      <td className="cell-server">
        <ServerName name={call.server} colour={colour} />
      </td>
      <td className="cell-tool">
        {call.direction === "server_to_client" && (
          <span
            className="from-server"
            role="img"
            aria-label="From the server"
            data-tooltip="The server asked the client"
          >
            <CornerDownLeft />
          </span>
        )}
        {call.source === "transcript" && (
          <span
            className="from-transcript"
            role="img"
            aria-label="From a transcript"
            data-tooltip="No relay saw this call. It is known from a transcript"
          >
            <ScrollText />
          </span>
        )}
        {call.pinned && (
          <span
            className="from-transcript"
            role="img"
            aria-label="Pinned"
            data-tooltip="Pinned, so it is never pruned"
          >
            <Pin />
          </span>
        )}
        <code className={call.tool ? "truncate" : "truncate muted"} data-tooltip={call.tool ?? call.method}>
          {call.tool ?? call.method}
        </code>
        {progress && (
          <button
            type="button"
            className="progress-toggle"
            tabIndex={-1}
            aria-expanded={unfolded}
            data-tooltip={countOf(progress.updates, "progress update")}
            onClick={(event) => {
              event.stopPropagation();
              onToggleFold(id, index);
            }}
          >
            {unfolded ? <ChevronDown /> : <ChevronRight />}
            {formatCount(progress.updates)}
          </button>
        )}
      </td>
      <td className="cell-arguments">
        <code className="truncate">{call.preview || call.target}</code>
      </td>
      <td className="cell-status">
        <CallStatus call={call} />
      </td>
      <td className="cell-duration number">
        {share !== null && <Meter share={share} />}
        {running ? progressText(running) : <CallDuration ms={durationMs} source={call.source} />}
      </td>
      <td className="cell-size number" data-tooltip={call.cut ? "Too large to store whole" : undefined}>
        {call.cut && <Scissors className="tone-warn" />}
        {formatBytes(call.resultBytes)}
      </td>
    </tr>
  );
});
