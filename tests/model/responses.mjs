// OpenAI's streamed Responses API, by the types of its official SDK.

const event = (type, members) => `event: ${type}\ndata: ${JSON.stringify({ type, ...members })}\n\n`;
const seal = (thinking) => Buffer.from(`sealed ${thinking}`).toString("base64");

function fault({ input, tools = [], stream, store }) {
  if (!stream) return "only streaming is scripted";
  if (store !== false) return "store: the conversation would be kept";
  if (tools.some(({ type, name, strict }) => type !== "function" || !name || strict !== false)) {
    return "tools: a definition is not valid";
  }
  const answered = input.filter(({ type }) => type === "function_call_output").map(({ call_id }) => call_id);
  for (const { type, call_id, summary, encrypted_content } of input) {
    if (type === "function_call" && !answered.includes(call_id)) return `No tool output found for ${call_id}`;
    if (type === "reasoning" && encrypted_content !== seal(summary[0].text))
      return "invalid encrypted content";
  }
}

function events({ id, thinking, text, calls, usage, cut }) {
  const output = [];
  const item = (whole, delta, pieces) => {
    const output_index = output.push({ id: `${id}_${output.length}`, ...whole }) - 1;
    return [
      event("response.output_item.added", { output_index, item: { type: whole.type } }),
      ...pieces.map((piece) => event(`response.${delta}.delta`, { output_index, delta: piece })),
      event("response.output_item.done", { output_index, item: output[output_index] }),
    ];
  };
  const thought = (pieces) => {
    const text = pieces.join("");
    const whole = {
      type: "reasoning",
      summary: [{ type: "summary_text", text }],
      encrypted_content: seal(text),
    };
    return item(whole, "reasoning_summary_text", pieces);
  };
  const said = (pieces) => {
    const content = [{ type: "output_text", text: pieces.join("") }];
    return item({ type: "message", role: "assistant", content }, "output_text", pieces);
  };
  const call = ({ id, name, pieces }) =>
    item(
      { type: "function_call", call_id: id, name, arguments: pieces.join("") },
      "function_call_arguments",
      pieces,
    );
  const counts = usage && {
    input_tokens: usage.input + usage.cacheRead,
    input_tokens_details: { cached_tokens: usage.cacheRead },
    output_tokens: usage.output,
  };
  const status = cut ? "incomplete" : "completed";
  const incomplete_details = cut ? { reason: "max_output_tokens" } : null;
  return {
    opening: [
      event("response.created", { response: { id } }),
      ...thinking.flatMap(thought),
      ...text.flatMap(said),
    ],
    ending: [
      ...calls.flatMap(call),
      event(`response.${status}`, { response: { id, status, incomplete_details, output, usage: counts } }),
    ],
    failure: (code) => event("response.failed", { response: { id, error: { code, message: "scripted" } } }),
  };
}

export const responses = {
  path: "/v1/responses",
  key: (headers) => headers.authorization?.replace("Bearer ", ""),
  error: (_, message, code = null) => ({ error: { message, type: "invalid_request_error", code } }),
  fault,
  events,
  read: ({ instructions, input, tools = [] }) => ({
    system: instructions,
    tools: tools.map(({ name }) => name),
    prompts: input.filter(({ role }) => role === "user").map(({ content }) => content),
    results: input.filter(({ type }) => type === "function_call_output").map(({ output }) => output),
  }),
};
