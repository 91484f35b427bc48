import { useMutation } from "@tanstack/react-query";
import { Check, TriangleAlert } from "lucide-react";
import { type ComponentProps, type ReactNode, useId, useState } from "react";
import { type Api, commands, type KeySource, type ModelState } from "../../bindings";
import { announce } from "../../lib/announce";
import { confirm } from "../../lib/confirm";
import { dataOf } from "../../lib/data/ipc";
import { useDraft } from "../../lib/drafts";
import { Button } from "../Button";
import { Checkbox } from "../Checkbox";
import { Labelled } from "../forms/Labelled";
import { Input } from "../Input";
import { Loaded } from "../Loaded";
import { Prose } from "../Prose";
import { Segmented } from "../Segmented";
import {
  type Draft,
  draftOf,
  isLimit,
  originOf,
  refreshModel,
  settingsOf,
  useModel,
  withEdits,
} from "./state";
import "./ModelForm.css";

const APIS: { value: Api; label: string }[] = [
  { value: "openai", label: "OpenAI-compatible" },
  { value: "anthropic", label: "Anthropic" },
];

const USUAL: { title: string; api: Api; endpoint: string }[] = [
  { title: "Ollama", api: "openai", endpoint: "http://localhost:11434/v1" },
  { title: "llama.cpp", api: "openai", endpoint: "http://127.0.0.1:8080/v1" },
  { title: "OpenAI", api: "openai", endpoint: "https://api.openai.com/v1" },
  { title: "Anthropic", api: "anthropic", endpoint: "https://api.anthropic.com/v1" },
];

const NO_TOOL_CALL = "answered, but did not call the test tool. It may be unable to use tools";

interface FieldProps extends ComponentProps<typeof Input> {
  label: string;
  note?: ReactNode;
  fault?: string | false;
}

function Field({ label, note, fault, ...rest }: FieldProps) {
  return (
    <Labelled label={label} note={note} fault={fault}>
      {(id) => <Input id={id} mono {...rest} />}
    </Labelled>
  );
}

function describeKey(key: KeySource | null): string {
  if (!key) return "Kept for this address only. A local server needs none.";
  if (key.is === "variable") return `In use: the one in ${key.name}.`;
  return `Saved in ${key.is === "keyring" ? "the system’s keyring" : "a file that only you can read"}.`;
}

interface ModelFormProps {
  /** Called after a plain save, or a test that passed. */
  onReady?: () => void;
}

