import { useId, useState } from "react";
import { Button } from "../../../components/Button";
import { Checkbox } from "../../../components/Checkbox";
import { Dialog } from "../../../components/Dialog";
import { useCallCount } from "../../../lib/data/queries";
import { countOf } from "../../../lib/format/quantities";
import { useScope } from "../../../lib/navigation/scope";
import { saveTest } from "./files";
import "../../../components/forms/forms.css";
import "./SaveTestDialog.css";

export function SaveTestDialog({ filter, onClose }: { filter: string; onClose: () => void }) {
  const scope = useScope();
  const { data, error } = useCallCount(filter, scope);
  const [leadUp, setLeadUp] = useState(true);
  const id = useId();
  function save() {
    onClose();
    saveTest(filter, scope, leadUp);
  }
  const buttons = (
    <>
      <Button variant="ghost" onClick={onClose}>
        Cancel
      </Button>
      <Button once autoFocus variant="filled" disabled={!!error || data?.matching === 0} onClick={save}>
        Save…
      </Button>
    </>
  );
  return (
    <Dialog
      title={`Save ${data ? countOf(data.matching, "call") : "the calls"} as a test`}
      onClose={onClose}
      buttons={buttons}
    >
      <div className="form save-test">
        <p>
          A test is a capture of these calls, with their results and the tools’ definitions. Run it here, or
          in CI with <code>scry replay FILE</code>. Secrets are masked, and it holds no prompts.
        </p>
        {error && <p className="field-fault">{error.message}</p>}
        <div className="form-row">
          <Checkbox id={id} checked={leadUp} onChange={setLeadUp} />
          <label htmlFor={id}>Include the calls that led up to them</label>
          <p className="field-note">A server with state needs the earlier calls of each connection.</p>
        </div>
      </div>
    </Dialog>
  );
}
