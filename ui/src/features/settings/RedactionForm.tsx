import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { commands, type RedactionRules } from "../../bindings";
import { Button } from "../../components/Button";
import { TextArea } from "../../components/Input";
import { Setting } from "../../components/Setting";
import { useActions } from "../../lib/actions/registry";
import { announce } from "../../lib/announce";
import { queryClient } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { settingsQuery } from "../../lib/data/queries";
import { useDraft } from "../../lib/drafts";

type List = keyof RedactionRules;

const LISTS: { name: List; label: string; example: string }[] = [
  { name: "keys", label: "Also hide these keys", example: "customer_email" },
  { name: "patterns", label: "Also hide these patterns", example: "ACME-[0-9]{6}" },
  { name: "keep", label: "Never hide these keys", example: "next_page_token" },
];

const SAMPLE =
  '{"password": "hunter2", "max_tokens": 1024, "customer_email": "a@example.com", "order": "ACME-204817"}';

/** Unsaved text by list, with the rules that it started from. */
type Edits = Partial<Record<List, { text: string; base: string[] }>>;

export function RedactionForm({ saved }: { saved: RedactionRules }) {
  const id = useId();
  const [edits, setEdits, discard] = useDraft<Edits>("redaction rules", {});
  const [sample, setSample] = useDraft("redaction sample", SAMPLE);
  const savedText = (list: List) => saved[list]?.join("\n") ?? "";
  const linesOf = (list: List) =>
    (edits[list]?.text ?? savedText(list))
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  const rules = { keys: linesOf("keys"), patterns: linesOf("patterns"), keep: linesOf("keep") };
  const baseOf = (list: List) => edits[list]?.base ?? linesOf(list);
  const shown = { keys: baseOf("keys"), patterns: baseOf("patterns"), keep: baseOf("keep") };
  const changed = JSON.stringify(rules) !== JSON.stringify(shown);

  const preview = useQuery({
    queryKey: keys.manual("redaction", rules, sample),
    queryFn: () => dataOf(commands.previewRedaction(rules, sample)),
    placeholderData: keepPreviousData,
  });
  const save = useMutation({
    mutationFn: () => dataOf(commands.setRedaction(shown, rules)),
    onSuccess: (settings) => {
      queryClient.setQueryData(settingsQuery.queryKey, settings);
      discard();
      announce("Saved the redaction rules");
    },
  });
  const problem = preview.error ?? save.error;
  const canSave = changed && !preview.error && !save.isPending;
  useActions("Settings", [
    {
      label: "Save the redaction rules",
      keys: ["mod+s"],
      hint: "Save",
      run: () => save.mutate(),
      disabled: !canSave,
    },
  ]);

  return (
    <Setting
      title="Redaction"
      about="Passwords, tokens and API keys are hidden before a call is stored. Add your own rules, one a line; patterns are regular expressions. A new rule hides what is stored already, too."
    >
      <div className="redaction">
        {LISTS.map(({ name, label, example }) => (
          <label key={name} htmlFor={id + name} className="redaction-list">
            {label}
            <TextArea
              id={id + name}
              name={name}
              placeholder={`e.g. ${example}`}
              value={edits[name]?.text ?? savedText(name)}
              onChange={(text) => {
                save.reset();
                setEdits({ ...edits, [name]: { text, base: shown[name] } });
              }}
            />
          </label>
        ))}
        <label htmlFor={id} className="redaction-half">
          Try it
          <TextArea id={id} name="sample" value={sample} onChange={setSample} />
        </label>
        <div className="redaction-half">
          Stored as
          <output aria-label="Stored as" className="mono">
            {preview.data}
          </output>
        </div>
      </div>
      <div className="redaction-buttons">
        <Button variant="filled" chord="mod+s" disabled={!canSave} onClick={() => save.mutate()}>
          Save rules
        </Button>
        {changed && (
          <Button variant="ghost" onClick={discard}>
            Discard changes
          </Button>
        )}
      </div>
      {problem && (
        <pre className="redaction-problem tone-error" role="alert">
          {problem.message}
        </pre>
      )}
    </Setting>
  );
}
