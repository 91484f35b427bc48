import { Check, ChevronRight } from "lucide-react";
import { Fragment } from "react";
import type { Call, CallDetail, Evidence } from "../../../bindings";
import { Button } from "../../../components/Button";
import { TRANSCRIPT_DURATION } from "../../../components/CallDuration";
import { Facts } from "../../../components/Pane";
import { describeTransport, isRemote } from "../../../lib/connections";
import { showImportSetting, useImportState } from "../../../lib/imports/state";
import { members, stringValue } from "../../../lib/json-text";
import { showInAgents } from "../../../lib/navigation/links";

const MAX_TYPES = 100;

const EVIDENCE: Record<Evidence, string> = {
  transcript: "Its tool-use id is in the transcript",
  match: "Only this agent’s transcript has such a call at that time",
  meta: "The agent named itself in _meta",
  environment: "The server was started with SCRY_AGENT",
};

function Proof({ call: { evidence, toolUseId, source, turnId, client, tool } }: { call: Call }) {
  const clients = useImportState(evidence === null && tool !== null).data?.clients ?? [];
  // A program that is built on Claude Code sends its ids, under any name.
  const history =
    clients.find(({ wireName }) => client?.startsWith(wireName)) ??
    clients.find((other) => toolUseId !== null && other.client === "claude-code");
  if (evidence) {
    return (
      <span className="made-by-line">
        {evidence === "transcript" && <Check className="tone-ok" />}
        {source === "transcript" ? "Exact: the call is in its transcript" : EVIDENCE[evidence]}
      </span>
    );
  }
  if (tool && history?.following.length === 0) {
    return (
      <>
        {history.name}’s history would tell.{" "}
        <Button variant="link" onClick={showImportSetting}>
          Import…
        </Button>
      </>
    );
  }
  if (toolUseId) return <span className="muted">Its tool-use id is in no transcript yet</span>;
  if (tool && history) {
    const why =
      turnId === null
        ? "No transcript tells whose it is yet"
        : "Several agents made this same call at that time";
    return <span className="muted">{why}</span>;
  }
  return (
    <span className="muted">
      The request names {turnId === null ? "no agent" : "its conversation, but no agent"}
    </span>
  );
}

function Lineage({ detail: { call, lineage } }: { detail: CallDetail }) {
  if (call.agent === null && lineage.length === 0) return <span className="muted">unknown</span>;
  const own = lineage.at(-1) ?? call.agent;
  return (
    <span className="made-by-line">
      {lineage.slice(0, -1).map((ancestor, index) => (
        <Fragment key={index}>
          <span className="muted">{ancestor}</span> <ChevronRight className="muted" />{" "}
        </Fragment>
      ))}
      {call.turnId === null ? (
        own
      ) : (
        <Button variant="link" onClick={() => showInAgents(call)}>
          {own}
        </Button>
      )}
    </span>
  );
}

export function MadeBy({ detail }: { detail: CallDetail }) {
  const { call, connection, turn } = detail;
  const client = call.client ? [call.client, connection?.clientVersion].filter(Boolean).join(" ") : "unknown";
  const types = [...members(detail.argumentTypes)]
    .slice(0, MAX_TYPES)
    .map(([name, type]) => `${name}: ${stringValue(type)}`)
    .join(", ");
  const caller =
    call.direction === "server_to_client"
      ? { Server: `${call.server}, asking the client`, Client: client }
      : {
          Agent: <Lineage detail={detail} />,
          Turn: turn && (
            <Button variant="link" className="made-by-turn" onClick={() => showInAgents(call)}>
              <span className="truncate" data-tooltip={turn.title}>
                {turn.title}
              </span>
            </Button>
          ),
          Session: call.sessionId && <code>{call.sessionId}</code>,
          Client: client,
          Evidence: <Proof call={call} />,
        };
  return (
    <Facts
      title="Made by"
      rows={{
        ...caller,
        Source: call.source === "transcript" && `From a transcript, and not recorded. ${TRANSCRIPT_DURATION}`,
        Method: <code>{call.method}</code>,
        Types: types && <code>{types}</code>,
        Transport: call.transport && isRemote(call) && describeTransport(call.transport),
        Target: call.target && <code>{call.target}</code>,
        Rounds: call.rounds > 1 && `${call.rounds}, because the server asked for input`,
        "Tool use": call.toolUseId && <code>{call.toolUseId}</code>,
        "Call id": <code>{call.id}</code>,
      }}
    />
  );
}
