// Anthropic's streamed messages: https://platform.claude.com/docs/build-with-claude/streaming

const KINDS = {
  400: "invalid_request_error",
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const event = (type, members) => `event: ${type}\ndata: ${JSON.stringify({ type, ...members })}\n\n`;
const sign = (thinking) => Buffer.from(`signed ${thinking}`).toString("base64");
const blocksOf = ({ content = [] } = {}) =>
  Array.isArray(content) ? content : [{ type: "text", text: content }];

function fault({ messages, tools = [], max_tokens, stream }, headers) {
  if (!stream) return "only streaming is scripted";
  if (!headers["anthropic-version"]) return "anthropic-version: header is required";
  if (!max_tokens) return "max_tokens: Field required";
  if (new Set(tools.map(({ name }) => name)).size < tools.length) return "tools: names must be unique";
  if (
    tools.some(({ name, input_schema }) => !/^[\w-]{1,64}$/.test(name) || input_schema?.type !== "object")
  ) {
    return "tools: a name or an input_schema is not valid";
  }
  for (const [index, message] of messages.entries()) {
    const answered = blocksOf(messages[index + 1]).map((block) => block.tool_use_id);
    if (blocksOf(message).length === 0) return "messages: content must not be empty";
    for (const { type, text, id, input, thinking, signature } of blocksOf(message)) {
      if (type === "text" && !text.trim()) return "messages: text blocks must not be blank";
      if (type === "thinking" && signature !== sign(thinking)) return "messages: invalid signature";
      if (type === "tool_use" && input?.constructor !== Object) return "tool_use.input: must be an object";
      if (type === "tool_use" && !answered.includes(id)) return "tool_use ids have no tool_result after them";
    }
  }
}

function events({ id, thinking, text, calls, usage, cut }, { model }) {
  let index = -1;
  const block = (content_block, deltas) => [
    event("content_block_start", { index: ++index, content_block }),
    ...deltas.map((delta) => event("content_block_delta", { index, delta })),
    event("content_block_stop", { index }),
  ];
  const thought = (pieces) =>
    block({ type: "thinking", thinking: "", signature: "" }, [
      ...pieces.map((thinking) => ({ type: "thinking_delta", thinking })),
      { type: "signature_delta", signature: sign(pieces.join("")) },
    ]);
  const said = (pieces) =>
    block(
      { type: "text", text: "" },
      pieces.map((text) => ({ type: "text_delta", text })),
    );
  const call = ({ id, name, pieces }) =>
    block(
      { type: "tool_use", id, name, input: {} },
      pieces.map((partial_json) => ({ type: "input_json_delta", partial_json })),
    );
  // The output is counted twice: a little at the start, and in full at the end.
  const first = usage && {
    input_tokens: usage.input,
    cache_read_input_tokens: usage.cacheRead,
    output_tokens: 1,
  };
  const last = usage && { output_tokens: usage.output };
  const stop_reason = cut ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
  const message = {
    id,
    type: "message",
    role: "assistant",
    model,
    content: [],
    stop_reason: null,
    usage: first,
  };
  return {
    opening: [
      event("message_start", { message }),
      event("ping"),
      ...thinking.flatMap(thought),
      ...text.flatMap(said),
    ],
    ending: [
      ...calls.flatMap(call),
      event("message_delta", { delta: { stop_reason, stop_sequence: null }, usage: last }),
      event("message_stop"),
    ],
    failure: (type) => event("error", { error: { type, message: "scripted" } }),
  };
}

export const anthropic = {
  path: "/v1/messages",
  key: (headers) => headers["x-api-key"],
  error: (status, message) => ({ type: "error", error: { type: KINDS[status] ?? "api_error", message } }),
  fault,
  events,
  read({ system, messages, tools = [] }) {
    const blocks = messages.filter(({ role }) => role === "user").flatMap(blocksOf);
    return {
      system: system?.[0].text,
      tools: tools.map(({ name }) => name),
      prompts: blocks.filter(({ type }) => type === "text").map(({ text }) => text),
      results: blocks.filter(({ type }) => type === "tool_result").map(({ content }) => content),
    };
  },
};
