// One way to break server.mjs for each rule, by the rule's id. A suffix after `/` names a further way.
//
// `start` changes the server as it starts. `break` runs on each request with the method `on` (in one era, if
// `modern` is set): it changes the reply in place, returns another, or returns null for none.
// `also` lists rules that the fault trips too. `probeOnly` marks faults that ordinary traffic does not show.
// `side` is who is blamed, if not the server.

const error = (code) => (turn) => ({ jsonrpc: "2.0", id: turn.request.id, error: { code, message: "No" } });
const succeed = (result) => (turn) => ({
  jsonrpc: "2.0",
  id: turn.request.id,
  result: { ...(turn.request.params?._meta ? { resultType: "complete" } : {}), ...result },
});
const on = (method, change, more) => ({ on: method, break: change, ...more });
const legacy = (method, change, more) => on(method, change, { modern: false, ...more });
const modern = (method, change, more) => on(method, change, { modern: true, ...more });
const set = (fields) => (turn) => void Object.assign(turn.result ?? {}, fields);
const say = (method, params) => (turn) => void turn.notify(method, params);
/** Changes only replies that would have been this error. */
const instead = (code, change) => (turn) => (turn.reply.error?.code === code ? change(turn) : undefined);
const tool = (fields) => ({ start: ({ tools }) => Object.assign(tools[1], fields) });
const schema = (fields) => tool({ inputSchema: { type: "object", ...fields } });
const property = (definition) => schema({ properties: { text: { type: "string" }, extra: definition } });
const adding = (change, more) =>
  on("tools/call", (turn) => (turn.result?.structuredContent ? change(turn) : undefined), more);
const badArguments = (change) =>
  on("tools/call", (turn) => (turn.result?.isError ? change(turn) : undefined));
const probeOnly = true;
const text = (text) => [{ type: "text", text }];

function laughs(levels) {
  const level = (n) => [`l${n}`, { allOf: Array(10).fill({ $ref: `#/$defs/l${n + 1}` }) }];
  const $defs = Object.fromEntries(Array.from({ length: levels }, (_, n) => level(n)));
  return { $defs: { ...$defs, [`l${levels}`]: {} }, properties: { text: { $ref: "#/$defs/l0" } } };
}
const nested = (depth) => (depth === 0 ? {} : { type: "array", items: nested(depth - 1) });
const forever = (chunk) => {
  const pump = () => process.stdout.write(chunk, pump);
  pump();
};
let page = 0;

