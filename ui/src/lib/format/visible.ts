/** Spells out the characters that could make a command look like another. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (hidden) =>
    hidden === "\t" ? hidden : `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
