// A schema's integers keep every digit: one that a number would round is held as its text.

const DIGITS = "\u0000digits";
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const HELD = /\{\s*"\\u0000digits":\s*"(-?\d+)"\s*\}/g;

const wouldRound = (token: string) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));

/** Nothing, if `text` is not JSON. Only `jsonOf` gives the result back as it was. */
export function parsedExactly(text: string): unknown {
  const hold = (token: string) => (wouldRound(token) ? JSON.stringify({ [DIGITS]: token }) : token);
  try {
    return JSON.parse(text.replace(STRING_OR_NUMBER, hold));
  } catch {
    return undefined;
  }
}

export const jsonOf = (value: unknown, indent?: number) =>
  JSON.stringify(value, null, indent).replace(HELD, "$1");
