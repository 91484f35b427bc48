import { useId, useState } from "react";
import type { RulePreview } from "../../bindings";
import { Button } from "../../components/Button";
import { Checkbox } from "../../components/Checkbox";
import { Prose } from "../../components/Prose";
import { useActions } from "../../lib/actions/registry";
import { formatDuration } from "../../lib/format/quantities";
import { type Imported, useRuleDrafts } from "../../lib/rules/drafts";
import { AddButton } from "./AddButton";
import { Existing, ModelTexts } from "./Preview";
import { Remarks, RuleFrame } from "./RuleFrame";

const close = () => useRuleDrafts.setState({ imported: null });

interface ImportedRuleProps {
  preview: RulePreview;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

function ImportedRule({ preview, checked, onChange }: ImportedRuleProps) {
  const { draft, summary, texts, past, remarks, existing } = preview;
  const id = useId();
  return (
    <li className="imported-rule">
      <div className="imported-rule-head">
        <Checkbox id={id} checked={checked} disabled={existing !== null} onChange={onChange} />
        <label htmlFor={id}>
          <Prose text={summary} />
          {draft.forMs !== null && `, for ${formatDuration(draft.forMs).replace(/ 0[sm]$/, "")} from now`}
        </label>
      </div>
      <Existing id={existing} />
      {existing === null && (
        <>
          {past && (
            <p className="rule-lead">
              <Prose text={past.summary} />
            </p>
          )}
          <Remarks tone="warn" texts={remarks} />
          <ModelTexts texts={texts} />
        </>
      )}
    </li>
  );
}

/** Someone else's words are about to reach the user's agents, so each is shown first. */
export function ImportPane({ imported: { file, rules, skipped } }: { imported: Imported }) {
  const [chosen, setChosen] = useState(rules.map(({ existing }) => existing === null));
  useActions("Import", [{ keys: ["esc"], hint: "Cancel", run: close }]);
  const buttons = (
    <>
      <Button variant="ghost" onClick={close}>
        Cancel
      </Button>
      <AddButton drafts={rules.filter((_, at) => chosen[at]).map(({ draft }) => draft)} onAdded={close} />
    </>
  );
  return (
    <RuleFrame title="Import" note={file} buttons={buttons}>
      <Remarks tone="error" texts={skipped} />
      <ul className="imported-rules">
        {rules.map((preview, at) => (
          <ImportedRule
            key={at}
            preview={preview}
            checked={chosen[at] ?? false}
            onChange={(checked) => setChosen(chosen.with(at, checked))}
          />
        ))}
      </ul>
    </RuleFrame>
  );
}
