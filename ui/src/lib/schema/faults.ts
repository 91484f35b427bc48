import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { commands, type InputFault } from "../../bindings";
import { dataOf } from "../data/ipc";
import { keys } from "../data/keys";
import { jsonOf } from "./exact";
import type { Schema } from "./schema";
import { unrolled } from "./unrolled";
import { parsed } from "./values";

/** What keeps `text` from being a JSON object that `schema` allows. */
export const faultsQuery = (schema: Schema, text: string) =>
  queryOptions({
    queryKey: keys.manual("faults", schema, text),
    queryFn: () => dataOf(commands.validateInput(jsonOf(unrolled(schema, parsed(text) ?? {})), text)),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

/** With its place, less the first `known` steps of that. */
export function describeFault({ path, message }: InputFault, known = 0): string {
  const place = path.slice(known).map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`));
  return place.length > 0 ? `${place.join("").replace(/^\./, "")}: ${message}` : message;
}
