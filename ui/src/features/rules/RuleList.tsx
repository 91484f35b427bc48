import { Download, Plus, Upload } from "lucide-react";
import type { ReactNode } from "react";
import type { ListedRule, RuleDraft } from "../../bindings";
import { IconButton } from "../../components/Button";
import { PickRow } from "../../components/PickRow";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { setParams } from "../../lib/navigation/location";
import { ACTIONS, actionTitle } from "../../lib/rules/actions";
import { type Proposal, showProposal } from "../../lib/rules/drafts";
import { chooseImport, exportRules } from "./transfer";
import { Verdict } from "./Verdict";

interface RowProps {
  rule: Pick<RuleDraft, "server" | "tool" | "when" | "action">;
  current: boolean;
  /** The list is one stop for Tab. */
  isStop: boolean;
  onClick: () => void;
  children: ReactNode;
}

function Row({ rule: { server, tool, when, action }, current, isStop, onClick, children }: RowProps) {
  const colourOf = useServerColour();
  const { icon: Icon } = ACTIONS[action.kind];
  const calls = tool ?? when;
  return (
    <PickRow className="rule-row" current={current} tabIndex={isStop ? 0 : -1} onClick={onClick}>
      <Icon />
      <strong className="truncate">{actionTitle(action)}</strong>{" "}
      <span className="rule-row-end">{children}</span>{" "}
      <span className="rule-row-subject">
        <ServerName name={server} colour={colourOf(server)} />{" "}
        {calls ? (
          <code className="truncate" data-tooltip={calls}>
            {calls}
          </code>
        ) : (
          action.kind !== "keep-alive" && <span className="muted">every tool</span>
        )}
      </span>
    </PickRow>
  );
}

interface RuleListProps {
  rules: ListedRule[];
  current: ListedRule | undefined;
  proposals: Proposal[];
  /** The one that is shown. */
  proposal: Proposal | null;
  onNew: () => void;
}

export function RuleList({ rules, current, proposals, proposal, onNew }: RuleListProps) {
  const shown = proposals.find(({ draft }) => draft.advice === proposal?.draft.advice);
  const stop = current ?? shown ?? rules[0] ?? proposals[0];
  return (
    <section className="rule-list" aria-label="Rules">
      <SectionHead title="Rules" note={rules.length > 0 ? `${rules.length}, for all projects` : undefined}>
        <IconButton icon={Download} label="Import rules" onClick={chooseImport} />
        <IconButton
          icon={Upload}
          label="Export the rules"
          disabled={rules.length === 0}
          onClick={exportRules}
        />
        <IconButton icon={Plus} label="New rule" chord="n" onClick={onNew} />
      </SectionHead>
      <div className="pick-list">
        {rules.map((rule) => (
          <Row
            key={rule.id}
            rule={rule}
            current={rule === current}
            isStop={rule === stop}
            onClick={() => setParams("rules", { rule: rule.id, pane: "rule" }, { push: true })}
          >
            <Verdict rule={rule} />
          </Row>
        ))}
        {proposals.length > 0 && <h3>Advised, and not added</h3>}
        {proposals.map((one) => (
          <Row
            key={one.draft.advice}
            rule={one.draft}
            current={one === shown}
            isStop={one === stop}
            onClick={() => showProposal(one)}
          >
            {one.stake}
          </Row>
        ))}
      </div>
    </section>
  );
}
