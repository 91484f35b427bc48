import * as RadioGroup from "@radix-ui/react-radio-group";
import { GitBranch } from "lucide-react";
import { useId } from "react";
import type { Preview, WrapMode } from "../../bindings";
import { baseName } from "../../lib/format/paths";
import "./ModeChoice.css";

interface ModeChoiceProps {
  preview: Preview;
  mode: WrapMode;
  /** How to refer to the file. */
  subject: string;
  onChange: (mode: WrapMode) => void;
}

export function ModeChoice({ preview, mode, subject, onChange }: ModeChoiceProps) {
  const name = baseName(preview.file);
  return (
    <div className="mode-choice">
      {preview.tracked && (
        <p className="mode-choice-warning" data-warns={mode === "shared"}>
          <GitBranch />
          <span>
            <strong>{subject} is tracked by git.</strong>
            {mode === "shared"
              ? "If you commit the change, these servers won’t start for your teammates."
              : "Scry leaves it alone, so nothing changes for your teammates."}
          </span>
        </p>
      )}
      {name === ".mcp.json" && (
        <RadioGroup.Root
          className="mode-choice-options"
          aria-label="Where to wrap"
          value={mode}
          onValueChange={(next) => onChange(next as WrapMode)}
        >
          <Option value="shared" title={`Edit ${name}`}>
            Changes the shared file, for every client
          </Option>
          <Option value="private" title="Only for me" disabled={!preview.canBePrivate}>
            {preview.canBePrivate
              ? "Goes in Claude Code’s local scope, out of git’s sight"
              : "Claude Code’s .claude.json is broken, or tracked too"}
          </Option>
        </RadioGroup.Root>
      )}
    </div>
  );
}

function Option(props: { value: WrapMode; title: string; disabled?: boolean; children: string }) {
  const id = useId();
  return (
    <label htmlFor={id}>
      <RadioGroup.Item id={id} value={props.value} disabled={props.disabled} />
      <span className="mode-choice-title">{props.title}</span>
      <span className="mode-choice-detail">{props.children}</span>
    </label>
  );
}
