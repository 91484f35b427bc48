import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
} from "@codemirror/autocomplete";
import { history, historyKeymap, standardKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import {
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
  tooltips,
} from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef } from "react";
import type { InputFault } from "../../bindings";
import type { Schema } from "../../lib/schema/schema";
import { completionFrom } from "./completion";
import { diagnosticsOf } from "./diagnostics";

export interface EditorProps {
  label: string;
  /** JSON text. It is never parsed and written back, so every digit stays. */
  value: string;
  onChange: (text: string) => void;
  schema?: Schema;
  autoFocus?: boolean;
}

interface MarkedProps extends EditorProps {
  /** Those of `value` itself, once they are known. */
  faults: InputFault[] | undefined;
  describedBy: string;
}

/** So that single keys work again. */
function leave(view: EditorView) {
  view.contentDOM.blur();
  return true;
}

// Ctrl+Enter and the like are left to the app, and Tab moves on unless it takes a suggestion.
const KEYS = [
  { key: "Tab", run: acceptCompletion },
  { key: "Escape", run: leave },
  ...closeBracketsKeymap,
  ...standardKeymap,
  ...historyKeymap,
];

export default function Editor(props: MarkedProps) {
  const { label, value, faults, describedBy } = props;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  useLayoutEffect(() => {
    latest.current = props;
  });

  useLayoutEffect(() => {
    if (!host.current) return;
    const editor = new EditorView({
      parent: host.current,
      doc: latest.current.value,
      extensions: [
        json(),
        history(),
        lineNumbers(),
        highlightSpecialChars(),
        indentOnInput(),
        bracketMatching(),
        closeBrackets(),
        placeholder("{}"),
        autocompletion({ override: [completionFrom(() => latest.current.schema)], icons: false }),
        tooltips({ parent: document.body }),
        keymap.of(KEYS),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({
          "aria-label": label,
          "aria-describedby": describedBy,
          tabindex: "0",
        }),
        EditorView.updateListener.of(({ state, transactions }) => {
          const isTyped = transactions.some((it) => it.docChanged && !it.annotation(Transaction.remote));
          if (isTyped) latest.current.onChange(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    if (latest.current.autoFocus) editor.focus();
    return () => editor.destroy();
  }, [label, describedBy]);

  useLayoutEffect(() => {
    const state = view.current?.state;
    if (!state || state.doc.eq(state.toText(value))) return;
    view.current?.dispatch({
      changes: { from: 0, to: state.doc.length, insert: value },
      annotations: Transaction.remote.of(true),
    });
  }, [value]);

  useEffect(() => {
    const state = view.current?.state;
    if (state && faults)
      view.current?.dispatch(setDiagnostics(state, diagnosticsOf(state.doc.toString(), faults)));
  }, [faults]);

  return <div ref={host} />;
}
