import { standardKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import {
  codeFolding,
  foldGutter,
  foldKeymap,
  HighlightStyle,
  syntaxHighlighting,
} from "@codemirror/language";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";

export interface Match {
  from: number;
  to: number;
}

export const showMatches = StateEffect.define<{ matches: Match[]; current: number }>();

const otherMatch = Decoration.mark({ class: "code-match" });
const currentMatch = Decoration.mark({ class: "code-match code-match-current" });

const matchMarks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marks, transaction) {
    const shown = transaction.effects.find((effect) => effect.is(showMatches));
    if (!shown?.is(showMatches)) return marks;
    const { matches, current } = shown.value;
    return Decoration.set(
      matches.map(({ from, to }, index) => (index === current ? currentMatch : otherMatch).range(from, to)),
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Colour means status or series, so keys and values differ only in strength. */
const jsonStyle = HighlightStyle.define([{ tag: [tags.propertyName, tags.null], color: "var(--text-3)" }]);

function foldMarker(open: boolean): HTMLElement {
  const marker = document.createElement("span");
  marker.className = "code-fold";
  marker.dataset.open = String(open);
  marker.title = open ? "Fold" : "Unfold";
  return marker;
}

export function createEditor(parent: HTMLElement, label: string, isJson: boolean): EditorView {
  const extensions: Extension[] = [
    EditorState.readOnly.of(true),
    EditorView.editable.of(false),
    EditorView.contentAttributes.of({ tabindex: "0", "aria-label": label }),
    EditorView.lineWrapping,
    lineNumbers(),
    highlightSpecialChars(),
    drawSelection({ cursorBlinkRate: 0 }),
    keymap.of([...standardKeymap, ...foldKeymap]),
    matchMarks,
  ];
  if (isJson) {
    extensions.push(
      json(),
      syntaxHighlighting(jsonStyle),
      codeFolding(),
      foldGutter({ markerDOM: foldMarker }),
    );
  }
  return new EditorView({ parent, extensions });
}
