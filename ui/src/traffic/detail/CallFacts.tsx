import type { CallDetail } from "../../bindings";
import { CallStatus } from "../../components/CallStatus";
import { Facts } from "../../components/Pane";
import { SectionHead } from "../../components/SectionHead";
import { ConnectionFacts } from "../../connection/ConnectionFacts";
import { formatBytes, formatDuration } from "../../format/quantities";
import { formatMoment } from "../../format/times";
import { selectCall } from "../view";

function SameArguments({ detail: { call, sameArguments } }: { detail: CallDetail }) {
  if (sameArguments.every((other) => other.id === call.id)) return null;
  return (
    <section className="pane-section" aria-label="Same arguments">
      <SectionHead title="Same arguments" note="the latest calls" />
      {sameArguments.map((other) => (
        <button
          key={other.id}
          type="button"
          className="pane-row same-call"
          aria-current={other.id === call.id}
          onClick={() => selectCall(other.id)}
        >
          <span>{formatMoment(other.startedAt)}</span>
          <CallStatus call={other} />
          <span className="number">{formatDuration(other.durationMs)}</span>
          <span className="number">{formatBytes(other.resultBytes)}</span>
        </button>
      ))}
    </section>
  );
}

/** What is known about a call beyond its payloads. */
export function CallFacts({ detail }: { detail: CallDetail }) {
  const { call, connection } = detail;
  const client = call.client ? [call.client, connection?.clientVersion].filter(Boolean).join(" ") : "unknown";
  const caller =
    call.direction === "server_to_client"
      ? { Server: `${call.server}, asking the client`, Client: client }
      : { Client: client, Agent: call.agent ?? <span className="muted">unknown</span> };
  return (
    <>
      <Facts
        title="Made by"
        rows={{
          ...caller,
          Method: <code>{call.method}</code>,
          Target: call.target && <code>{call.target}</code>,
          Rounds: call.rounds > 1 && `${call.rounds}, because the server asked for input`,
          "Tool use": call.toolUseId && <code>{call.toolUseId}</code>,
          "Call id": <code>{call.id}</code>,
        }}
      />
      <SameArguments detail={detail} />
      {connection && <ConnectionFacts connection={connection} />}
    </>
  );
}
