import { useState } from "react";
import { Button } from "../../../components/Button";
import { Labelled } from "../../../components/forms/Labelled";
import { TextArea } from "../../../components/Input";
import { ModelForm } from "../../../components/model/ModelForm";
import { originOf, useModel } from "../../../components/model/state";
import { useActions } from "../../../lib/actions/registry";
import { useDraft } from "../../../lib/drafts";
import { begin, useActivity } from "../state";

export function ModelStart() {
  const [draft, setDraft] = useDraft("new game", { hero: "", premise: "" });
  const { busy } = useActivity();
  const { data, isPending } = useModel();
  const model = data?.settings;
  const [changing, setChanging] = useState(false);
  // It stays open once it has been needed, since a key may follow the first save.
  if (!model && !isPending && !changing) setChanging(true);
  const start = () => begin({ kind: "model", ...draft });
  useActions("Game", [
    { label: "Start a new game", keys: ["mod+enter"], hint: "Start", run: start, disabled: !model },
  ]);
  return (
    <>
      <p className="lobby-lead">
        A language model makes the story up as you play, by calling the game server’s tools. It gets no other
        tool, and its turns appear on the Agents screen.
      </p>
      <div className="form">
        <Labelled label="Your character’s name">
          {(id) => (
            <TextArea
              id={id}
              className="lobby-words"
              mono={false}
              placeholder="Mira"
              maxLength={60}
              value={draft.hero}
              onChange={(hero) => setDraft({ ...draft, hero: hero.replaceAll("\n", "") })}
            />
          )}
        </Labelled>
        <Labelled label="What it is about" note="Leave it empty to be surprised.">
          {(id) => (
            <TextArea
              id={id}
              className="lobby-words"
              mono={false}
              placeholder="A lighthouse keeper finds a second staircase"
              maxLength={2000}
              value={draft.premise}
              onChange={(premise) => setDraft({ ...draft, premise })}
            />
          )}
        </Labelled>
      </div>
      <div className="lobby-row">
        <Button variant="filled" chord="mod+enter" disabled={busy || !model} onClick={start}>
          Start
        </Button>
        <span className="small muted">
          {model
            ? `The story is sent to ${model.name} at ${originOf(model.endpoint)}.`
            : !isPending && "Choose a model first."}
        </span>
        {model && !changing && (
          <Button variant="link" onClick={() => setChanging(true)}>
            Change
          </Button>
        )}
      </div>
      {changing && (
        <section className="lobby-step">
          <h3>Model</h3>
          <ModelForm />
        </section>
      )}
    </>
  );
}