export const FAULTS = {
  "stdout-noise": { start: ({ write }) => write("Server listening") },
  "message-invalid": on("prompts/list", ({ reply }) => ({ ...reply, jsonrpc: undefined })),
  "message-invalid/null params": on("prompts/list", say("notifications/tick", null)),
  "encoding-invalid": on("prompts/list", ({ reply }) => {
    process.stdout.write(`${JSON.stringify(reply).replace("review", "r\u00e9view")}\n`, "latin1");
    return null;
  }),
  "byte-order-mark": { start: () => process.stdout.write("\ufeff") },
  "surrogate-unpaired": on("prompts/get", set({ description: "cut short \ud83d" })),
  "member-format": on("resources/read", set({ contents: [{ uri: "readme", text: "Hello" }] })),
  "member-unknown": on("prompts/list", ({ reply }) => ({ ...reply, elapsed: 3 })),
  "method-misused": on("prompts/list", say("tools/list")),
  "member-type": on("prompts/list", set({ nextCursor: null })),
  "member-type/capability": { start: ({ capabilities }) => Object.assign(capabilities, { tools: true }) },
  "member-type/hint": tool({ annotations: { readOnlyHint: "yes" } }),
  "member-type/prompt": on("prompts/get", set({ description: null })),
  "member-type/resource": on("resources/list", ({ result }) => {
    result.resources[0].mimeType = null;
  }),
  "member-type/completion": on("completion/complete", set({ completion: { values: [], total: null } })),
  "member-type/log": legacy(
    "prompts/list",
    say("notifications/message", { level: "error", data: "Listing", logger: null }),
  ),
  "message-too-large": legacy("prompts/list", (turn) => set({ padding: "ab ".repeat(3_600_000) })(turn)),
  "batch-unsupported": on("prompts/list", ({ reply }) => [reply]),
  "reply-unmatched": on("prompts/list", ({ reply, write }) => void write(reply)),
  "notification-answered": on("notifications/initialized", error(-32601)),
  "error-malformed": on("resources/read", ({ reply }) => void delete reply.error?.message),
  "error-code-reserved": modern("resources/read", instead(-32602, error(-32002))),

  "no-answer": legacy("prompts/list", () => null, { probeOnly, timeout: 5 }),
  "start-failed": { start: () => process.exit(127), side: "client", probeOnly },
  "server-exited": on("malformed", () => process.exit(3), { probeOnly }),
  flood: legacy("prompts/list", () => forever('{"jsonrpc":"2.0","method":"tick"}\n'.repeat(100)) ?? null, {
    probeOnly,
  }),
  "flood/one endless line": legacy("prompts/list", () => forever("x ".repeat(1 << 19)) ?? null, {
    probeOnly,
  }),

  "handshake-failed": { on: ["initialize", "server/discover"], break: error(-32603), probeOnly },
  "handshake-invalid": on("initialize", set({ serverInfo: undefined })),
  "version-unknown": on("initialize", set({ protocolVersion: "1.0" })),
  "discovery-invalid": modern("server/discover", set({ supportedVersions: [] })),
  "version-unchecked": on("tools/list", instead(-32022, error(-32603)), { probeOnly }),
  "meta-unchecked": modern(
    "tools/list",
    (turn) => (turn.reply.error?.message === "No capabilities" ? error(-32603)(turn) : undefined),
    { probeOnly },
  ),
  "method-removed": modern(
    "prompts/list",
    ({ write }) => void write({ jsonrpc: "2.0", id: 9, method: "ping" }),
  ),
  "method-unknown-code": on("scry/unknown", error(-32603), { probeOnly }),
  "parse-error-code": on("malformed", () => null, { probeOnly }),
  "result-type-missing": modern("prompts/list", set({ resultType: undefined })),
  "result-type-unknown": modern("prompts/list", set({ resultType: "done" })),
  "cache-hints-missing": modern("prompts/list", set({ ttlMs: -1 })),
  "input-required-invalid": modern("prompts/get", set({ resultType: "input_required" })),

  "capability-unanswered": on("prompts/list", error(-32601)),
  "capability-unanswered/prompts": on("prompts/get", error(-32601), {
    also: ["prompt-arguments-unchecked"],
    probeOnly,
  }),
  "capability-undeclared": {
    start: ({ capabilities }) => delete capabilities.prompts,
    also: ["feature-absent", "capability-ignored"],
  },
  "capability-ignored": legacy(
    "prompts/list",
    ({ write }) => void write({ jsonrpc: "2.0", id: 9, method: "roots/list" }),
  ),
  "notification-undeclared": legacy("prompts/list", say("notifications/prompts/list_changed")),
  "feature-absent": { start: ({ capabilities }) => delete capabilities.logging, probeOnly },
  "ping-failed": on("ping", set({ pong: true })),
  "log-level-refused": on("logging/setLevel", error(-32603)),
  "log-invalid": legacy("prompts/list", say("notifications/message", { level: "verbose", data: "Listing" })),
  "log-unrequested": modern("prompts/list", say("notifications/message", { level: "info", data: "Listing" })),

  "list-invalid": on("resources/list", set({ resources: [{ uri: "note://readme" }] })),
  "pagination-loop": on("prompts/list", set({ nextCursor: "again" })),
  "pagination-endless": legacy("prompts/list", (turn) => set({ nextCursor: `page ${page++}` })(turn)),
  "cursor-unchecked": legacy("tools/list", instead(-32602, succeed({ tools: [] })), { probeOnly }),

  "tool-name": tool({ name: "say it back" }),
  "tool-name-duplicate": { ...tool({ name: "add" }), also: ["call-unfinished"] },
  "tool-undescribed": tool({ description: undefined }),
  "schema-root": tool({ inputSchema: { properties: {} } }),
  "schema-invalid": property({ type: "text" }),
  "schema-invalid/dangling reference": property({ $ref: "#/$defs/gone" }),
  "schema-unportable": schema({ anyOf: [{ required: ["text"] }] }),
  "schema-unportable/array without items": property({ type: "array" }),
  "schema-unportable/boolean property": property(true),
  "schema-external-ref": property({ $ref: "other.json" }),
  "schema-recursive": property({ $ref: "#" }),
  "schema-recursive/without end": schema({ $ref: "#/$defs/a", $defs: { a: { not: { $ref: "#/$defs/a" } } } }),
  "schema-too-complex": schema(laughs(12)),
  "schema-too-complex/deep": property(nested(1000)),
  "header-annotation": { ...property({ type: "number", "x-mcp-header": "Extra" }), modern: true },

  "arguments-unchecked": badArguments(succeed({ content: text("0"), structuredContent: { sum: 0 } })),
  "tool-unknown-code": on("tools/call", instead(-32602, succeed({ content: [], isError: true })), {
    probeOnly,
  }),
  "tool-result-invalid": adding(set({ content: [{ type: "text", text: 3 }] })),
  "call-failed": adding(error(-32603), { probeOnly }),
  "call-unfinished": adding(set({ isError: true }), { probeOnly }),
  "failure-unflagged": adding(set({ content: text("Error: the database is down") })),
  "failure-as-protocol-error": badArguments(error(-32602)),
  "structured-content-invalid": adding(set({ structuredContent: { sum: "three" } })),
  "structured-content-invalid/missing": adding(set({ structuredContent: undefined })),
  "structured-content-alone": adding(set({ content: [] })),

  "resource-invalid": on("resources/read", set({ contents: [{ text: "Hello" }] })),
  "resource-invalid/blob": on("resources/read", set({ contents: [{ uri: "note://readme", blob: "a b!" }] })),
  "resource-unreadable": on("resources/read", error(-32602), { probeOnly }),
  "resource-missing-code": legacy("resources/read", instead(-32602, succeed({ contents: [] })), {
    probeOnly,
  }),
  "subscribe-refused": on("resources/subscribe", error(-32603), { probeOnly }),
  "subscription-unacknowledged": modern("subscriptions/listen", ({ reply }) => ({
    ...reply,
    method: "notifications/tools/list_changed",
  })),
  "notification-unrequested": modern("prompts/list", say("notifications/prompts/list_changed")),
  "prompt-invalid": on("prompts/get", set({ messages: [{ role: "system", content: text("Hello")[0] }] })),
  "prompt-failed": on("prompts/get", (turn) => turn.result && error(-32603)(turn), { probeOnly }),
  "completion-failed": on("completion/complete", error(-32603), { probeOnly }),
  "prompt-arguments-unchecked": on("prompts/get", succeed({ messages: [] }), { probeOnly }),
  "completion-invalid": on("completion/complete", set({ completion: { values: Array(101).fill("a") } })),

  "sampling-invalid": legacy(
    "prompts/list",
    ({ write }) => {
      const content = { type: "tool_result", toolUseId: "1", content: [] };
      const params = { messages: [{ role: "user", content }], maxTokens: 1 };
      write({ jsonrpc: "2.0", id: 9, method: "sampling/createMessage", params });
    },
    { also: ["capability-ignored"] },
  ),

  "cancellation-invalid": modern("prompts/list", ({ request, notify }) => {
    notify("notifications/cancelled", { requestId: request.id });
  }),
  "progress-token": adding(({ request, reply, write }) => {
    write(reply);
    const params = { progressToken: request.params._meta.progressToken, progress: 3 };
    return { jsonrpc: "2.0", method: "notifications/progress", params };
  }),
  "progress-not-increasing": adding(({ request, notify }) => {
    notify("notifications/progress", { progressToken: request.params._meta.progressToken, progress: 2 });
  }),
};
