import type { ComparedCalls, RuleEffect, RuleFailures } from "../../bindings";
import { Button } from "../../components/Button";
import { Facts } from "../../components/Pane";
import { Prose } from "../../components/Prose";
import { countOf, formatCount } from "../../lib/format/quantities";
import { showAllCalls } from "../../lib/navigation/links";
import type { ActionKind } from "../../lib/rules/actions";
import { Figure, plural, Tokens } from "./Figure";

function Side({
  side: { calls, sessions, query },
  percent,
}: {
  side: ComparedCalls;
  percent: number | null;
}) {
  if (calls === 0) return <span className="muted">No calls</span>;
  return (
    <>
      {percent !== null && <strong>{percent.toFixed(1)}% of </strong>}
      <Button variant="link" onClick={() => showAllCalls(query)}>
        {countOf(calls, "call")}
      </Button>{" "}
      <span className="muted">in {countOf(sessions, "session")}</span>
    </>
  );
}

function Failures({ failures: { before, after, rate } }: { failures: RuleFailures }) {
  return (
    <Facts
      title="Failures"
      rows={{
        Before: <Side side={before} percent={rate.before} />,
        Since: <Side side={after} percent={rate.after} />,
        Change: <Prose text={rate.summary} />,
      }}
    />
  );
}

/** What a rule has done since it was added, with its verdict first. */
export function Effect({ kind, effect }: { kind: ActionKind; effect: RuleEffect }) {
  const { calls, query, lists, restarts, tokensKeptOut, tokensReadBack, tokensAdded, failures } = effect;
  return (
    <>
      <p className="rule-lead">
        <Prose text={effect.summary} />
      </p>
      <div className="rule-figures">
        {kind === "keep-alive" && <Figure value={formatCount(restarts)} of={plural(restarts, "restart")} />}
        <Figure
          value={formatCount(calls)}
          of={`${plural(calls, "call")} touched`}
          query={calls > 0 && query}
        />
        {(kind === "hide" || kind === "note") && (
          <Figure value={formatCount(lists)} of={`${plural(lists, "tool list")} changed`} />
        )}
        {(kind === "cap" || kind === "hide") && <Tokens count={tokensKeptOut} of="kept out" />}
        {kind === "cap" && <Tokens count={tokensReadBack} of="read back" />}
        {kind !== "keep-alive" && kind !== "delay" && <Tokens count={tokensAdded} of="added" />}
      </div>
      {failures && <Failures failures={failures} />}
    </>
  );
}
