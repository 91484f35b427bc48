import { EyeOff } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import type { Turn, TurnStep } from "../../bindings";
import { Button } from "../../components/Button";
import { countOf, formatCount, formatDuration } from "../../lib/format/quantities";
import { describeThinking, describeUsage } from "../../lib/turns";
import type { Lane, PlacedStep } from "./waterfall/lanes";
import { formatOffset } from "./waterfall/timescale";

const MarkdownView = lazy(() => import("../../components/payload/MarkdownView"));

/** Few enough that the report stays in reach. */
const STEPS_AT_FIRST = 3;

function StepText({ step: { text, chars, kind }, shown = text }: { step: TurnStep; shown?: string | null }) {
  if (text === null || shown === null) {
    return (
      <p className="story-hidden muted">
        <EyeOff /> Hidden by the model
      </p>
    );
  }
  const plain = <p className="story-text">{shown}</p>;
  return (
    <>
      {kind === "text" ? (
        <Suspense fallback={plain}>
          <MarkdownView text={shown} />
        </Suspense>
      ) : (
        plain
      )}
      {chars > [...text].length && (
        <p className="muted">Cut or redacted; it had {formatCount(chars)} characters.</p>
      )}
    </>
  );
}

/** What an agent was told, thought and said, and what that cost. */
export function Story({ turn, lane: { agent, steps, calls } }: { turn: Turn; lane: Lane }) {
  const [whole, setWhole] = useState(false);
  const isMain = agent.agentId === null;
  const last = steps.at(-1);
  // Words that are followed by another call were said on the way, and are no report.
  const report = last?.step.kind === "text" && calls.every(({ from }) => from <= last.to) ? last : undefined;
  const before = report ? steps.slice(0, -1) : steps;
  const shown = whole || before.length <= STEPS_AT_FIRST + 1 ? before : before.slice(0, STEPS_AT_FIRST);

  function heading({ step, from, to }: PlacedStep, index: number) {
    if (step.kind === "prompt" && index === 0)
      return isMain ? "Prompt" : `Prompt from ${agent.parent ?? "its parent"}`;
    if (step.kind !== "thinking") return `${step.kind === "prompt" ? "Told" : "Said"} at ${formatOffset(to)}`;
    return `Thinking at ${formatOffset(from)}${step.durationMs == null ? "" : ` · ${formatDuration(step.durationMs)}`}`;
  }

  return (
    <section
      className="story"
      data-scrolls
      aria-label="What the agent was told, thought and said"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
      tabIndex={0}
    >
      {shown.map((placed, index) => (
        <section key={index} data-kind={placed.step.kind}>
          <h3>{heading(placed, index)}</h3>
          <StepText step={placed.step} />
        </section>
      ))}
      {shown.length < before.length && (
        <Button variant="link" onClick={() => setWhole(true)}>
          Show {countOf(before.length - shown.length, "more step")}
        </Button>
      )}
      {report && (
        <section data-kind="report">
          <h3>
            {isMain ? "Answer" : "Reported back"} at {formatOffset(report.to)}
          </h3>
          <StepText step={report.step} shown={isMain ? turn.content : report.step.text} />
        </section>
      )}
      {agent.usage && (
        <section data-kind="cost">
          <h3>{turn.source === "model" ? "Usage" : "Its own share, without sub-agents"}</h3>
          <p>Tokens: {describeUsage(agent.usage)}</p>
          <p>Thinking: {describeThinking(agent.thinking)}</p>
        </section>
      )}
    </section>
  );
}
