import { EditorView } from "@codemirror/view";
import { ChevronDown, ChevronUp, Search, X } from "lucide-react";
import { type KeyboardEvent, useEffect, useMemo, useRef, useState } from "react";
import { formatCount } from "../../lib/format/quantities";
import { IconButton } from "../Button";
import { Input } from "../Input";
import { showMatches } from "./editor";
import type { Range } from "./outline";

const MAX_MATCHES = 5000;

/** CodeMirror's own search walks the text a character at a time, which takes seconds on megabytes. */
function findAll(text: string, needle: string): Range[] {
  const matches: Range[] = [];
  if (!needle) return matches;
  for (const match of text.matchAll(new RegExp(needle.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"))) {
    if (matches.push({ from: match.index, to: match.index + match[0].length }) === MAX_MATCHES) break;
  }
  return matches;
}

interface FindBarProps {
  /** The editor and what it holds, once that is loaded. */
  view?: EditorView;
  text?: string;
  request: number;
  onClose: () => void;
}

export function FindBar({ view, text = "", request, onClose }: FindBarProps) {
  const field = useRef<HTMLInputElement>(null);
  const [{ needle, current }, setSearch] = useState({ needle: "", current: 0 });
  const matches = useMemo(() => findAll(text, needle), [text, needle]);

  useEffect(() => {
    if (request === 0) return;
    field.current?.focus();
    field.current?.select();
  }, [request]);

  useEffect(() => {
    if (!view) return;
    view.dispatch({ effects: showMatches.of({ matches, current }) });
    const match = matches[current];
    if (match) {
      // Moving the cursor into a fold opens it.
      const effects = EditorView.scrollIntoView(match.from, { yMargin: 80 });
      view.dispatch({ selection: { anchor: match.from }, effects });
    }
    return () => view.dispatch({ effects: showMatches.of({ matches: [], current: 0 }) });
  }, [view, matches, current]);

  const step = (by: number) =>
    setSearch({ needle, current: (current + by + matches.length) % matches.length || 0 });

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
    if (event.key === "Escape") onClose();
  }

  const total = `${formatCount(matches.length)}${matches.length === MAX_MATCHES ? "+" : ""}`;
  const progress = matches.length > 0 ? `${formatCount(current + 1)} of ${total}` : "No match";
  return (
    <div className="find-bar">
      <Search />
      <Input
        ref={field}
        mono
        bare
        aria-label="Find"
        placeholder="Find"
        value={needle}
        onChange={(needle) => setSearch({ needle, current: 0 })}
        onKeyDown={onKeyDown}
      />
      <output className="muted number">{needle && (view ? progress : "Loading…")}</output>
      <IconButton icon={ChevronUp} label="Previous match" chord="shift+enter" onClick={() => step(-1)} />
      <IconButton icon={ChevronDown} label="Next match" chord="enter" onClick={() => step(1)} />
      <IconButton icon={X} label="Close find" chord="esc" onClick={onClose} />
    </div>
  );
}
