import type { Term } from "../bindings";
import { formatClock, formatMoment } from "./format/times";

/** `key:"value"`. In quotes a name matches itself and no other. */
export function filterTerm(key: string, value: string): string {
  return `${key}:"${value.replace(/[\\"]/g, "\\$&")}"`;
}

export function joinTerms(terms: Term[], ...more: string[]): string {
  return [...terms.map((term) => term.text), ...more].filter(Boolean).join(" ");
}

/** Whether it is an edge of a time range, as a click on a chart writes them. */
export function isTimeEdge({ key, value, negated }: Term): boolean {
  return (key === "since" || key === "until") && !negated && /^\d{4}-.*T.*(Z|[+-]\d\d:\d\d)$/.test(value);
}

/** A chip's two parts: the key with its operator, and the value. */
export function chipText(term: Term): [string, string] {
  const head = `${term.negated ? "-" : ""}${term.key ?? ""}${term.operator}`;
  if (isTimeEdge(term)) {
    return [head, formatMoment(term.value, formatClock(term.value).endsWith(":00") ? "minutes" : "seconds")];
  }
  return [head, term.quoted ? `"${term.value}"` : term.value];
}

/** The same filter, with its free text searched inside words too. Null if it has no free text. */
export function searchingBodies(terms: Term[]): string | null {
  const isText = (term: Term) => !term.key && !term.negated;
  if (!terms.some(isText)) return null;
  return terms.map((term) => (isText(term) ? filterTerm("body", term.value) : term.text)).join(" ");
}
