import { Pencil } from "lucide-react";
import { Button } from "../../components/Button";
import { Loaded } from "../../components/Loaded";
import { Prose } from "../../components/Prose";
import { useActions } from "../../lib/actions/registry";
import { setParams } from "../../lib/navigation/location";
import { type Proposal, startRule, useRuleDrafts } from "../../lib/rules/drafts";
import { fieldsOf } from "../../lib/rules/fields";
import { AddButton } from "./AddButton";
import { Preview } from "./Preview";
import { usePreview } from "./queries";
import { RuleFrame } from "./RuleFrame";

export function ProposalPane({ proposal: { title, reason, draft } }: { proposal: Proposal }) {
  const query = usePreview(draft);
  const edit = () => startRule(fieldsOf(draft));
  useActions("Rule", [
    { label: "Edit the rule before adding it", keys: ["e"], hint: "Edit", run: edit },
    { keys: ["esc"], hint: "Close", run: () => setParams("rules", { pane: "rule" }) },
  ]);
  const buttons = (
    <>
      <Button once icon={Pencil} chord="e" onClick={edit}>
        Edit
      </Button>
      <AddButton
        drafts={query.data?.existing === null ? [query.data.draft] : []}
        onAdded={() => useRuleDrafts.setState({ proposal: null })}
      />
    </>
  );
  return (
    <RuleFrame title={title} note="not added yet" buttons={buttons}>
      <Loaded query={query} what="past calls">
        {(preview) => (
          <>
            <h3 className="rule-summary">
              <Prose text={preview.summary} />
            </h3>
            <p className="rule-lead">
              <Prose text={reason} />
            </p>
            <Preview preview={preview} />
          </>
        )}
      </Loaded>
    </RuleFrame>
  );
}
