// Reads JSON as text. Parsing it would round large integers, and fail on a frame that was stored cut.

const PIECE = 128 * 1024;
/** Deeper levels stay on one line, or the indentation of a hostile payload would outgrow memory. */
const MAX_DEPTH = 32;
const LINE_STARTS = Array.from({ length: MAX_DEPTH + 1 }, (_, depth) => `\n${"  ".repeat(depth)}`);

/** The index after the string that opens at `start`, or the end of the text if it never closes. */
function stringEnd(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text[before] === "\\") before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return text.length;
}

/** Indents JSON in pieces, so that the caller can give the window a turn between them. */
export function* indentInPieces(text: string): Generator<string> {
  const token = /[{[]\s*[}\]]|[{}[\],:"]|[^{}[\],:"\s]+/g;
  let depth = 0;
  let piece = "";
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const [word] = match;
    if (word === '"') {
      token.lastIndex = stringEnd(text, match.index);
      piece += text.slice(match.index, token.lastIndex);
    } else if (word === "{" || word === "[") {
      piece += word + (LINE_STARTS[++depth] ?? "");
    } else if (word === "}" || word === "]") {
      piece += (depth > MAX_DEPTH ? "" : (LINE_STARTS[depth - 1] ?? "")) + word;
      depth = Math.max(depth - 1, 0);
    } else if (word === ",") {
      piece += `,${LINE_STARTS[depth] ?? " "}`;
    } else {
      piece += word === ":" ? ": " : word.replace(/\s+/, "");
    }
    if (piece.length >= PIECE) {
      yield piece;
      piece = "";
    }
  }
  yield piece;
}

export function indent(text: string): string {
  return [...indentInPieces(text)].join("");
}

/** The text of each item, or of each key and value in turn, directly inside an array or object. */
function* parts(text: string): Generator<string> {
  let depth = 0;
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      at = stringEnd(text, at) - 1;
    } else if (char === "{" || char === "[") {
      if (++depth === 1) start = at + 1;
    } else if (char === "}" || char === "]") {
      if (--depth > 0) continue;
      const last = text.slice(start, at).trim();
      if (last) yield last;
      return;
    } else if (depth === 1 && (char === "," || char === ":")) {
      yield text.slice(start, at).trim();
      start = at + 1;
    }
  }
  const cut = text.slice(start).trim();
  if (cut) yield cut;
}

/** The text of each item of an array; none if the text is not an array. */
export function items(text: string | undefined): string[] {
  return text && /^\s*\[/.test(text) ? [...parts(text)] : [];
}

/** The text of each value of an object, by key; none if the text is not an object. */
export function members(text: string | undefined): Map<string, string> {
  const found = new Map<string, string>();
  if (!text || !/^\s*\{/.test(text)) return found;
  let key: string | undefined;
  for (const part of parts(text)) {
    if (key === undefined) {
      key = stringValue(part) ?? part;
    } else {
      found.set(key, part);
      key = undefined;
    }
  }
  return found;
}

/** The value of a string literal, or as much as is there of a cut one. */
export function stringValue(text: string | undefined): string | undefined {
  if (!text?.startsWith('"')) return undefined;
  const beforeLastEscape = text.slice(0, text.lastIndexOf("\\"));
  for (const literal of [text, `${text}"`, `${beforeLastEscape}"`]) {
    try {
      return JSON.parse(literal);
    } catch {
      // Cut, perhaps inside an escape: the next candidate closes it earlier.
    }
  }
  return undefined;
}

/** Whether text is an object or array. Long text is judged by its start, as it may be cut. */
export function looksLikeJson(text: string): boolean {
  if (text.length > 1_000_000) return /^\s*(\[\s*)?\{\s*"/.test(text);
  if (!/^\s*[{[]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
