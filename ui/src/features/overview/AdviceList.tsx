import { Check, ChevronRight, Undo2, X } from "lucide-react";
import { useState } from "react";
import { type Advice, commands } from "../../bindings";
import { Button, IconButton } from "../../components/Button";
import { Loaded } from "../../components/Loaded";
import { Prose } from "../../components/Prose";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { ADVICE_TITLES, proposalOf, stakeOf } from "../../lib/advice";
import { announceFailure } from "../../lib/announce";
import { withoutEscapes } from "../../lib/connections";
import { queryClient } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { showRule, showServer } from "../../lib/navigation/links";
import { openScreen } from "../../lib/navigation/location";
import { rangeLabel } from "../../lib/navigation/ranges";
import { ACTIONS } from "../../lib/rules/actions";
import { showProposal, startRule } from "../../lib/rules/drafts";
import { showMarked } from "./links";
import { useAdvice, useAdviceSelection } from "./queries";
import { useFirstRows } from "./useFirstRows";
import "./AdviceList.css";

const AT_FIRST = 3;
const ROW_HEIGHT = 50;

/** To the rule that it proposes, or that answers it already. */
function RuleStep({ advice }: { advice: Advice }) {
  const { id, kind, server, tool, answeredBy } = advice;
  const proposal = proposalOf(advice);
  if (answeredBy !== null) {
    return (
      <Button className="advice-rule" variant="ghost" icon={Check} onClick={() => showRule(answeredBy)}>
        Rule {answeredBy}
      </Button>
    );
  }
  if (!proposal && kind === "failing") {
    return (
      <Button
        className="advice-rule"
        data-tooltip="Scry has no text to propose. Yours would follow the tool’s description"
        onClick={() => startRule({ kind: "note", server, tool, advice: id })}
      >
        Write note…
      </Button>
    );
  }
  return (
    proposal && (
      <Button
        className="advice-rule"
        data-tooltip="Shows what the model would get, before anything is added"
        onClick={() => showProposal(proposal)}
      >
        {ACTIONS[proposal.draft.action.kind].step}…
      </Button>
    )
  );
}

function Row({ advice, isWhole }: { advice: Advice; isWhole: boolean }) {
  const { id, kind, server, message, query } = advice;
  const [filter, scope] = useAdviceSelection();
  const colourOf = useServerColour();
  const [isDropped, setDropped] = useState(false);
  const [stake, reach] = stakeOf(advice);
  const text = withoutEscapes(message);
  const isOfTools = kind === "unused-tools";

  function open() {
    if (isOfTools) showServer({ name: server, project: scope.project }, "tokens");
    else showMarked(query, kind === "large-results" ? { sort: "tokens" } : {}, { since: scope.since });
  }
  async function decide(action: "drop" | "restore") {
    await dataOf(commands.decideLesson(id, { action }, { query: filter, scope }));
    setDropped(action === "drop");
    // The row stays for now, so that it can be restored and the next does not slide under the pointer.
    await queryClient.invalidateQueries({ queryKey: keys.reports("advice"), refetchType: "none" });
  }
  const toggle = (action: "drop" | "restore") =>
    decide(action).catch(announceFailure(`${action} the lesson`));

  return (
    <li data-dropped={isDropped}>
      <span className="advice-subject">
        <strong>{ADVICE_TITLES[kind]}</strong> <ServerName name={server} colour={colourOf(server)} />
      </span>
      <button
        type="button"
        className="advice-message"
        data-stop
        data-whole={isWhole}
        data-tooltip={text.replace(/`([^`]+)`/g, "$1")}
        aria-describedby={`stake-${id}`}
        onClick={open}
      >
        <span>
          <Prose text={text} />
        </span>
      </button>
      <span className="advice-stake number" id={`stake-${id}`}>
        <strong>{isDropped ? "Dropped" : stake}</strong> <span className="muted">{!isDropped && reach}</span>
      </span>
      {!isDropped && <RuleStep advice={advice} />}
      <span className="advice-step" aria-hidden>
        <span>{isOfTools ? "Review tools" : "Show calls"}</span>
        <ChevronRight />
      </span>
      {kind === "lesson" && (
        <IconButton
          icon={isDropped ? Undo2 : X}
          label={isDropped ? "Restore this lesson" : "Drop this lesson"}
          once
          onClick={() => toggle(isDropped ? "restore" : "drop")}
        />
      )}
    </li>
  );
}

export function AdviceList() {
  const [filter, { since }] = useAdviceSelection();
  const query = useAdvice();
  // New advice waits until the pointer has left.
  const [held, hold] = useState<Advice[]>();
  const advice = (query.data && held) ?? query.data ?? [];
  const [shown, more, all] = useFirstRows("advice", advice, AT_FIRST);
  const period = since === null ? "all time" : `the ${rangeLabel(since).toLowerCase()}`;

  return (
    <section className="advice" aria-label="What to change">
      <SectionHead
        title="What to change"
        note={`from ${filter && "the matching calls of "}${period}, the most at stake first`}
      >
        {advice.some(({ kind }) => kind === "lesson") && (
          <Button variant="link" onClick={() => openScreen("playbook")}>
            Review the lessons
          </Button>
        )}
        {more}
      </SectionHead>
      <div className="advice-rows">
        <Loaded query={query} what="the advice" height={AT_FIRST * ROW_HEIGHT}>
          {() =>
            advice.length === 0 ? (
              <div className="advice-none">
                <h3>Nothing worth changing</h3>
                <p>
                  Scry looks for mistakes that several sessions share, large results, timeouts, repeated calls
                  and unused tools. These calls show too little of any.
                </p>
              </div>
            ) : (
              <ul onPointerEnter={() => hold(advice)} onPointerLeave={() => hold(undefined)}>
                {shown.map((one) => (
                  <Row key={one.id} advice={one} isWhole={all} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </div>
    </section>
  );
}
