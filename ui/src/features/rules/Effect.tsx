import type { ComparedCalls, RuleEffect, RuleFailures } from "../../bindings";
import { Button } from "../../components/Button";
import { Facts } from "../../components/Pane";
import { Prose } from "../../components/Prose";
import { useCallCount } from "../../lib/data/queries";
import { countOf, formatCount } from "../../lib/format/quantities";
import { showAllCalls } from "../../lib/navigation/links";
import type { ActionKind } from "../../lib/rules/actions";
import { Figure, plural, Tokens } from "./Figure";

const EVERYTHING = { project: null, since: null, lastCall: null, withoutOwn: true };

function Side({ side: { calls, sessions, query } }: { side: ComparedCalls }) {
  const failedQuery = `${query} status:error`;
  const failed = useCallCount(failedQuery, EVERYTHING, calls > 0).data?.matching;
  if (calls === 0) return <span className="muted">No calls</span>;
  return (
    <>
      <Button variant="link" onClick={() => showAllCalls(query)}>
        {countOf(calls, "call")}
      </Button>{" "}
      in {countOf(sessions, "session")}
      {failed === 0 && ", of which none failed"}
      {!!failed && (
        <>
          , of which{" "}
          <Button variant="link" onClick={() => showAllCalls(failedQuery)}>
            {formatCount(failed)} failed
          </Button>
        </>
      )}
    </>
  );
}

function Failures({ failures: { before, after, rate } }: { failures: RuleFailures }) {
  return (
    <Facts
      title="Before and after"
      rows={{
        Before: <Side side={before} />,
        After: <Side side={after} />,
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
