import { queryOptions } from "@tanstack/react-query";
import { commands, type FilterEdit, type Term } from "../bindings";
import { dataOf } from "./data/ipc";
import { keys } from "./data/keys";
import { formatClock, formatMoment } from "./format/times";

export function termsQuery(text: string) {
  return queryOptions({
    queryKey: keys.manual("terms", text),
    queryFn: () => (text === "" ? [] : dataOf(commands.parseFilter(text))),
  });
}

/** The filter with terms added, which Rust quotes. */
export const editFilter = (filter: string, edit: FilterEdit) => dataOf(commands.editFilter(filter, edit));

/** Whether it is an edge of a time range, as a click on a chart writes them. */
function isTimeEdge({ key, value, negated }: Term): boolean {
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
