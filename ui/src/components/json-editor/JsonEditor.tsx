import { useQuery } from "@tanstack/react-query";
import { type CSSProperties, lazy, Suspense, useId } from "react";
import { indent } from "../../lib/json-text";
import { describeFault, faultsQuery } from "../../lib/schema/faults";
import { parsed } from "../../lib/schema/values";
import { Button } from "../Button";
import { Prose } from "../Prose";
import type { EditorProps } from "./Editor";
import "./JsonEditor.css";

const Editor = lazy(() => import("./Editor"));

/** Edits a JSON object. With a schema it suggests keys and values, and marks what the schema does not allow. */
export function JsonEditor({ rows = 8, ...props }: EditorProps & { rows?: number }) {
  const { value, onChange, schema } = props;
  const id = useId();
  const { data: faults = [], isPlaceholderData, isSuccess } = useQuery(faultsQuery(schema ?? {}, value));
  return (
    <div className="json-editor">
      <div className="json-editor-box" style={{ "--rows": rows } as CSSProperties}>
        <Suspense fallback={<div aria-busy="true" />}>
          <Editor {...props} faults={isSuccess && !isPlaceholderData ? faults : undefined} describedBy={id} />
        </Suspense>
      </div>
      <div className="json-editor-foot">
        <div id={id}>
          {faults.map((fault, at) => (
            <p key={at} className="field-fault">
              <Prose text={describeFault(fault)} />
            </p>
          ))}
          {faults.length === 0 && schema && <p className="muted">Ctrl Space suggests keys and values.</p>}
        </div>
        <Button variant="link" disabled={parsed(value) === undefined} onClick={() => onChange(indent(value))}>
          Format
        </Button>
      </div>
    </div>
  );
}
