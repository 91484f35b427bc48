import { ArrowLeftRight } from "lucide-react";
import { useMemo } from "react";
import type { Turn, TurnDetail } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { Loaded } from "../../components/Loaded";
import { Prose } from "../../components/Prose";
import { useActions } from "../../lib/actions/registry";
import { copyText } from "../../lib/clipboard";
import { countOf, formatDuration } from "../../lib/format/quantities";
import { formatMoment } from "../../lib/format/times";
import { toolKey } from "../../lib/navigation/links";
import { useParam } from "../../lib/navigation/location";
import { describeUsage, summariseUsage, turnTag } from "../../lib/turns";
import { AgentPanel } from "./AgentPanel";
import { useTurn } from "./useTurns";
import { FAILED, openTools, selectLane, selectTool, showInTraffic } from "./view";
import { layOut } from "./waterfall/lanes";
import { Waterfall } from "./waterfall/Waterfall";

function TurnHead({ turn, length }: { turn: Turn; length: number }) {
  const tag = turnTag(turn);
  const { usage, mcpCalls, mcpErrors, query } = turn;
  const showAll = () => showInTraffic(query);
  useActions("Turn", [
    { label: "Show the turn’s calls in Traffic", keys: ["t"], run: showAll, disabled: mcpCalls === 0 },
    {
      label: "Copy the turn’s answer",
      keys: ["c"],
      run: () => copyText(turn.content, "answer"),
      disabled: !turn.content,
    },
  ]);
  return (
    <header className="turn-head">
      <div>
        <div className="turn-title">
          <h2 className="truncate" data-tooltip={turn.title}>
            {turn.title}
          </h2>
          {tag && (
            <span className="turn-tag" data-tooltip={tag.meaning}>
              {tag.word}
            </span>
          )}
        </div>
        <p className="turn-facts small muted">
          <span>{formatMoment(turn.startedAt)}</span>
          <span>{formatDuration(length)}</span>
          <span>{turn.model ?? countOf(turn.agents.length, "agent")}</span>
          <span>{countOf(mcpCalls, "MCP call")}</span>
          {mcpErrors > 0 && (
            <span>
              <button type="button" className="tone-error" onClick={() => showInTraffic(query, FAILED)}>
                {countOf(mcpErrors, "error")}
              </button>
            </span>
          )}
          {usage && <span data-tooltip={describeUsage(usage)}>{summariseUsage(usage)}</span>}
          {turn.source === "wire" && turn.sessionId && (
            <span className="truncate" data-tooltip={turn.sessionId}>
              session {turn.sessionId}
            </span>
          )}
        </p>
      </div>
      <Button icon={ArrowLeftRight} chord="t" disabled={mcpCalls === 0} onClick={showAll}>
        Show in Traffic
      </Button>
    </header>
  );
}

function LoadedTurn({ detail }: { detail: TurnDetail }) {
  const layout = useMemo(() => layOut(detail), [detail]);
  const { lanes } = layout;
  const laneKey = useParam("agents", "lane");
  const tool = useParam("agents", "tool");
  const lane =
    lanes.find(({ calls }) => calls.some((call) => toolKey(call.tool) === tool)) ??
    lanes.find(({ key }) => key === laneKey) ??
    lanes[0];
  const call = lane?.calls.find((call) => toolKey(call.tool) === tool);

  function stepLane(by: number) {
    const next = lane && lanes[lanes.indexOf(lane) + by];
    if (next) selectLane(next.key);
  }
  function stepCall(by: number) {
    const next = call ? lane?.calls[lane.calls.indexOf(call) + by] : lane?.calls.at(by > 0 ? 0 : -1);
    if (next) selectTool(toolKey(next.tool));
  }
  useActions("Turn", [
    { keys: ["up"], hint: "Agent", run: () => stepLane(-1) },
    { keys: ["down"], hint: "Agent", run: () => stepLane(1) },
    { keys: ["left"], hint: "Call", run: () => stepCall(-1) },
    { keys: ["right"], hint: "Call", run: () => stepCall(1) },
    {
      keys: ["enter"],
      hint: "Open the call",
      run: () => call && openTools([call.tool]),
      disabled: call?.tool.callId == null,
    },
  ]);

  const { turn } = detail;
  return (
    <article className="turn" aria-label="Turn">
      <TurnHead turn={turn} length={layout.length} />
      {turn.shortfall && (
        <Banner tone="warn">
          <Prose text={turn.shortfall} />
        </Banner>
      )}
      {lane ? (
        <>
          <Waterfall turn={turn} layout={layout} lane={lane} call={call} />
          <AgentPanel key={`${turn.id} ${lane.key}`} turn={turn} lane={lane} call={call} />
        </>
      ) : (
        <p className="pane-note">No tool was called in this turn.</p>
      )}
    </article>
  );
}

export function TurnView({ id }: { id: number }) {
  return (
    <Loaded query={useTurn(id)} what="this turn" gone="This turn is no longer stored">
      {(detail) => <LoadedTurn detail={detail} />}
    </Loaded>
  );
}
