import { Eraser, Plus, SlidersHorizontal } from "lucide-react";
import { useEffect } from "react";
import type { ListedRule, RuleList as RuleFile } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { EmptyState, LoadingState } from "../../components/EmptyState";
import { NotLoaded } from "../../components/Loaded";
import { Prose } from "../../components/Prose";
import { SplitPane } from "../../components/SplitPane";
import { useActions } from "../../lib/actions/registry";
import { countOf } from "../../lib/format/quantities";
import { setParams, useParams } from "../../lib/navigation/location";
import { useRules } from "../../lib/rules/changes";
import { useRuleDrafts } from "../../lib/rules/drafts";
import { ImportPane } from "./ImportPane";
import { ProposalPane } from "./ProposalPane";
import { useEffects, useProposals, useShownProposal } from "./queries";
import { RuleDetail } from "./RuleDetail";
import { RuleForm } from "./RuleForm";
import { RuleList } from "./RuleList";
import { chooseImport, exportRules } from "./transfer";
import { UnreadableRules } from "./UnreadableRules";
import "./RulesScreen.css";

const openForm = () => setParams("rules", { pane: "new" }, { push: true });

function NoRules({ advised, onAdvised }: { advised: number; onAdvised: () => void }) {
  const actions = (
    <>
      {advised > 0 && (
        <Button variant="filled" onClick={onAdvised}>
          See {countOf(advised, "advised rule")}
        </Button>
      )}
      <Button variant={advised > 0 ? "outline" : "filled"} icon={Plus} chord="n" onClick={openForm}>
        New rule
      </Button>
      <Button onClick={chooseImport}>Import…</Button>
    </>
  );
  return (
    <EmptyState icon={SlidersHorizontal} title="No rules yet" actions={actions}>
      A rule changes what clients get from a wrapped server, with no change to its code. Cap long results, add
      a note or a hint, hide a tool, plan a fault, or keep the server alive. Each rule then shows whether it
      helped.
    </EmptyState>
  );
}

function Rules({ file }: { file: RuleFile }) {
  const params = useParams("rules");
  const { rules: unordered, problem } = useEffects(file.rules);
  const rules = unordered.toSorted((a, b) => a.server.localeCompare(b.server) || a.id - b.id);
  const { proposals, isPending } = useProposals(rules);
  const proposal = useShownProposal(proposals);
  const isProposed = params.pane === "proposal";
  const imported = useRuleDrafts((drafts) => (params.pane === "import" ? drafts.imported : null));
  const showsRule = params.pane !== "new" && !isProposed && !imported;
  // No other takes the place of a rule that has gone, or a second Delete would remove that.
  const chosen = params.rule ?? rules[0]?.id ?? null;
  // Back may lead to a proposal that has been added since.
  const isAdded = ({ advice }: ListedRule) =>
    isProposed && !proposal && advice !== null && advice === params.advice;
  const current = rules.find((rule) => (showsRule ? rule.id === chosen : isAdded(rule)));
  useEffect(() => {
    if (chosen !== null && params.rule === null) setParams("rules", { rule: chosen });
  }, [chosen, params.rule]);

  const rows = [
    ...rules.map((rule) => ({
      isCurrent: rule === current,
      open: () => setParams("rules", { rule: rule.id, pane: "rule" }),
    })),
    ...proposals.map((one) => ({
      isCurrent: one.draft.advice === proposal?.draft.advice,
      open: () => setParams("rules", { advice: one.draft.advice, pane: "proposal" }),
    })),
  ];
  const at = rows.findIndex(({ isCurrent }) => isCurrent);
  const step = (by: number) => rows[at === -1 ? 0 : at + by]?.open();
  const cannotMove = rows.length === 0 || params.pane === "new" || imported !== null;
  useActions("Rules", [
    { keys: ["j", "down"], hint: "Move", run: () => step(1), disabled: cannotMove },
    { keys: ["k", "up"], hint: "Move", run: () => step(-1), disabled: cannotMove },
    { label: "New rule", keys: ["n"], hint: "New", run: openForm, disabled: params.pane === "new" },
    { label: "Import rules", run: chooseImport },
    { label: "Export the rules", run: exportRules, disabled: rules.length === 0 },
    ...rules.map(({ id, summary }) => ({
      label: `Rule ${id}: ${summary.replaceAll("`", "")}`,
      run: () => setParams("rules", { rule: id, pane: "rule" }, { push: true }),
    })),
  ]);

  function detail() {
    if (params.pane === "new") return <RuleForm />;
    if (proposal) return <ProposalPane key={JSON.stringify(proposal.draft)} proposal={proposal} />;
    if (imported) return <ImportPane key={JSON.stringify(imported)} imported={imported} />;
    if (current) return <RuleDetail key={current.id} rule={current} storeProblem={problem} />;
    // What is offered depends on the advice, and must not move once it is shown.
    if (isPending && (isProposed || rules.length === 0))
      return <LoadingState>Reading the advice…</LoadingState>;
    if (rules.length === 0 && !isProposed)
      return <NoRules advised={proposals.length} onAdvised={() => step(1)} />;
    if (isProposed) {
      return (
        <EmptyState icon={Eraser} title="This rule is no longer advised">
          The advice has changed with newer calls, or was for another project or filter.
        </EmptyState>
      );
    }
    return (
      <EmptyState icon={Eraser} title={`Rule ${chosen} has been removed`}>
        The calls that it touched keep their marks. Choose another rule on the left.
      </EmptyState>
    );
  }
  return (
    <>
      {file.fileProblem && (
        <Banner tone="error">
          <strong>No rule is applied, and all traffic passes unchanged.</strong>{" "}
          <Prose text={file.fileProblem} />
        </Banner>
      )}
      <UnreadableRules rules={file.unreadable} />
      <SplitPane
        id="rules.list"
        label="Resize the list of rules"
        className="rules"
        side={
          <RuleList
            rules={rules}
            current={current}
            proposals={proposals}
            proposal={proposal}
            onNew={openForm}
          />
        }
        sideAt="left"
        size={300}
        min={232}
        minMain={480}
      >
        {detail()}
      </SplitPane>
    </>
  );
}

export function RulesScreen() {
  const query = useRules();
  return query.error || !query.data ? (
    <NotLoaded query={query} what="the rules" />
  ) : (
    <Rules file={query.data} />
  );
}
