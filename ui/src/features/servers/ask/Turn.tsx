import { Ban, ChevronRight, CircleDashed, CircleX, TriangleAlert } from "lucide-react";
import { lazy, memo, Suspense, useEffect, useState } from "react";
import {
  type AskPart,
  type AskPhase,
  type AskTurn,
  commands,
  type ToolCall,
  type ToolRun,
} from "../../../bindings";
import { Button } from "../../../components/Button";
import { STATUSES } from "../../../components/CallStatus";
import { Prose } from "../../../components/Prose";
import { ServerName, useServerColour } from "../../../components/ServerName";
import { useActions } from "../../../lib/actions/registry";
import { formatCount, formatDuration } from "../../../lib/format/quantities";
import { indent } from "../../../lib/json-text";

const MarkdownView = lazy(() => import("../../../components/payload/MarkdownView"));

/** A double click on one question must not allow the next. */
const ARMING_MS = 400;

/** Remembered, so that a streaming answer does not parse the earlier ones again. */
const Said = memo(({ text }: { text: string }) => (
  <Suspense fallback={<p className="ask-plain">{text}</p>}>
    <MarkdownView text={text} />
  </Suspense>
));

function CallName({ call: { server, tool } }: { call: ToolCall }) {
  const colourOf = useServerColour();
  return (
    <>
      {server !== null && <ServerName name={server} colour={colourOf(server)} />}
      <code>{tool}</code>
    </>
  );
}

function Run({ run: { call, status, durationMs, result } }: { run: ToolRun }) {
  const { word, icon: Icon, failed } = STATUSES[status];
  const unsent = failed ? "bad call, not sent" : "not sent";
  return (
    <details className="ask-step ask-tool">
      <summary>
        <ChevronRight />
        <CallName call={call} />
        <code className="truncate muted">{call.arguments}</code>
        <span className="call-status push-right" data-failed={failed}>
          <Icon />
          {durationMs === null ? unsent : `${word}, ${formatDuration(durationMs)}`}
        </span>
      </summary>
      <pre>{call.arguments}</pre>
      <pre>{result}</pre>
    </details>
  );
}

function Part({ part }: { part: AskPart }) {
  if (part.is === "tool") return <Run run={part.run} />;
  if (part.is === "text") return <Said text={part.text} />;
  return (
    <details className="ask-step">
      <summary>
        <ChevronRight />
        Thinking
        <span className="truncate muted">{part.text.slice(0, 200)}</span>
      </summary>
      <p className="ask-plain">{part.text}</p>
    </details>
  );
}

function Approval({ question, call }: { question: number; call: ToolCall }) {
  const decide = (allow: boolean) => () => void commands.decideAsk(question, allow);
  const [armed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  // With Ctrl, so that a follow-up that is being typed allows nothing.
  useActions("Ask", [
    {
      label: `Allow ${call.tool}`,
      keys: ["mod+shift+y"],
      hint: "Allow",
      run: decide(true),
      disabled: !armed,
    },
    { label: `Decline ${call.tool}`, keys: ["mod+d"], hint: "Decline", run: decide(false) },
  ]);
  return (
    <div className="ask-approval" role="alert">
      <p className="ask-line">
        <TriangleAlert className="tone-warn" />
        <CallName call={call} />
        <span>is not marked read-only, and may change something.</span>
      </p>
      <pre>{indent(call.arguments)}</pre>
      <div className="form-row">
        <Button once variant="filled" chord="mod+shift+y" disabled={!armed} onClick={decide(true)}>
          Allow
        </Button>
        <Button once chord="mod+d" onClick={decide(false)}>
          Decline
        </Button>
      </div>
    </div>
  );
}

function Phase({ phase, model, onRetry }: { phase: AskPhase; model: string; onRetry?: () => void }) {
  switch (phase.is) {
    case "approving":
      return <Approval key={phase.question} {...phase} />;
    case "failed":
      return (
        <p className="ask-line ask-failure tone-error" role="alert">
          <CircleX />
          <span>
            No response: <Prose text={phase.message} />.{" "}
            {onRetry && (
              <Button once variant="link" onClick={() => onRetry()}>
                Try again
              </Button>
            )}
          </span>
        </p>
      );
    case "ended":
      return (
        <p className="ask-line ask-end muted">
          {phase.shortfall && <Ban />}
          {phase.shortfall && <span>{phase.shortfall}</span>}
          <span>
            {model}
            {phase.tokens &&
              `, ${formatCount(phase.tokens[0])} tokens in, ${formatCount(phase.tokens[1])} out`}
          </span>
        </p>
      );
    default:
      return (
        <p className="ask-line ask-working muted">
          <CircleDashed />
          {phase.is === "starting" && "Starting the servers…"}
          {phase.is === "asking" && `Waiting for ${model}…`}
          {phase.is === "waiting" && `The endpoint is busy. Trying again after ${phase.seconds} s…`}
          {phase.is === "calling" && <CallName call={phase.call} />}
        </p>
      );
  }
}

export function Turn({ turn, onRetry }: { turn: AskTurn; onRetry?: () => void }) {
  return (
    <article className="ask-turn">
      <h3 className="ask-plain">{turn.prompt}</h3>
      {turn.parts.map((part, at) => (
        <Part key={at} part={part} />
      ))}
      <Phase phase={turn.phase} model={turn.model} onRetry={onRetry} />
    </article>
  );
}
