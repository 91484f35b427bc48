import { type Completion, type CompletionSource, startCompletion } from "@codemirror/autocomplete";
import { type Cursor, cursorIn } from "../../lib/schema/cursor";
import type { Schema } from "../../lib/schema/schema";
import { type Suggestion, suggestionsAt } from "../../lib/schema/suggestions";

/** What a suggestion writes, and where in that the cursor goes. */
export function insertionOf(
  { text, brackets = "" }: Suggestion,
  { expects, next }: Cursor,
): [string, number] {
  if (expects === "value") return [text, text === "{}" || text === "[]" ? 1 : text.length];
  const key = JSON.stringify(text);
  if (next === ":") return [key, key.length];
  return [`${key}: ${brackets}${next === '"' ? "," : ""}`, key.length + 2 + brackets.length / 2];
}

function optionOf(suggestion: Suggestion, cursor: Cursor): Completion {
  const { text, detail, about, rank } = suggestion;
  const isKey = cursor.expects === "key";
  const [insert, offset] = insertionOf(suggestion, cursor);
  return {
    label: isKey ? JSON.stringify(text) : text,
    detail,
    info: about,
    boost: rank,
    apply(view) {
      const { from, to } = cursor;
      view.dispatch({
        changes: { from, to, insert },
        selection: { anchor: from + offset },
        scrollIntoView: true,
        userEvent: "input.complete",
      });
      if (isKey || offset < insert.length) startCompletion(view);
    },
  };
}

export const completionFrom =
  (schema: () => Schema | undefined): CompletionSource =>
  ({ state, pos, explicit }) => {
    const root = schema();
    const cursor = root && cursorIn(state.doc.toString(), pos);
    // After a comma or a brace, Enter means a new line.
    if (!root || !cursor || (!explicit && cursor.from === pos)) return null;
    const options = suggestionsAt(root, cursor).map((suggestion) => optionOf(suggestion, cursor));
    return { from: cursor.from, options };
  };
