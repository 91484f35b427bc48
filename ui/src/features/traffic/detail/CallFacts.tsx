import type { CallDetail } from "../../../bindings";
import { CallDuration } from "../../../components/CallDuration";
import { CallStatus } from "../../../components/CallStatus";
import { ConnectionFacts } from "../../../components/connection/ConnectionFacts";
import { SectionHead } from "../../../components/SectionHead";
import { formatBytes } from "../../../lib/format/quantities";
import { formatMoment } from "../../../lib/format/times";
import { selectCall } from "../view";
import { MadeBy } from "./MadeBy";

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
          onClick={() => selectCall(other.id, { push: true })}
        >
          <span>{formatMoment(other.startedAt)}</span>
          <CallStatus call={other} />
          <span className="number">
            <CallDuration ms={other.durationMs} source={other.source} />
          </span>
          <span className="number">{formatBytes(other.resultBytes)}</span>
        </button>
      ))}
    </section>
  );
}

/** What is known about a call beyond its payloads. */
export function CallFacts({ detail }: { detail: CallDetail }) {
  const { connection } = detail;
  return (
    <>
      <MadeBy detail={detail} />
      <SameArguments detail={detail} />
      {connection && <ConnectionFacts connection={connection} />}
    </>
  );
}
