// A form's value is JSON text throughout, so that a large integer is sent with every digit.

import { indent, members } from "../json-text";

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Blank text counts as an empty object. */
export const isObjectText = (text: string) => /^\s*$/.test(text) || (/^\s*\{/.test(text) && !!parsed(text));

/** Sets a member, or removes it, and keeps all others as they are written. */
export function withMember(object: string | undefined, name: string, value: string | undefined): string {
  const all = members(object);
  if (value === undefined) all.delete(name);
  else all.set(name, value);
  return indent(`{${[...all].map(([key, json]) => `${JSON.stringify(key)}:${json}`).join(",")}}`);
}

/** What is typed into a field, as JSON. Text that is no JSON goes as a string, for validation to point out. */
export function encode(typed: string, isString: boolean): string | undefined {
  if (typed === "") return undefined;
  return isString || parsed(typed) === undefined ? JSON.stringify(typed) : indent(typed);
}
