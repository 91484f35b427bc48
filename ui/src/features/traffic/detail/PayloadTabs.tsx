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
import { EitherReply, RuleEdits } from "./RuleEdits";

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
        Only the start is stored.{" "}
        {detail.delivered
          ? `It had ${formatBytes(frame.size)}.`
          : `All ${formatBytes(frame.size)} were passed on unchanged.`}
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
      <RuleEdits detail={detail} />
      <ChangedResult detail={detail} />
      {!result && !error && !crash && !detail.delivered && <NoResponse detail={detail} />}
      <EitherReply detail={detail}>
        {({ result, error }, title) => (
          <>
            {result && (
              <div className="call-result" data-failed={STATUSES[call.status].failed}>
                <ResultView json={result} title={title} />
              </div>
            )}
            {error && <TextBlock label={title} text={error} format="json" primary />}
          </>
        )}
      </EitherReply>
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
  if (!detail.result && !detail.error && !detail.delivered) return <NoResponse detail={detail} />;
  return (
    <>
      <CutWarning detail={detail} roles={["response", "late"]} />
      <EitherReply detail={detail}>
        {({ result, error }, title) => (
          <TextBlock label={title} text={result ?? error ?? ""} format="json" primary />
        )}
      </EitherReply>
    </>
  );
}
