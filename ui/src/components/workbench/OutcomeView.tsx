import { type ReactNode, useState } from "react";
import type { CallResult, Comparison } from "../../bindings";
import { formatDuration } from "../../lib/format/quantities";
import { members, stringValue } from "../../lib/json-text";
import { Banner } from "../Banner";
import { STATUSES } from "../CallStatus";
import { ResultView } from "../payload/ResultView";
import { TextBlock } from "../payload/TextBlock";
import { Segmented } from "../Segmented";
import { ComparisonView } from "./ComparisonView";

const VIEWS = [
  { value: "result", label: "Result" },
  { value: "json", label: "JSON" },
] as const;

interface OutcomeViewProps {
  outcome: CallResult;
  /** By label. They come before the answer. */
  diffs?: Record<string, Comparison>;
  children?: ReactNode;
}

/** The answer to a call that Scry has just made. */
export function OutcomeView({ outcome, diffs = {}, children }: OutcomeViewProps) {
  const [view, setView] = useState<"result" | "json">("result");
  const { status, result, error, message, durationMs } = outcome;
  const { word, icon: Icon, failed } = STATUSES[status];
  const words = message ?? (error && stringValue(members(error).get("message"))?.slice(0, 2000));
  return (
    <>
      <header className="half-head">
        <h3>Result</h3>
        <span className="call-status" data-failed={failed} data-badge>
          <Icon />
          {word}
        </span>
        <span className="muted small number">{formatDuration(durationMs)}</span>
        {result && <Segmented compact label="Show as" value={view} options={VIEWS} onChange={setView} />}
      </header>
      <div className="half-body">
        {words && <Banner tone={failed ? "error" : "info"}>{words}</Banner>}
        {Object.entries(diffs).map(([label, comparison]) => (
          <ComparisonView key={label} label={label} comparison={comparison} />
        ))}
        {result && view === "result" && (
          <div className="call-result" data-failed={failed}>
            <ResultView json={result} />
          </div>
        )}
        {result && view === "json" && <TextBlock label="Result" text={result} format="json" primary />}
        {error && <TextBlock label="JSON-RPC error" text={error} format="json" primary />}
        {children}
      </div>
    </>
  );
}
