import { ListFilter, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { commands, type Term } from "../../../bindings";
import { IconButton } from "../../../components/Button";
import { KeyCap } from "../../../components/KeyCap";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { dataOf } from "../../../lib/data/ipc";
import { setFilter, setTerms, useChipsOfFilter, useTrafficView } from "../view";
import { Chip } from "./Chip";
import { FilterFault, Suggestions } from "./Suggestions";
import { useDraft } from "./useDraft";
import "./FilterBar.css";

/** Turns `text`, the start of the draft, into chips if it parses. What was typed meanwhile stays. */
async function makeChips(text: string): Promise<boolean> {
  const parsed = await dataOf(commands.parseFilter(text)).catch(() => null);
  const { terms, draft } = useTrafficView.getState();
  if (!parsed || !draft.startsWith(text)) return false;
  const added = parsed.filter((term) => !terms.some((known) => known.text === term.text));
  setTerms([...terms, ...added], {
    draft: draft.slice(text.length).trimStart(),
    draftTerms: [],
  });
  return true;
}

/** The draft's first terms may become chips while the whole of it is parsed. Then the rest follows them. */
async function finishDraft(): Promise<boolean> {
  const { draft } = useTrafficView.getState();
  if (await makeChips(draft)) return true;
  return !useTrafficView.getState().draft.startsWith(draft) && finishDraft();
}

/** `onDone` hands the keyboard back to the table. */
export function FilterBar({ onDone }: { onDone: () => void }) {
  const terms = useTrafficView((view) => view.terms);
  const draft = useTrafficView((view) => view.draft);
  useChipsOfFilter();
  const field = useRef<HTMLInputElement>(null);
  const [cursor, setCursor] = useState(0);
  const [focused, setFocused] = useState(false);
  const [highlighted, setHighlighted] = useState(-1);
  const [listClosed, setListClosed] = useState(false);
  const { items, fault, ready } = useDraft(draft, Math.min(cursor, draft.length), focused);
  const suggestions = listClosed ? [] : items;
  const shownFault = suggestions.length === 0 && (ready || listClosed) ? fault : null;
  // In an empty field Tab still leaves it.
  const tabAccepts = draft !== "" || highlighted !== -1;
  const isEmpty = terms.length === 0 && draft === "";

  useActions("Traffic", [
    { label: "Filter the calls", keys: ["/"], hint: "Filter", run: () => field.current?.focus() },
    { label: "Clear the filter", keys: ["x"], run: () => setFilter(""), disabled: isEmpty },
  ]);
  useEffect(() => {
    if (focused && terms.length > 0) field.current?.scrollIntoView({ block: "nearest" });
  }, [focused, terms]);

  function type(text: string, at = text.length) {
    useTrafficView.setState({ draft: text });
    setCursor(at);
    setHighlighted(-1);
    setListClosed(false);
    // A space ends a term with a key. Plain words stay editable until Enter.
    if (at === text.length && /^\s*-?[a-z]+[:<>=].*\s$/i.test(text)) void makeChips(text);
  }

  async function complete(index: number) {
    // The list on screen can be a keystroke behind, so the part to replace is asked for again.
    const at = field.current?.selectionStart ?? draft.length;
    const { span, items: fresh } = await dataOf(commands.completeFilter(draft, at));
    const item = index === -1 ? fresh[0] : suggestions[index];
    const now = useTrafficView.getState().draft;
    if (!item || !now.startsWith(draft)) return;
    type(
      `${now.slice(0, span.start)}${item.text}${item.finished ? " " : ""}${now.slice(span.end).trimStart()}`,
    );
  }
  const accept = (index: number) => void complete(index).catch(announceFailure("complete the filter"));

  const remove = (term: Term) => setTerms(terms.filter((other) => other !== term));
  function edit(term: Term) {
    remove(term);
    const text = `${draft} ${term.text}`.trimStart();
    useTrafficView.setState((view) => ({ draftTerms: [...view.draftTerms, term] }));
    type(text);
    field.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const last = terms.at(-1);
    const count = suggestions.length;
    if (event.key === "ArrowDown") {
      setListClosed(false);
      setHighlighted(count ? (highlighted + 1) % count : -1);
    } else if (event.key === "ArrowUp" && count) {
      setHighlighted((Math.max(highlighted, 0) + count - 1) % count);
    } else if (event.key === "Tab" && !event.shiftKey && count && tabAccepts) {
      accept(highlighted);
    } else if (event.key === "Enter" && suggestions[highlighted]) {
      accept(highlighted);
    } else if (event.key === "Enter") {
      setListClosed(true);
      void finishDraft().then((parsed) => parsed && onDone());
    } else if (event.key === "Escape") {
      if (count && draft) setListClosed(true);
      else onDone();
    } else if (event.key === "Backspace" && draft === "" && last && !event.repeat) {
      edit(last);
    } else {
      return;
    }
    event.preventDefault();
  }

  return (
    <search className="filter-bar" data-invalid={shownFault !== null}>
      <ListFilter />
      <div className="filter-terms">
        {terms.map((term) => (
          <Chip key={term.text} term={term} onEdit={() => edit(term)} onRemove={() => remove(term)} />
        ))}
        <input
          ref={field}
          className="mono"
          role="combobox"
          aria-label="Filter"
          aria-expanded={suggestions.length > 0}
          aria-controls="filter-suggestions"
          aria-activedescendant={highlighted === -1 ? undefined : `filter-suggestion-${highlighted}`}
          aria-invalid={shownFault !== null}
          placeholder="server:, tool:, status:, duration> or any text"
          spellCheck={false}
          autoCapitalize="off"
          autoCorrect="off"
          value={draft}
          onChange={({ target }) => type(target.value, target.selectionStart ?? undefined)}
          onSelect={({ currentTarget }) => setCursor(currentTarget.selectionStart ?? 0)}
          onKeyDown={onKeyDown}
          onFocus={() => {
            setFocused(true);
            setListClosed(false);
          }}
          onBlur={() => {
            setFocused(false);
            setHighlighted(-1);
          }}
        />
      </div>
      {!isEmpty && <IconButton icon={X} label="Clear the filter" chord="x" onClick={() => setFilter("")} />}
      <KeyCap chord="/" boxed />
      {suggestions.length > 0 && (
        <Suggestions
          items={suggestions}
          highlighted={highlighted}
          tabAccepts={tabAccepts}
          onAccept={accept}
        />
      )}
      {shownFault && <FilterFault text={draft} fault={shownFault} />}
    </search>
  );
}
