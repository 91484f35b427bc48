import type { CallDetail, Role } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { lookOf, STATUSES, timedOut } from "../../../components/CallStatus";
import { Facts } from "../../../components/Pane";
import { ResultView } from "../../../components/payload/ResultView";
import { TextBlock } from "../../../components/payload/TextBlock";
import { formatBytes } from "../../../lib/format/quantities";
import { members, stringValue } from "../../../lib/json-text";
import { CallFacts } from "./CallFacts";

type TabProps = { detail: CallDetail };

const MAX_TYPES = 100;
const TRANSCRIPT_LIMIT = 32 * 1024;

function CutWarning({ detail, roles }: TabProps & { roles: Role[] }) {
  const { source, cut, requestBytes, resultBytes } = detail.call;
  const size = roles.includes("request") ? requestBytes : (resultBytes ?? 0);
  if (source === "transcript" && cut && size > TRANSCRIPT_LIMIT) {
    return (
      <Banner tone="warn">
        Scry keeps the first 32 KiB from a transcript. This had {formatBytes(size)}.
      </Banner>
    );
  }
  const frame = detail.frames.find(({ cut, role }) => cut && roles.includes(role));
  return (
    frame && (
      <Banner tone="warn">
        Only the start is stored. All {formatBytes(frame.size)} were passed on unchanged.
      </Banner>
    )
  );
}

function NoAnswer({ detail: { call, stderr } }: TabProps) {
  return (
    <p className="pane-note">
      {call.errorMessage ??
        (call.source === "transcript" ? "The transcript has no result for this call." : lookOf(call).meaning)}
      {call.status === "lost" &&
        !timedOut(call) &&
        stderr.length > 0 &&
        " The Stderr tab has the server’s last words."}
    </p>
  );
}

export function ResultTab({ detail }: TabProps) {
  const { call, result, error } = detail;
  const message =
    error && (stringValue(members(error).get("message"))?.slice(0, 2000) ?? STATUSES[call.status].meaning);
  return (
    <>
      <CutWarning detail={detail} roles={["response", "late"]} />
      {call.status === "closed" && error ? (
        <Banner tone="info">{STATUSES.closed.meaning}</Banner>
      ) : (
        message && <Banner tone="error">{message}</Banner>
      )}
      {timedOut(call) && call.source === "wire" && (result || error) && (
        <Banner tone="warn">This reply came after the call had timed out.</Banner>
      )}
      {call.status === "cancelled" && (result || error) && (
        <Banner tone="info">This reply came after the call was cancelled.</Banner>
      )}
      {result && (
        <div className="call-result" data-failed={STATUSES[call.status].failed}>
          <ResultView json={result} />
        </div>
      )}
      {error && <TextBlock label="JSON-RPC error" text={error} format="json" primary />}
      {!result && !error && <NoAnswer detail={detail} />}
      <CallFacts detail={detail} />
    </>
  );
}

export function JsonTab({ detail }: TabProps) {
  const answer = detail.result ?? detail.error;
  if (!answer) return <NoAnswer detail={detail} />;
  return (
    <>
      <CutWarning detail={detail} roles={["response", "late"]} />
      <TextBlock label={detail.result ? "Result" : "JSON-RPC error"} text={answer} format="json" primary />
    </>
  );
}

export function ArgumentsTab({ detail }: TabProps) {
  if (!detail.arguments) return <p className="pane-note">The request has no arguments.</p>;
  const types = [...members(detail.argumentTypes)]
    .slice(0, MAX_TYPES)
    .map(([name, type]) => [name, stringValue(type)]);
  return (
    <>
      <CutWarning detail={detail} roles={["request"]} />
      <TextBlock label="Arguments" text={detail.arguments} format="json" primary />
      {types.length > 0 && <Facts title="Types" rows={Object.fromEntries(types)} />}
    </>
  );
}
