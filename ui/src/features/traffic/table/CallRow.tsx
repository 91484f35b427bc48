import {
  ChevronDown,
  ChevronRight,
  CornerDownLeft,
  EyeOff,
  type LucideIcon,
  Pin,
  Scissors,
  ScrollText,
  SlidersHorizontal,
  Zap,
} from "lucide-react";
import { memo } from "react";
import type { ListedCall } from "../../../bindings";
import { AgentLabel, agentText } from "../../../components/AgentLabel";
import { CallDuration } from "../../../components/CallDuration";
import { CallStatus } from "../../../components/CallStatus";
import { ServerName } from "../../../components/ServerName";
import { countOf, formatBytes, formatCompact, formatCount } from "../../../lib/format/quantities";
import { formatClock, formatDay, isSameDay } from "../../../lib/format/times";
import { textWidth } from "../../../lib/format/widths";
import { describeChanges } from "../../../lib/resultChanges";
import { describeEdit, isFault } from "../../../lib/rules/actions";
import { selectCall } from "../view";
import { COLUMNS, EXTRAS, type Widths } from "./columns";
import { Meter, progressShare, progressText } from "./ProgressRow";

/** Durations span orders of magnitude, so the bar is a log scale from 1 ms to 100 s. */
const durationShare = (ms: number) => Math.log10(Math.max(ms, 1)) / 5;

interface MarkProps {
  icon: LucideIcon;
  label: string;
  meaning: string;
  isWarning?: boolean;
}

function Mark({ icon: Icon, label, meaning, isWarning }: MarkProps) {
  return (
    <span className="call-mark" role="img" aria-label={label} data-tooltip={meaning}>
      <Icon className={isWarning ? "tone-warn" : undefined} />
    </span>
  );
}

function RuleMark({ call }: { call: ListedCall }) {
  const { edit } = call;
  if (!edit) return null;
  const meaning = describeEdit(call);
  if (edit.rules.some(({ action }) => isFault(action)))
    return <Mark icon={Zap} label="Planned fault" meaning={meaning} isWarning />;
  const label = edit.intervention === "answered" ? "Answered by Scry" : "Changed by a rule";
  return <Mark icon={SlidersHorizontal} label={label} meaning={meaning} />;
}

function Duration({ call, hasBar }: { call: ListedCall; hasBar: boolean }) {
  const { durationMs } = call;
  const running = call.status === "pending" ? call.progress : null;
  const share = running ? progressShare(running) : durationMs === null ? null : durationShare(durationMs);
  return (
    <td className="cell-duration number">
      {hasBar && share !== null && <Meter share={share} />}
      {running ? progressText(running) : <CallDuration ms={durationMs} source={call.source} />}
    </td>
  );
}

interface CallRowProps {
  call: ListedCall;
  index: number;
  widths: Widths;
  colour: string;
  selected: boolean;
  /** Whether the open menu is about it. */
  hasMenu: boolean;
  unfolded: boolean;
  onToggleFold: (id: number, index: number) => void;
}

export const CallRow = memo(function CallRow(props: CallRowProps) {
  const { call, index, widths, colour, selected, hasMenu, unfolded, onToggleFold } = props;
  const { id, startedAt, progress, failure, resultTokens } = call;
  const agent = { name: call.agent, client: call.client };
  const detail = failure ?? (call.preview || call.target);
  const changes = describeChanges(call);
  return (
    <tr
      id={`call-${id}`}
      className="call-row"
      data-index={index}
      data-odd={index % 2 === 1}
      data-menu={hasMenu}
      aria-rowindex={index + 2}
      aria-selected={selected}
      onClick={({ button }) => button === 0 && selectCall(id, { push: true })}
    >
      {widths.time && (
        <td className="cell-time" data-tooltip={`${formatDay(startedAt)} ${formatClock(startedAt, "ms")}`}>
          {!isSameDay(startedAt, Date.now()) && <span>{formatDay(startedAt, startedAt)} </span>}
          {formatClock(startedAt)}
        </td>
      )}
      {widths.agent && (
        <td className="cell-agent">
          <AgentLabel
            agent={textWidth(agentText(agent)) <= widths.agent ? agent : { ...agent, client: null }}
          />
        </td>
      )}
      {widths.server && (
        <td className="cell-server">
          <ServerName name={call.server} colour={colour} />
        </td>
      )}
      <td className="cell-tool">
        {call.direction === "server_to_client" && (
          <Mark icon={CornerDownLeft} label="From the server" meaning="The server asked the client" />
        )}
        {call.source === "transcript" && (
          <Mark
            icon={ScrollText}
            label="From a transcript"
            meaning="Not recorded, but known from a transcript"
          />
        )}
        <RuleMark call={call} />
        {changes && <Mark icon={EyeOff} label="Changed by the client" meaning={changes} />}
        {call.pinned && <Mark icon={Pin} label="Pinned" meaning="Pinned, so it is never pruned" />}
        <code className={call.tool ? "truncate" : "truncate muted"} data-tooltip={call.tool ?? call.method}>
          {call.tool ?? call.method}
        </code>
        {progress && (
          <button
            type="button"
            className="progress-toggle"
            tabIndex={-1}
            aria-expanded={unfolded}
            aria-label={countOf(progress.updates, "progress update")}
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
      {widths.arguments && (
        <td className="cell-arguments">
          {failure ? (
            <span className="truncate tone-error" data-tooltip={detail}>
              {failure}
            </span>
          ) : (
            <code className="truncate" data-tooltip={detail}>
              {detail}
            </code>
          )}
        </td>
      )}
      {widths.status && (
        <td className="cell-status" data-icon-only={widths.status < 50}>
          <CallStatus call={call} message={failure} />
        </td>
      )}
      {widths.duration && (
        <Duration call={call} hasBar={widths.duration >= COLUMNS.duration.usual + EXTRAS.duration} />
      )}
      {widths.tokens && (
        <td className="cell-tokens number">{resultTokens === null ? "–" : formatCompact(resultTokens)}</td>
      )}
      {widths.size && (
        <td className="cell-size number" data-tooltip={call.cut ? "Too large to store whole" : undefined}>
          {call.cut && <Scissors className="tone-warn" role="img" aria-label="Cut" />}
          {formatBytes(call.resultBytes)}
        </td>
      )}
    </tr>
  );
});
