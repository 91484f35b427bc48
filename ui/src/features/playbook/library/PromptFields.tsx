import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { commands, type ItemDraft, type PromptArgument } from "../../../bindings";
import { Button, IconButton } from "../../../components/Button";
import { Input } from "../../../components/Input";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useDraft } from "../../../lib/drafts";
import { CheckboxRow } from "../CheckboxRow";

interface PromptFieldsProps {
  /** Absent for a new prompt. */
  id: string | undefined;
  draft: ItemDraft;
  onChange: (changes: Partial<ItemDraft>) => void;
}

/** A prompt's arguments, and its text as it comes out with values to try. */
export function PromptFields({ id, draft: { content, arguments: declared }, onChange }: PromptFieldsProps) {
  const [tried, setTried] = useDraft(`prompt values ${id}`, new Map<string, string>());
  const values = Object.fromEntries(
    [...tried].filter(([name, value]) => value && declared.some((argument) => argument.name === name)),
  );
  const { data: preview, error } = useQuery({
    queryKey: keys.manual("promptPreview", content, declared, values),
    queryFn: () => dataOf(commands.previewPrompt(content, declared, values)),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const add = (names: string[]) =>
    onChange({
      arguments: [...declared, ...names.map((name) => ({ name, description: null, required: true }))],
    });
  const change = (at: number, changes: Partial<PromptArgument>) =>
    onChange({
      arguments: declared.map((argument, index) => (index === at ? { ...argument, ...changes } : argument)),
    });
  const problem = preview?.problem;
  const undeclared = preview?.undeclared ?? [];

  return (
    <>
      <div className="field">
        <strong>Arguments</strong>
        {declared.map(({ name, description, required = false }, at) => (
          <div key={at} className="prompt-argument">
            <Input
              mono
              aria-label="Argument’s name"
              placeholder="name"
              value={name}
              onChange={(name) => change(at, { name })}
            />
            <Input
              aria-label={`About ${name}`}
              placeholder="Description"
              value={description ?? ""}
              onChange={(description) => change(at, { description })}
            />
            <Input
              name="tried"
              aria-label={`Value to try for ${name}`}
              placeholder="Try a value"
              value={tried.get(name) ?? ""}
              onChange={(value) => setTried(new Map(tried).set(name, value))}
            />
            <CheckboxRow checked={required} onChange={(required) => change(at, { required })}>
              Required
            </CheckboxRow>
            <IconButton
              once
              icon={X}
              label={`Remove ${name}`}
              onClick={() => onChange({ arguments: declared.filter((_, index) => index !== at) })}
            />
          </div>
        ))}
        <Button variant="ghost" icon={Plus} onClick={() => add(undeclared.length > 0 ? undeclared : [""])}>
          <span className="truncate">
            {undeclared.length > 0 ? `Declare ${undeclared.join(", ")}` : "Add an argument"}
          </span>
        </Button>
      </div>
      <div className="field">
        <strong>Preview</strong>
        {error && <p className="field-fault">{error.message}</p>}
        {problem && (
          <p className="field-fault">{`${problem.line ? `Line ${problem.line}: ` : ""}${problem.message}`}</p>
        )}
        {preview?.text && <pre className="prompt-preview">{preview.text}</pre>}
      </div>
    </>
  );
}
