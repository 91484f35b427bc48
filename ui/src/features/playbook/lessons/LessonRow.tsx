import { Check, CircleDashed, Clock, X } from "lucide-react";
import { useRef, useState } from "react";
import { commands, type Lesson, type LessonDecision, type ToolsOptions } from "../../../bindings";
import { Button } from "../../../components/Button";
import { TextArea } from "../../../components/Input";
import { Prose } from "../../../components/Prose";
import { ServerName, useServerColour } from "../../../components/ServerName";
import { useActions } from "../../../lib/actions/registry";
import { ADVICE_TITLES } from "../../../lib/advice";
import { announceFailure } from "../../../lib/announce";
import { withoutEscapes } from "../../../lib/connections";
import { queryClient } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useDraft } from "../../../lib/drafts";
import { countOf, formatCount } from "../../../lib/format/quantities";
import { showProposal } from "../../../lib/rules/drafts";
import { showEvidence } from "../view";

const STATES = {
  proposed: { word: "Proposed", icon: CircleDashed },
  accepted: { word: "Accepted", icon: Check },
  dropped: { word: "Dropped", icon: X },
  expired: { word: "Expired", icon: Clock },
};

const EFFECTS: Record<string, string> = {
  "Rule…": "Tell it to every agent that uses the server, after a preview",
  Accept: "Keep it after its calls have aged out, and let a file quote its values",
  Restore: "Back to proposed, in Scry’s words",
  Reword: "Accept it in your own words",
  Drop: "Leave it out of the playbook and the advice",
};

function Evidence({ lesson: { calls, failed, sessions, query, contrast } }: { lesson: Lesson }) {
  if (calls === 0) return <p className="lesson-evidence">No call in this time went against it.</p>;
  return (
    <p className="lesson-evidence">
      <Button variant="link" onClick={() => showEvidence(query)}>
        {formatCount(failed)} of {countOf(calls, "such call")} failed
      </Button>{" "}
      in {countOf(sessions, "session")}
      {contrast.calls > 0 && (
        <>
          {", and "}
          <Button variant="link" onClick={() => showEvidence(contrast.query)}>
            {countOf(contrast.calls, "other")} worked
          </Button>
        </>
      )}
    </p>
  );
}

interface RewordingProps {
  text: string;
  onChange: (text: string) => void;
  onSave: () => void;
  onCancel: () => void;
}

function Rewording({ text, onChange, onSave, onCancel }: RewordingProps) {
  const isEmpty = text.trim() === "";
  return (
    <div className="lesson-rewording">
      <TextArea
        aria-label="The lesson’s words"
        autoFocus
        mono={false}
        onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
        value={text}
        onChange={onChange}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing || !["Enter", "Escape"].includes(event.key)) return;
          event.preventDefault();
          if (event.key === "Escape") onCancel();
          else if (!isEmpty && !event.repeat) onSave();
        }}
      />
      <Button once chord="enter" disabled={isEmpty} onClick={onSave}>
        Save
      </Button>
      <Button once variant="ghost" chord="esc" onClick={onCancel}>
        Cancel
      </Button>
    </div>
  );
}

export function LessonRow({ lesson, options }: { lesson: Lesson; options: ToolsOptions }) {
  const { id, server, tool, text, learnedText, serverText, state, expired, rule } = lesson;
  const colourOf = useServerColour();
  const row = useRef<HTMLLIElement>(null);
  const [hasFocus, setHasFocus] = useState(false);
  const [draft, setDraft, discard] = useDraft<string | null>(`lesson ${id}`, null);

  /** The control that has the focus is about to go, unless the user has moved on. */
  function keepFocus() {
    if (row.current?.contains(document.activeElement)) row.current.focus();
  }
  function endRewording() {
    keepFocus();
    discard();
  }
  async function save(decision: LessonDecision) {
    await dataOf(commands.decideLesson(id, decision, { options }));
    keepFocus();
    queryClient.removeQueries({ queryKey: keys.reports("advice") });
    await queryClient.invalidateQueries({ queryKey: keys.reports("toolsPlaybook") });
    if (decision.action === "reword") endRewording();
  }
  const decide = (decision: LessonDecision) =>
    save(decision).catch(announceFailure(`${decision.action} the lesson`));

  const isDropped = state === "dropped";
  const propose = () => showProposal({ title: ADVICE_TITLES.lesson, reason: text, draft: rule });
  const steps = [
    { word: "Rule…", chord: "n", shown: !isDropped && !expired, run: propose },
    {
      word: "Accept",
      chord: "a",
      shown: state === "proposed" && !expired,
      run: () => decide({ action: "accept" }),
    },
    { word: "Restore", chord: "r", shown: state !== "proposed", run: () => decide({ action: "restore" }) },
    { word: "Reword", chord: "e", shown: !isDropped && !expired, run: () => setDraft(text) },
    { word: "Drop", chord: "d", shown: !isDropped, run: () => decide({ action: "drop" }) },
  ].filter(({ shown }) => shown && draft === null);
  useActions(
    "Lesson",
    hasFocus ? steps.map(({ word, chord, run }) => ({ keys: [chord], hint: word, run })) : [],
  );

  const standing = expired && !isDropped ? "expired" : state;
  const { word, icon: Icon } = STATES[standing];
  return (
    <li
      ref={row}
      className="lesson"
      tabIndex={-1}
      data-state={standing}
      onFocus={() => setHasFocus(true)}
      onBlur={() => setHasFocus(false)}
    >
      <header>
        <ServerName name={server} colour={colourOf(server)} />{" "}
        {tool === null ? (
          <span className="muted">every tool</span>
        ) : (
          <code className="truncate" data-tooltip={tool}>
            {tool}
          </code>
        )}{" "}
        <span className="lesson-state" role="status">
          <Icon /> {word}
        </span>
      </header>
      {draft === null ? (
        <p className="lesson-text">
          <Prose text={text} />
        </p>
      ) : (
        <Rewording
          text={draft}
          onChange={setDraft}
          onSave={() => decide({ action: "reword", text: draft })}
          onCancel={endRewording}
        />
      )}
      {text !== learnedText && (
        <p className="lesson-note">
          Scry’s words: <Prose text={learnedText} />
        </p>
      )}
      {serverText && (
        <p className="lesson-note truncate" data-tooltip={withoutEscapes(serverText)}>
          The server said <code>{withoutEscapes(serverText)}</code>
        </p>
      )}
      {expired && (
        <p className="lesson-note">
          <Prose text={expired} />
        </p>
      )}
      <footer>
        <Evidence lesson={lesson} />
        {steps.map(({ word, run }) => (
          <Button key={word} once data-tooltip={EFFECTS[word]} onClick={run}>
            {word}
          </Button>
        ))}
      </footer>
    </li>
  );
}
