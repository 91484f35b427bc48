import { Check, Info } from "lucide-react";
import type { ToolUse, Turn } from "../../bindings";
import { Button } from "../../components/Button";
import { SectionHead } from "../../components/SectionHead";
import { SplitPane } from "../../components/SplitPane";
import { countOf, formatCount, formatDuration } from "../../lib/format/quantities";
import { AgentCalls } from "./AgentCalls";
import { Story } from "./Story";
import { showInTraffic } from "./view";
import type { Lane, PlacedCall } from "./waterfall/lanes";
import { formatOffset } from "./waterfall/timescale";
import "./AgentPanel.css";

/** How Scry knows that this agent made its MCP calls. */
function Matched({ turn, lane }: { turn: Turn; lane: Lane }) {
  // A transcript's call has no id while it could be any of several identical ones.
  const isMcp = ({ callId, serverName }: ToolUse) =>
    callId !== null || (turn.source === "transcript" && serverName !== null);
  const calls = lane.calls.map(({ tool }) => tool).filter(isMcp);
  if (calls.length === 0) return <span className="muted">No MCP calls</span>;
  const seen = calls.filter(({ source }) => source === "wire").length;
  const byContent = calls.filter(({ evidence }) => evidence === "match").length;
  const all = countOf(calls.length, "MCP call");
  const isJoined = turn.source !== "wire" && seen > 0;
  const key = byContent === 0 ? "tool-use id" : byContent === seen ? "content and time" : "id or content";
  const words = isJoined
    ? `${formatCount(seen)} of ${all} ${turn.source === "model" ? "named this turn" : `matched by ${key}`}`
    : `${all}, ${turn.source === "wire" ? "grouped by _meta" : "known only from the transcript"}`;
  const exact = isJoined && byContent === 0;
  return (
    <>
      {exact && seen === calls.length ? <Check className="tone-ok" /> : <Info className="muted" />}
      <Button
        variant="link"
        className="agent-matched"
        data-tooltip={`${seen < calls.length ? `${formatCount(calls.length - seen)} are known only from the transcript. ` : ""}Show them in Traffic`}
        onClick={() => showInTraffic(lane.agent.query)}
      >
        {words}
      </Button>
    </>
  );
}

interface AgentPanelProps {
  turn: Turn;
  lane: Lane;
  call: PlacedCall | undefined;
}

export function AgentPanel({ turn, lane, call }: AgentPanelProps) {
  const { agent, span } = lane;
  const started = agent.parent ? `started by ${agent.parent} at ${formatOffset(span.from)} · ` : "";
  return (
    <section className="agent-panel" aria-label="Agent">
      <SectionHead
        title={agent.agent ?? "unknown"}
        note={`${started}ran ${formatDuration(span.to - span.from)}`}
      >
        <Matched turn={turn} lane={lane} />
      </SectionHead>
      <SplitPane
        id="agents.story"
        label="Resize the agent’s steps"
        className="agent-panel-body"
        sideAt="left"
        size="38%"
        min={180}
        minMain={310}
        side={turn.source !== "wire" && <Story turn={turn} lane={lane} />}
      >
        <AgentCalls calls={lane.calls} selected={call} />
      </SplitPane>
    </section>
  );
}
