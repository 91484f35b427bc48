import type { Completion } from "../../bindings";
import type { CommandError } from "../../lib/data/ipc";
import { Button } from "../Button";
import { KeyCap } from "../KeyCap";
import { Prose } from "../Prose";

interface SuggestionsProps {
  id: string;
  items: Completion[];
  highlighted: number;
  tabAccepts: boolean;
  onAccept: (index: number) => void;
}

const reveal = (option: HTMLElement | null) => void option?.scrollIntoView({ block: "nearest" });

export function Suggestions({ id, items, highlighted, tabAccepts, onAccept }: SuggestionsProps) {
  return (
    // Pressing here must not take the focus from the field.
    <div
      id={id}
      aria-label="Suggestions"
      className="popover filter-suggestions"
      role="listbox"
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map(({ text, detail }, index) => (
        <button
          key={text}
          ref={index === highlighted ? reveal : undefined}
          id={`${id}-${index}`}
          type="button"
          className="menu-item"
          role="option"
          tabIndex={-1}
          aria-selected={index === highlighted}
          onClick={() => onAccept(index)}
        >
          <code className="truncate">{text}</code>
          {index === Math.max(highlighted, 0) && tabAccepts && <KeyCap chord="tab" boxed />}
          <span className="muted small truncate">{detail}</span>
        </button>
      ))}
    </div>
  );
}

interface FilterFaultProps {
  text: string;
  fault: CommandError;
  /** Takes the text for no filter, but for words to find. */
  onSearch: () => void;
}

/** The filter again, with the term at fault marked, and what to write instead. */
export function FilterFault({ text, fault: { span, message }, onSearch }: FilterFaultProps) {
  return (
    <div className="popover filter-fault" role="alert">
      {span && (
        <p className="mono">
          {text.slice(0, span.start)}
          <mark>{text.slice(span.start, span.end)}</mark>
          {text.slice(span.end)}
        </p>
      )}
      <p>
        <Prose text={message} />
      </p>
      <Button chord="shift+enter" onClick={onSearch}>
        Search for it as text
      </Button>
    </div>
  );
}
