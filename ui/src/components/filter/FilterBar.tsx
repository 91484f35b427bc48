import { ListFilter, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { commands, type Term } from "../../bindings";
import { useActions } from "../../lib/actions/registry";
import { announceFailure } from "../../lib/announce";
import { dataOf } from "../../lib/data/ipc";
import { editFilter } from "../../lib/filter";
import { IconButton } from "../Button";
import { Input } from "../Input";
import { KeyCap } from "../KeyCap";
import { Chip } from "./Chip";
import { FilterFault, Suggestions } from "./Suggestions";
import { type FilterControl, useFilterText } from "./useFilterText";
import { useSuggestions } from "./useSuggestions";
import "../Menu.css";
import "./FilterBar.css";

interface FilterBarProps extends FilterControl {
  /** "Filter the calls". */
  label: string;
  placeholder?: string;
  /** Which completions are offered, where only some keys can be used. */
  offers?: (text: string) => boolean;
  /** Takes the keyboard back after Enter or Esc. */
  onDone?: () => void;
}

/** A space ends a term with a key. Plain words stay editable until Enter. */
const ENDED_TERM = /^\s*-?[a-z][\w.]*[:<>=]\S.*\s$/i;

export function FilterBar(props: FilterBarProps) {
  const {
    label,
    placeholder = "server:, tool:, status:, duration> or any text",
    offers = () => true,
  } = props;
  const filter = useFilterText(props);
  const { chips, text } = filter;
  const id = useId();
  const field = useRef<HTMLInputElement>(null);
  const [cursor, setCursor] = useState(0);
  const [focused, setFocused] = useState(false);
  const [highlighted, setHighlighted] = useState(-1);
  const [listClosed, setListClosed] = useState(false);
  const { items, fault, ready } = useSuggestions(filter, Math.min(cursor, text.length), focused);
  const suggestions = listClosed ? [] : items.filter(({ text }) => offers(text));
  const shownFault = suggestions.length === 0 && (ready || listClosed) ? fault : null;
  // In an empty field Tab still leaves it.
  const tabAccepts = text !== "" || highlighted !== -1;
  const isEmpty = props.value === "" && text === "";
  const done = props.onDone ?? (() => field.current?.blur());

  useActions("Filter", [
    { label, keys: ["/"], hint: "Filter", run: () => field.current?.focus() },
    { label: "Clear the filter", keys: ["x"], run: () => filter.replace(""), disabled: isEmpty },
  ]);
  useEffect(() => {
    if (focused && chips.length > 0) field.current?.scrollIntoView({ block: "nearest" });
  }, [focused, chips.length]);

  function moveCursor(at: number) {
    setCursor(at);
    setHighlighted(-1);
    setListClosed(false);
  }
  function type(text: string, at = text.length) {
    filter.change({ text });
    moveCursor(at);
    if (at === text.length && ENDED_TERM.test(text)) void filter.makeChips(text);
  }

  async function complete(index: number) {
    // The list on screen can be a keystroke behind, so the part to replace is asked for again.
    const at = field.current?.selectionStart ?? text.length;
    const { span, items: fresh } = await dataOf(commands.completeFilter(text, at));
    const item = index === -1 ? fresh.find(({ text }) => offers(text)) : suggestions[index];
    const now = filter.now().text;
    if (!item || !now.startsWith(text)) return;
    const [before, after] = [now.slice(0, span.start), now.slice(span.end).trimStart()];
    type(`${before}${item.text}${item.finished ? " " : ""}${after}`);
  }
  const accept = (index: number) => void complete(index).catch(announceFailure("complete the filter"));

  function edit(term: Term) {
    filter.edit(term);
    moveCursor(filter.now().text.length);
    field.current?.focus();
  }
  function searchAsText() {
    editFilter(filter.now().chips, { do: "phrase", text })
      .then(filter.replace)
      .then(done, announceFailure("search for it"));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const last = chips.at(-1);
    const count = suggestions.length;
    if (event.key === "ArrowDown") {
      setListClosed(false);
      setHighlighted(count ? (highlighted + 1) % count : -1);
    } else if (event.key === "ArrowUp" && count) {
      setHighlighted((Math.max(highlighted, 0) + count - 1) % count);
    } else if (event.key === "Tab" && !event.shiftKey && count && tabAccepts) {
      accept(highlighted);
    } else if (event.key === "Enter" && event.shiftKey && text.trim()) {
      searchAsText();
    } else if (event.key === "Enter" && suggestions[highlighted]) {
      accept(highlighted);
    } else if (event.key === "Enter") {
      setListClosed(true);
      void filter.finish().then((parsed) => parsed && done());
    } else if (event.key === "Escape") {
      if (count && text) setListClosed(true);
      else done();
    } else if (event.key === "Backspace" && text === "" && last && !event.repeat) {
      edit(last);
    } else {
      return;
    }
    event.preventDefault();
  }

  return (
    <div className="filter-bar" data-invalid={shownFault !== null}>
      <ListFilter />
      <div className="filter-terms">
        {chips.map((term, at) => (
          <Chip key={at} term={term} onEdit={() => edit(term)} onRemove={() => filter.remove(term)} />
        ))}
        <Input
          ref={field}
          mono
          bare
          role="combobox"
          aria-label={label}
          aria-expanded={suggestions.length > 0}
          aria-controls={suggestions.length > 0 ? id : undefined}
          aria-activedescendant={suggestions[highlighted] && `${id}-${highlighted}`}
          aria-invalid={shownFault !== null}
          placeholder={chips.length === 0 ? placeholder : undefined}
          value={text}
          onChange={(text) => type(text, field.current?.selectionStart ?? undefined)}
          onSelect={({ currentTarget }) => setCursor(currentTarget.selectionStart ?? 0)}
          onKeyDown={onKeyDown}
          onFocus={() => {
            setFocused(true);
            setListClosed(false);
          }}
          onBlur={() => {
            setFocused(false);
            setHighlighted(-1);
            filter.change({ hasStep: false });
          }}
        />
      </div>
      {!isEmpty && (
        <IconButton icon={X} label="Clear the filter" chord="x" onClick={() => filter.replace("")} />
      )}
      <KeyCap chord="/" boxed />
      {suggestions.length > 0 && (
        <Suggestions
          id={id}
          items={suggestions}
          highlighted={highlighted}
          tabAccepts={tabAccepts}
          onAccept={accept}
        />
      )}
      {shownFault && <FilterFault text={text} fault={shownFault} onSearch={searchAsText} />}
    </div>
  );
}
