import { ensureSyntaxTree, foldable, foldEffect, unfoldAll } from "@codemirror/language";
import type { EditorView } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import { createEditor } from "./editor";
import { FindBar } from "./FindBar";
import { indentInPieces } from "./json-text";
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

/** Folds each value directly inside the outermost one, which leaves an outline. */
function foldToOutline(view: EditorView) {
  ensureSyntaxTree(view.state, view.state.doc.length, 200);
  // An empty transaction publishes the tree that was just parsed.
  view.dispatch({});
  const { doc } = view.state;
  const effects = [];
  for (let number = 2; number <= doc.lines && effects.length < 5000; number++) {
    const line = doc.line(number);
    const range = /[{[]$/.test(line.text.slice(-1)) ? foldable(view.state, line.from, line.to) : null;
    if (!range) continue;
    effects.push(foldEffect.of(range));
    number = doc.lineAt(range.to).number;
  }
  view.dispatch({ effects });
}

/** Read-only text of any size. It is loaded piece by piece, and only visible lines are in the page. */
export default function CodeView({ text, label, isJson, folded, findRequest, onFindClose }: CodeViewProps) {
  const host = useRef<HTMLDivElement>(null);
  const [loaded, setLoaded] = useState<EditorView | null>(null);

  useLayoutEffect(() => {
    if (!host.current) return;
    const view = createEditor(host.current, label, isJson);
    const pieces = isJson ? indentInPieces(text) : slices(text);
    let timer: number | undefined;
    const loadNext = () => {
      const piece = pieces.next();
      if (piece.done) return setLoaded(view);
      view.dispatch({ changes: { from: view.state.doc.length, insert: piece.value } });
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
    if (loaded) (folded ? foldToOutline : unfoldAll)(loaded);
  }, [loaded, folded]);

  return (
    <div className="code-view" aria-busy={!loaded}>
      {findRequest > 0 && <FindBar view={loaded} request={findRequest} onClose={onFindClose} />}
      <div ref={host} />
    </div>
  );
}
