// The little structure that a narrator's text may have. It stays text: nothing here makes HTML.

export interface Run {
  text: string;
  emphasised: boolean;
}

export interface Roll {
  faces: number[];
  sum: string;
  passed: boolean;
}

export const paragraphsOf = (passages: string[]) =>
  passages.flatMap((passage) => passage.split(/\n\s*\n/)).filter((paragraph) => paragraph.trim());

/** `*this*` and `**this**` and Markdown's headings are emphasised. An asterisk with space on both sides is only an asterisk. */
export function runsOf(text: string): Run[] {
  return text
    .replace(/^#{1,6} +([^*\n]+)$/gm, "*$1*")
    .split(/\*{1,3}([^*\s](?:[^*]*[^*\s])?)\*{1,3}/)
    .map((text, index) => ({ text, emphasised: index % 2 === 1 }))
    .filter((run) => run.text);
}

/** A dice check, as the story narrator writes it. */
export function rollOf(paragraph: string): Roll | null {
  const [, first, second, sum, verdict] =
    /^\[Rolled ([1-6]) and ([1-6]) (.+): (success|failure)\]$/.exec(paragraph) ?? [];
  return sum ? { faces: [Number(first), Number(second)], sum, passed: verdict === "success" } : null;
}

/** "Shove. [Might 7]" has the hint "Might 7". */
export function optionOf(option: string): { text: string; hint?: string } {
  const [, text, hint] = /^(.*\S) \[([^[\]]{1,40})\]$/s.exec(option) ?? [];
  return text ? { text, hint } : { text: option };
}
