import type { ItemDraft, UnsavedEdit } from "../../../bindings";
import { Labelled } from "../../../components/forms/Labelled";
import { Input, TextArea } from "../../../components/Input";
import { PromptFields } from "./PromptFields";
import { TagInput } from "./TagInput";

const LINES = {
  note: ["title", "description"],
  bookmark: ["url", "title", "description"],
  prompt: ["name", "title", "description"],
} as const;
const LABELS = { name: "Name", url: "URL", title: "Title", description: "Description" };
const EXAMPLES = { name: "code-review", url: "https://", title: undefined, description: undefined };
const CONTENT_LABELS = { note: "Text", bookmark: "Notes", prompt: "Template" };

interface ItemFieldsProps {
  edit: UnsavedEdit;
  known: string[];
  readOnly: boolean;
  onChange: (changes: Partial<ItemDraft>) => void;
}

export function ItemFields({ edit: { kind, base, draft }, known, readOnly, onChange }: ItemFieldsProps) {
  return (
    <fieldset className="form item-fields" disabled={readOnly}>
      {LINES[kind].map((field, at) => (
        <Labelled key={field} label={LABELS[field]}>
          {(id) => (
            <Input
              id={id}
              name={field}
              autoFocus={!base && at === 0}
              placeholder={EXAMPLES[field]}
              value={draft[field]}
              onChange={(text) => onChange({ [field]: text })}
            />
          )}
        </Labelled>
      ))}
      <Labelled label="Tags">
        {(id) => <TagInput id={id} tags={draft.tags} known={known} onChange={(tags) => onChange({ tags })} />}
      </Labelled>
      <Labelled label={CONTENT_LABELS[kind]}>
        {(id) => (
          <TextArea
            id={id}
            name="content"
            placeholder={kind === "prompt" ? "Review {{ file }} for bugs." : "Markdown"}
            value={draft.content}
            onChange={(content) => onChange({ content })}
          />
        )}
      </Labelled>
      {kind === "prompt" && <PromptFields id={base?.id} draft={draft} onChange={onChange} />}
    </fieldset>
  );
}
