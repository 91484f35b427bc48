import { standardKeymap } from "@codemirror/commands";
import { codeFolding, foldGutter, foldKeymap, foldService } from "@codemirror/language";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  drawSelection,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import { insideOf, type Range } from "./outline";

export const showMatches = StateEffect.define<{ matches: Range[]; current: number }>();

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

const keyMark = Decoration.mark({ class: "muted" });
const LINE_START = /^( *)("(?:[^"\\]|\\.)*":)?/;
const MAX_HANG = 16;

/** Dims keys, and starts the wrapped part of a long line inside its indentation, so that the nesting stays visible. */
const jsonLines = ViewPlugin.fromClass(
  class {
    decorations = Decoration.none;

    update({ view }: ViewUpdate) {
      const marks = view.viewportLineBlocks.flatMap(({ from, to }) => {
        const start = view.state.sliceDoc(from, Math.min(to, from + 400));
        const [, spaces = "", key] = LINE_START.exec(start) ?? [];
        const hang = Math.min(spaces.length, MAX_HANG) + 2;
        const style = `padding-left: calc(${hang}ch + 6px); text-indent: -${hang}ch`;
        const line = Decoration.line({ attributes: { style } }).range(from);
        return key ? [line, keyMark.range(from + spaces.length, from + spaces.length + key.length)] : [line];
      });
      this.decorations = Decoration.set(marks, true);
    }
  },
  { decorations: (plugin) => plugin.decorations },
);

function foldMarker(open: boolean): HTMLElement {
  const marker = document.createElement("span");
  marker.className = "code-fold";
  marker.dataset.open = String(open);
  marker.title = open ? "Fold" : "Unfold";
  return marker;
}

/** Lets the user fold, once the editor holds the whole of `text`. */
export function allowFolding(view: EditorView, text: string) {
  // The gutter asks about every visible line at each scroll, and an answer can mean a search of megabytes.
  const known = new Map<number, Range | null>();
  const service = foldService.of((_, from, to) => {
    if (!known.has(from)) known.set(from, insideOf(text, { from, to }));
    return known.get(from) ?? null;
  });
  view.dispatch({ effects: StateEffect.appendConfig.of(service) });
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
    const foldingChanged = (update: ViewUpdate) => update.transactions.some((change) => change.reconfigured);
    extensions.push(jsonLines, codeFolding(), foldGutter({ markerDOM: foldMarker, foldingChanged }));
  }
  return new EditorView({ parent, extensions });
}
