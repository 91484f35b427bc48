import { CopyPlus, Trash2 } from "lucide-react";
import type { ListedRule } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { Facts } from "../../components/Pane";
import { Prose } from "../../components/Prose";
import { ServerName, useServerColour } from "../../components/ServerName";
import { useActions } from "../../lib/actions/registry";
import { formatMoment } from "../../lib/format/times";
import { showAllCalls, showServer } from "../../lib/navigation/links";
import { useProject } from "../../lib/navigation/scope";
import { ACTIONS } from "../../lib/rules/actions";
import { removeRules } from "../../lib/rules/changes";
import { startRule } from "../../lib/rules/drafts";
import { fieldsOf } from "../../lib/rules/fields";
import { Effect } from "./Effect";
import { Remarks, RuleFrame } from "./RuleFrame";
import { Verdict } from "./Verdict";

function Definition({
  rule: { server, tool, when, action, createdAt, until, ended, advice },
}: {
  rule: ListedRule;
}) {
  const colourOf = useServerColour();
  const project = useProject();
  const watched = action.kind === "keep-alive" ? (action.watch ?? []) : [];
  return (
    <Facts
      title="The rule"
      rows={{
        Does: ACTIONS[action.kind].about,
        Text: "text" in action && <span className="rule-text">{action.text}</span>,
        Server: (
          <Button variant="link" onClick={() => showServer({ name: server, project }, "connections")}>
            <ServerName name={server} colour={colourOf(server)} />
          </Button>
        ),
        Tool: tool && <code>{tool}</code>,
        When: when && <code>{when}</code>,
        Watches: watched.length > 0 && <code className="rule-text">{watched.join("\n")}</code>,
        Added: `${formatMoment(createdAt)}${advice ? ", from advice" : ""}`,
        [ended ? "Ended" : "Ends"]: until && formatMoment(until),
      }}
    />
  );
}

export function RuleDetail({ rule, storeProblem }: { rule: ListedRule; storeProblem: string | null }) {
  const { id, summary, until, ended, effect, problems, remarks } = rule;
  const isRunningFault = until !== null && !ended;
  const remove = () => void removeRules([id], isRunningFault ? "Ended the planned fault" : undefined);
  const copy = () => startRule(fieldsOf({ ...rule, forMs: null, advice: null }));
  useActions("Rule", [
    {
      label: "Show the calls that the rule touched",
      keys: ["t"],
      hint: "Its calls",
      run: () => effect && showAllCalls(effect.query),
      disabled: !effect?.calls,
    },
    { label: "Duplicate the rule", keys: ["d"], run: copy },
    { label: "Remove the rule", keys: ["delete"], hint: "Remove", run: remove },
  ]);
  const buttons = (
    <>
      <Button once icon={CopyPlus} chord="d" onClick={copy}>
        Duplicate
      </Button>
      <Button once icon={Trash2} chord="delete" onClick={remove}>
        {isRunningFault ? "End now" : "Remove"}
      </Button>
    </>
  );
  return (
    <RuleFrame title={`Rule ${id}`} note={<Verdict rule={rule} />} buttons={buttons}>
      <Remarks tone="error" texts={problems} />
      <Remarks tone="warn" texts={remarks} />
      {storeProblem && <Banner tone="error">Could not work out its effect: {storeProblem}</Banner>}
      <h3 className="rule-summary">
        <Prose text={summary} />
      </h3>
      {effect ? (
        <Effect kind={rule.action.kind} effect={effect} />
      ) : (
        !storeProblem && <p className="rule-lead muted">Working out its effect…</p>
      )}
      <Definition rule={rule} />
    </RuleFrame>
  );
}
