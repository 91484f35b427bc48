// URI templates (RFC 6570), for values that are strings.

const EXPRESSION = /\{([+#./;?&]?)([^}]*)\}/g;

/** What an operator puts first, and between values. */
const OPERATORS: Record<string, [first: string, between: string]> = {
  "#": ["#", ","],
  ".": [".", "."],
  "/": ["/", "/"],
  ";": [";", ";"],
  "?": ["?", "&"],
  "&": ["&", "&"],
};

const namesIn = (list: string) => list.split(",").map((name) => name.replace(/\*$|:\d+$/, ""));
const isNamed = (operator: string) => [";", "?", "&"].includes(operator);

export function templateVariables(template: string) {
  return [...template.matchAll(EXPRESSION)].flatMap(([, operator = "", list = ""]) =>
    namesIn(list).map((name) => ({ name, required: !isNamed(operator) })),
  );
}

export function expandTemplate(template: string, values: Record<string, unknown>): string {
  return template.replace(EXPRESSION, (_, operator: string, list: string) => {
    const [first, between] = OPERATORS[operator] ?? ["", ","];
    const encode = operator === "+" || operator === "#" ? encodeURI : encodeURIComponent;
    const parts = namesIn(list)
      .filter((name) => Object.hasOwn(values, name))
      .map((name) => (isNamed(operator) ? `${name}=` : "") + encode(String(values[name])));
    return parts.length > 0 ? first + parts.join(between) : "";
  });
}