function LoadedForm({ state, onReady }: ModelFormProps & { state: ModelState }) {
  const { settings: saved, key: keySource, problem } = state;
  const [edits, setEdits, discardEdits] = useDraft<Partial<Draft>>("model", {});
  const draft = withEdits(saved, edits);
  const [key, setKey] = useDraft("model key", "");
  const [offered, setOffered] = useState<string[] | null>(null);
  const thinkingId = useId();
  const settings = settingsOf(draft);
  const source = originOf(draft.endpoint) === originOf(saved?.endpoint ?? "") ? keySource : null;
  const changed = key !== "" || JSON.stringify(draft) !== JSON.stringify(draftOf(saved));
  const complete = settings.endpoint && settings.name && isLimit(draft.maxTurns) && isLimit(draft.maxTokens);

  const work = useMutation({
    mutationFn: (step: () => Promise<string>) => step(),
    onSettled: refreshModel,
    gcTime: 0,
  });
  function edit(change: Partial<Draft>) {
    work.reset();
    if ("endpoint" in change) setOffered(null);
    setEdits((edits) => ({ ...edits, ...change }));
  }
  function discard() {
    discardEdits();
    setKey("");
  }
  async function save() {
    await dataOf(commands.saveModel(saved, settings));
    if (key) await dataOf(commands.setModelKey(settings, key));
    await refreshModel();
    discard();
    return "Saved";
  }
  async function test() {
    if (changed) await save();
    if (await dataOf(commands.testModel())) return `${settings.name} answered and called a test tool`;
    const warning = `${settings.name} ${NO_TOOL_CALL}`;
    // `onReady` takes this form off the screen.
    if (onReady) announce(warning, { failed: true });
    return warning;
  }
  async function list() {
    setOffered(await dataOf(commands.listModels(settings, key || null)));
    return "";
  }
  async function removeKey() {
    await dataOf(commands.setModelKey(settings, null));
    return "Removed the key";
  }
  async function remove() {
    await dataOf(commands.removeModel());
    return keySource && keySource.is !== "variable" ? "Removed the model and its key" : "Removed the model";
  }
  async function askToRemove() {
    const body = keySource && keySource.is !== "variable" ? "Its saved key is deleted too." : undefined;
    if (await confirm({ title: `Remove ${draft.name}?`, body, action: "Remove" })) work.mutate(remove);
  }

  const field = (name: Exclude<keyof Draft, "api" | "thinking">) => ({
    name,
    value: draft[name],
    onChange: (text: string) => edit({ [name]: text }),
  });
  const limit = (name: "maxTurns" | "maxTokens") => ({
    ...field(name),
    fault: !isLimit(draft[name]) && "A whole number from 1, or nothing",
  });
  const link = (title: string, run: () => void, disabled = false) => (
    <Button key={title} variant="link" disabled={disabled} onClick={run}>
      {title}
    </Button>
  );
  const outcome = work.data?.endsWith(NO_TOOL_CALL) ? (
    <TriangleAlert className="tone-warn" />
  ) : (
    <Check className="tone-ok" />
  );
  const failure = work.error?.message ?? (changed ? null : problem);

  return (
    <div className="model-form">
      <Segmented label="Kind of API" value={draft.api} options={APIS} onChange={(api) => edit({ api })} />
      <div className="model-fields">
        <Field
          label="Endpoint"
          placeholder="http://…"
          note={USUAL.map(({ title, ...usual }) => link(title, () => edit(usual)))}
          {...field("endpoint")}
        />
        <Field
          label="Model"
          placeholder="its name at that endpoint"
          note={
            offered
              ? offered
                  .map((name) => link(name, () => edit({ name })))
                  .concat(offered.length ? [] : [<span key="none">It has no models yet.</span>])
              : link("List its models", () => work.mutate(list), !settings.endpoint || work.isPending)
          }
          {...field("name")}
        />
        <Field
          label="Key"
          name="key"
          type="password"
          placeholder={source ? "••••••••" : undefined}
          value={key}
          onChange={setKey}
          note={
            <>
              <span>{describeKey(source)}</span>
              {source && source.is !== "variable" && link("Remove", () => work.mutate(removeKey))}
            </>
          }
        />
        <Field
          label="Or the variable that holds it"
          placeholder="e.g. MODEL_API_KEY"
          {...field("keyVariable")}
        />
        <Field label="Turns for one prompt" placeholder="20" {...limit("maxTurns")} />
        <Field label="Tokens for one reply" placeholder="the model’s limit" {...limit("maxTokens")} />
      </div>
      <div className="form-row">
        <Checkbox id={thinkingId} checked={draft.thinking} onChange={(thinking) => edit({ thinking })} />
        <label htmlFor={thinkingId}>Ask it to think first</label>
      </div>
      {failure && (
        <p className="field-fault" role="alert">
          <Prose text={failure} />
        </p>
      )}
      <div className="form-row">
        <Button
          disabled={!complete || !changed || work.isPending}
          onClick={() => work.mutate(save, { onSuccess: onReady })}
        >
          Save model
        </Button>
        <Button
          once
          disabled={!complete || work.isPending}
          onClick={() => work.mutate(test, { onSuccess: onReady })}
        >
          {changed ? "Save and test" : "Test"}
        </Button>
        {changed && (
          <Button variant="ghost" onClick={discard}>
            Discard changes
          </Button>
        )}
        {saved && !changed && (
          <Button once variant="ghost" disabled={work.isPending} onClick={askToRemove}>
            Remove model…
          </Button>
        )}
      </div>
      <p className="form-row muted model-outcome" role="status">
        {work.isPending ? "Waiting…" : work.data && outcome}
        {work.data}
      </p>
    </div>
  );
}

/** Sets up the one model that Ask, the game and `scry serve agent` share. It contacts nobody unasked. */
export function ModelForm({ onReady }: ModelFormProps) {
  return (
    <Loaded query={useModel()} what="the model’s settings" height={160}>
      {(state) => <LoadedForm state={state} onReady={onReady} />}
    </Loaded>
  );
}
