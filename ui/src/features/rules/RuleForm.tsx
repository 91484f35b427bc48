import { useEffect, useState } from "react";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { dropTyping, join, typingOf, useTyping } from "../../components/filter/typing";
import { Prose } from "../../components/Prose";
import { useActions } from "../../lib/actions/registry";
import { onLinkTo, setParams } from "../../lib/navigation/location";
import { useRuleDrafts } from "../../lib/rules/drafts";
import { draftOf, EMPTY_FIELDS } from "../../lib/rules/fields";
import { AddButton } from "./AddButton";
import { Fields, WHEN_KEY } from "./Fields";
import { Preview } from "./Preview";
import { usePreview } from "./queries";
import { RuleFrame } from "./RuleFrame";

/** A preview reads the tool's past calls, which is not worth doing for each letter. */
const TYPING_PAUSE_MS = 200;

const close = () => setParams("rules", { pane: "rule" });

// A link brings its own fields.
onLinkTo("rules", () => dropTyping(WHEN_KEY));

function discard() {
  useRuleDrafts.setState({ fields: EMPTY_FIELDS });
  dropTyping(WHEN_KEY);
}

export function RuleForm() {
  const fields = useRuleDrafts((drafts) => drafts.fields);
  // A term that is half typed or wrong must stop the rule. Left out, it would widen it.
  const { chips, text } = typingOf(
    useTyping((all) => all[WHEN_KEY]),
    fields.when,
  );
  const draft = draftOf({ ...fields, when: join(chips, text) });
  const typed = JSON.stringify(draft);
  const [settled, setSettled] = useState(draft);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(JSON.parse(typed)), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const { data, error, isPlaceholderData } = usePreview(typeof settled === "string" ? null : settled);
  const isStale = isPlaceholderData || JSON.stringify(settled) !== typed;
  useActions("Rule", [{ keys: ["esc"], hint: "Close", run: close }]);

  function cancel() {
    discard();
    close();
  }
  function preview() {
    if (typeof draft === "string")
      return <p className="pane-note">{draft} The preview follows as you type.</p>;
    if (error) {
      return (
        <Banner tone="error">
          Cannot be added: <Prose text={error.message} />
        </Banner>
      );
    }
    return data ? (
      <Preview preview={data} isStale={isStale} />
    ) : (
      <p className="pane-note">Reading past calls…</p>
    );
  }
  const buttons = (
    <>
      <Button once variant="ghost" onClick={cancel}>
        Cancel
      </Button>
      <AddButton drafts={!isStale && data?.existing === null ? [data.draft] : []} onAdded={discard} />
    </>
  );
  return (
    <RuleFrame title="New rule" note="for all projects" buttons={buttons}>
      <Fields fields={fields} />
      {preview()}
    </RuleFrame>
  );
}
