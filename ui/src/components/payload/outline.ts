// Finds the structure of indented JSON from its indentation alone. Unlike a parser, that is instant
// on megabytes and works on text that was cut.

export interface Range {
  from: number;
  to: number;
}

const MAX_FOLDS = 2000;

/** The inside of the object or array that opens at the end of a line, or null if none does. */
export function insideOf(text: string, line: Range): Range | null {
  const closer = { "{": "}", "[": "]" }[text.charAt(line.to - 1)];
  if (!closer || line.to === text.length) return null;
  let depth = 0;
  while (text[line.from + depth] === " ") depth++;
  const closing = text.indexOf(`\n${" ".repeat(depth)}${closer}`, line.to);
  return { from: line.to, to: closing === -1 ? text.length : closing + 1 + depth };
}

/** The insides of the values directly within the outermost one. Folding them leaves an outline. */
export function outline(text: string): Range[] {
  const ranges: Range[] = [];
  for (let from = text.indexOf("\n") + 1; from > 0 && ranges.length < MAX_FOLDS; ) {
    const to = text.indexOf("\n", from);
    if (to === -1) break;
    const inside = insideOf(text, { from, to });
    if (inside) ranges.push(inside);
    from = text.indexOf("\n", inside?.to ?? to) + 1;
  }
  return ranges;
}
