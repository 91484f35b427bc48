// Where a cursor is in JSON that is still being typed. A parser's recovery would guess at half-written members.

import { stringValue } from "../json-text";

const TOKEN = /"[^"\\\n]*(?:\\.[^"\\\n]*)*("?)|[{}[\],:]|[^\s{}[\],:"]+/g;
const isMark = (token: string) => /^[{}[\],:]$/.test(token);

export interface Cursor {
  expects: "key" | "value";
  /** Keys and indexes: to the object for a key, and to the value itself for a value. */
  path: (string | number)[];
  /** The word or string that a suggestion replaces. */
  from: number;
  to: number;
  /** The other keys of the innermost object. */
  siblings: string[];
  /** The first character of what follows, or nothing. */
  next: string;
}

interface Level {
  /** An array's index, or an object's key once its colon has come. */
  step: string | number | null;
  keys: string[];
}

/** Null where nothing can be written, as straight after a value. */
export function cursorIn(text: string, at: number): Cursor | null {
  const levels: Level[] = [];
  let previous = "";
  let found: Cursor | null | undefined;

  function place(from: number, to: number): Cursor | null {
    const level = levels.at(-1);
    const expects = level?.step === null ? "key" : "value";
    const fits = typeof level?.step === "string" ? [":"] : level ? ["{", "[", ","] : [""];
    if (!fits.includes(previous)) return null;
    const path = levels.flatMap(({ step }) => step ?? []);
    return {
      expects,
      path,
      from,
      to,
      siblings: level?.keys ?? [],
      next: /\S/.exec(text.slice(to))?.[0] ?? "",
    };
  }

  for (const { 0: token, 1: closingQuote, index: start } of text.matchAll(TOKEN)) {
    const end = start + token.length;
    if (found === undefined && !isMark(token) && start < at && at <= end) {
      if (closingQuote && at === end) return null;
      // A string without its closing quote would take the rest of the line with it.
      found = place(start, closingQuote === "" ? at : end);
      previous = "typed";
      continue;
    }
    if (found === undefined && start >= at) found = place(at, at);
    const level = levels.at(-1);
    if (token === "{" || token === "[") levels.push({ step: token === "[" ? 0 : null, keys: [] });
    else if (token === "}" || token === "]") levels.pop();
    else if (token === "," && level) level.step = typeof level.step === "number" ? level.step + 1 : null;
    else if (token === ":" && level && typeof level.step !== "number") {
      level.step = stringValue(previous) ?? "";
      level.keys.push(level.step);
    }
    previous = token;
  }
  return found === undefined ? place(at, at) : found;
}
