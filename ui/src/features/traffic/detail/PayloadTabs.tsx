import type { CallReport, Crash, Role } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { lookOf, STATUSES, timedOut } from "../../../components/CallStatus";
import { BlockFrame } from "../../../components/payload/BlockFrame";
import { ResultView } from "../../../components/payload/ResultView";
import { TextBlock } from "../../../components/payload/TextBlock";
import { withoutEscapes } from "../../../lib/connections";
import { countOf, formatBytes } from "../../../lib/format/quantities";
import { members, stringValue } from "../../../lib/json-text";
import { CallFacts } from "./CallFacts";
import { Clamped } from "./Clamped";
import { ChangedResult } from "./ReceivedTab";

type TabProps = { detail: CallReport };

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

function NoResponse({ detail: { call, failure } }: TabProps) {
  if (failure) return <Banner tone="error">{call.errorMessage ?? failure}</Banner>;
  const isTold = call.source === "transcript";
  return (
    <p className="pane-note">
      {isTold ? "The transcript has no result for this call." : lookOf(call).meaning}
    </p>
  );
}

/** `summary` quotes the error, which a long stack can push out of sight. */
function Stack({ crash: { message, stderr, stderrCut }, summary }: { crash: Crash; summary: string | null }) {
  const text = stderr.map((line) => `${withoutEscapes(line.text)}${line.cut ? " [cut]" : ""}`).join("\n");
  return (
    <>
      <Banner tone="error">
        {summary && summary !== message && <p>{summary}</p>}
        <p>
          {message}
          {stderr.length === 0 && " It wrote nothing to stderr."}
        </p>
      </Banner>
      {stderr.length > 0 && (
        <TextBlock
          label="Stderr before the crash"
          note={`${stderrCut ? "only the last " : ""}${countOf(stderr.length, "line")}`}
          text={text}
          format="log"
        />
      )}
    </>
  );
}

function Arguments({ detail }: TabProps) {
  const text = detail.arguments;
  if (!text || text === "{}") return <BlockFrame label="Arguments" note="none" data-empty />;
  return (
    <>
      <CutWarning detail={detail} roles={["request"]} />
      <Clamped what="arguments">
        <TextBlock label="Arguments" text={text} format="json" />
      </Clamped>
    </>
  );
}

function Outcome({ detail }: TabProps) {
  const { call, result, error, crash } = detail;
  const message =
    error && (stringValue(members(error).get("message"))?.slice(0, 2000) ?? lookOf(call).meaning);
  return (
    <>
      {crash && <Stack crash={crash} summary={result || error ? null : detail.failure} />}
      <CutWarning detail={detail} roles={["response", "late"]} />
      {call.status === "closed" && error ? (
        <Banner tone="info">{STATUSES.closed.meaning}</Banner>
      ) : (
        message && <Banner tone="error">{message}</Banner>
      )}
      {timedOut(call) && call.source === "wire" && (result || error) && (
        <Banner tone="warn">This response came after the call had timed out.</Banner>
      )}
      {call.status === "cancelled" && (result || error) && (
        <Banner tone="info">This response came after the call was cancelled.</Banner>
      )}
      <ChangedResult detail={detail} />
      {result && (
        <div className="call-result" data-failed={STATUSES[call.status].failed}>
          <ResultView json={result} title="Result" />
        </div>
      )}
      {error && <TextBlock label="JSON-RPC error" text={error} format="json" primary />}
      {!result && !error && !crash && <NoResponse detail={detail} />}
    </>
  );
}

/** The arguments and what came of them, side by side if there is room. */
export function CallTab({ detail }: TabProps) {
  return (
    <>
      <div className="call-exchange">
        <div className="call-arguments">
          <Arguments detail={detail} />
        </div>
        <div className="call-outcome">
          <Outcome detail={detail} />
        </div>
      </div>
      <CallFacts detail={detail} />
    </>
  );
}

export function JsonTab({ detail }: TabProps) {
  const response = detail.result ?? detail.error;
  if (!response) return <NoResponse detail={detail} />;
  return (
    <>
      <CutWarning detail={detail} roles={["response", "late"]} />
      <TextBlock label={detail.result ? "Result" : "JSON-RPC error"} text={response} format="json" primary />
    </>
  );
}
