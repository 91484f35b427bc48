import { foldEffect, unfoldAll } from "@codemirror/language";
import type { EditorView } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { indentInPieces } from "../../lib/json-text";
import { allowFolding, createEditor } from "./editor";
import { FindBar } from "./FindBar";
import { outline } from "./outline";
import "./CodeView.css";

interface CodeViewProps {
  text: string;
  label: string;
  isJson: boolean;
  folded: boolean;
  /** Counts requests to find, so that each one focuses the field. Zero hides it. */
  findRequest: number;
  onFindClose: () => void;
}

function* slices(text: string): Generator<string> {
  // Ending at a line end never parts a CR from its LF.
  for (let from = 0; from < text.length; ) {
    const to = text.indexOf("\n", from + 512 * 1024) + 1 || text.length;
    yield text.slice(from, to);
    from = to;
  }
}

/** Read-only text of any size. It is loaded piece by piece, and only visible lines are in the page. */
export default function CodeView({ text, label, isJson, folded, findRequest, onFindClose }: CodeViewProps) {
  const host = useRef<HTMLDivElement>(null);
  const [loaded, setLoaded] = useState<{ view: EditorView; text: string } | null>(null);

  useLayoutEffect(() => {
    if (!host.current) return;
    const view = createEditor(host.current, label, isJson);
    const pieces = isJson ? indentInPieces(text) : slices(text);
    // Kept because the editor takes seconds to give millions of lines back as one string.
    const shown: string[] = [];
    let timer: number | undefined;
    const loadNext = () => {
      const piece = pieces.next();
      if (piece.done) {
        const whole = shown.join("");
        if (isJson) allowFolding(view, whole);
        return setLoaded({ view, text: whole });
      }
      const insert = piece.value.replace(/\r\n?/g, "\n");
      shown.push(insert);
      view.dispatch({ changes: { from: view.state.doc.length, insert } });
      timer = window.setTimeout(loadNext);
    };
    loadNext();
    return () => {
      clearTimeout(timer);
      setLoaded(null);
      view.destroy();
    };
  }, [text, label, isJson]);

  useEffect(() => {
    if (!loaded || !isJson) return;
    if (folded) loaded.view.dispatch({ effects: outline(loaded.text).map((range) => foldEffect.of(range)) });
    else unfoldAll(loaded.view);
  }, [loaded, folded, isJson]);

  return (
    <div className="code-view" aria-busy={!loaded}>
      {findRequest > 0 && (
        <FindBar view={loaded?.view} text={loaded?.text} request={findRequest} onClose={onFindClose} />
      )}
      <div ref={host} />
    </div>
  );
}
