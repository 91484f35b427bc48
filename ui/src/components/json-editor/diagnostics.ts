import { jsonLanguage } from "@codemirror/lang-json";
import type { Diagnostic } from "@codemirror/lint";
import type { InputFault } from "../../bindings";
import { stringValue } from "../../lib/json-text";

type Node = ReturnType<typeof jsonLanguage.parser.parse>["topNode"];

function memberOf(text: string, object: Node, key: string): Node | undefined {
  const isNamed = ({ firstChild: name }: Node) => name && stringValue(text.slice(name.from, name.to)) === key;
  return object.getChildren("Property").findLast(isNamed);
}

function itemOf(array: Node, index: number): Node | null {
  // The brackets and commas are nodes too.
  let item = array.firstChild?.nextSibling ?? null;
  for (let at = 0; at < index && item; at++) item = item.nextSibling?.nextSibling ?? null;
  return item;
}

/** The keys that are not allowed, or the value. An object or array is marked by its key, or its first bracket. */
function placesOf(text: string, root: Node, { path, unexpected }: InputFault): Node[] {
  let value = root;
  for (const step of path) {
    value =
      (value.name === "Array" ? itemOf(value, Number(step)) : memberOf(text, value, step)?.lastChild) ??
      value;
  }
  if (unexpected.length > 0) return unexpected.flatMap((key) => memberOf(text, value, key)?.firstChild ?? []);
  if (!value.firstChild) return [value];
  return [(value.parent?.name === "Property" && value.parent.firstChild) || value.firstChild];
}

/** Puts each of the validator's faults at its place in `text`. */
export function diagnosticsOf(text: string, faults: InputFault[]): Diagnostic[] {
  if (faults.length === 0) return [];
  const tree = jsonLanguage.parser.parse(text);
  const nodes = tree.cursor();
  while (!nodes.type.isError && nodes.next());
  const root = tree.topNode.firstChild;
  return faults.flatMap((fault) => {
    const places = nodes.type.isError || !root ? [nodes] : placesOf(text, root, fault);
    return places.map(({ from, to }) => ({ from, to, severity: "error" as const, message: fault.message }));
  });
}
