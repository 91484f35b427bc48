import { items, looksLikeJson, members, stringValue } from "../../lib/json-text";

/** A log is plain text that is never offered as Markdown. */
export type TextFormat = "plain" | "log" | "markdown" | "json";

export interface ListEntry {
  name: string;
  description?: string;
}

/** One part of a result, in the form that a person reads. */
export type Block = { label: string } & (
  | { kind: "text"; text: string; format: TextFormat }
  | { kind: "data"; mimeType: string; base64: string }
  | { kind: "link"; uri: string; name?: string; description?: string }
  | { kind: "list"; entries: ListEntry[] }
);

/** Results past this many blocks are only shown as JSON. */
const MAX_BLOCKS = 2000;

const LISTS = { tools: "Tools", prompts: "Prompts", resources: "Resources", resourceTemplates: "Templates" };

const MARKDOWN_SIGNS = [
  /^#{1,6} \S/m,
  /^```/m,
  /^\|? ?:?-{3,}:? ?\|/m,
  /(^|\s)\*\*[^*\n]{1,80}\*\*/,
  /\[[^\]\n]{1,80}\]\((https?:|\.?\/|#)/,
  /^([-*]|\d+\.) \S/m,
  /(^|\s)`[^`\n]{1,80}`/,
];

/** One sign is not enough: a shell script has `# ` lines too, and YAML has `- `. */
function looksLikeMarkdown(text: string): boolean {
  const start = text.slice(0, 8000);
  const [heading, fence, table, bold, link, list, code] = MARKDOWN_SIGNS.map((sign) => sign.test(start));
  const signs = [heading, bold, link, list || code].filter(Boolean).length;
  return Boolean(fence || table) || (signs >= 2 && (Boolean(bold || link) || /^#+ .*\n\n/.test(start)));
}

export function formatOf(text: string, mimeType?: string): TextFormat {
  if (mimeType?.startsWith("text/markdown")) return "markdown";
  if (looksLikeJson(text)) return "json";
  return looksLikeMarkdown(text) ? "markdown" : "plain";
}

const jsonBlock = (label: string, text: string): Block => ({ kind: "text", label, text, format: "json" });

/** A content block, or the contents of a resource, which has the same fields and no type. */
function readContent(json: string, embedded = false): Block {
  const fields = members(json);
  const field = (name: string) => stringValue(fields.get(name));
  const [type, uri, mimeType] = [field("type"), field("uri"), field("mimeType")];
  const resource = fields.get("resource");
  if (resource && !embedded) return readContent(resource, true);
  if (type === "resource_link" && uri) {
    return { kind: "link", label: "Link", uri, name: field("name"), description: field("description") };
  }

  const text = field("text");
  if (text !== undefined) {
    const format = formatOf(text, mimeType);
    return { kind: "text", label: uri ?? (format === "json" ? "JSON in text" : "Text"), text, format };
  }
  const base64 = field("data") ?? field("blob");
  if (base64 !== undefined) {
    const label = uri ?? mimeType ?? type ?? "Data";
    return { kind: "data", label, mimeType: mimeType ?? "application/octet-stream", base64 };
  }
  return jsonBlock(type ?? "Content", json);
}

function readContents(json: string | undefined): Block[] {
  if (json?.startsWith("{")) return [readContent(json)];
  const contents = items(json);
  if (json && contents.length > MAX_BLOCKS) return [jsonBlock("Content", json)];
  return contents.map((content) => readContent(content));
}

function readMessage(json: string): Block[] {
  const fields = members(json);
  const role = stringValue(fields.get("role")) ?? "message";
  return readContents(fields.get("content")).map((block) => ({
    ...block,
    label: `${role} · ${block.label}`,
  }));
}

function readEntry(json: string): ListEntry {
  const fields = members(json);
  const field = (name: string) => stringValue(fields.get(name));
  return {
    name: field("uri") ?? field("uriTemplate") ?? field("name") ?? "",
    description: field("description"),
  };
}

/** Takes a result apart. One with no part that a person reads comes back whole, as JSON. */
export function readResult(json: string): Block[] {
  const fields = members(json);
  const blocks = [
    ...readContents(fields.get("content")),
    ...readContents(fields.get("contents")),
    ...items(fields.get("messages")).flatMap(readMessage),
  ];
  for (const [key, label] of Object.entries(LISTS)) {
    const entries = items(fields.get(key));
    if (entries.length > 0 && entries.length <= MAX_BLOCKS) {
      blocks.push({ kind: "list", label, entries: entries.map(readEntry) });
    }
  }
  const structured = fields.get("structuredContent");
  if (structured) blocks.push(jsonBlock("Structured content", structured));
  return blocks.length > 0 ? blocks : [jsonBlock("JSON", json)];
}
