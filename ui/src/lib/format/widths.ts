// About how many pixels a name takes in a table. To measure it, each row would have to be laid out first.

const WIDE = /[\u1100-\u{10ffff}]/u;

export function monoWidth(text: string): number {
  return [...text].reduce((sum, letter) => sum + (WIDE.test(letter) && letter !== "›" ? 12 : 7), 2);
}

function letterWidth(letter: string): number {
  if (/[ijl.,:'| ]/.test(letter)) return 3.4;
  if (/[frt/()›_-]/.test(letter)) return 5.2;
  if (/[mwMW@]/.test(letter) || WIDE.test(letter)) return 11.5;
  return /[A-Z]/.test(letter) ? 8.6 : 7.3;
}

export const textWidth = (text: string) => [...text].reduce((sum, letter) => sum + letterWidth(letter), 2);
