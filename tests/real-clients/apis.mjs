// The four model APIs that the clients speak.
//
// `read` gives a request's prompts, whether it offers tools, and its tool results as `{id, text, images}`.
// `write` gives the events of a reply: `{id, calls: [{id, name, input}], text, usage}`.

const list = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const textOf = (content) =>
  list(content)
    .flatMap((block) => block.text ?? [])
    .join("\n");
const isImage = (block) => /image/.test(block.type ?? block.inlineData?.mimeType ?? "");
const result = (id, content) => ({ id, text: textOf(content), images: list(content).filter(isImage).length });
const named = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}`;

export const messages = {
  path: /\/v1\/messages$/,
  read(body) {
    const blocks = body.messages
      .filter(({ role }) => role === "user")
      .flatMap(({ content }) => list(content));
    return {
      hasTools: body.tools?.length > 0,
      prompts: blocks.flatMap((block) => block.text ?? []),
      results: blocks
        .filter((block) => block.tool_use_id)
        .map((block) => result(block.tool_use_id, block.content)),
    };
  },
  write({ id, calls, text, usage }, body) {
    const blocks = calls.map(({ id, name, input }) => [
      { type: "tool_use", id, name, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(input) },
    ]);
    if (text)
      blocks.push([
        { type: "text", text: "" },
        { type: "text_delta", text },
      ]);
    const opening = { input_tokens: usage.input, cache_read_input_tokens: usage.cached, output_tokens: 1 };
    return [
      named("message_start", {
        message: { id, type: "message", role: "assistant", model: body.model, content: [], usage: opening },
      }),
      ...blocks.flatMap(([content_block, delta], index) => [
        named("content_block_start", { index, content_block }),
        named("content_block_delta", { index, delta }),
        named("content_block_stop", { index }),
      ]),
      named("message_delta", {
        delta: { stop_reason: calls.length ? "tool_use" : "end_turn" },
        usage: { output_tokens: usage.output },
      }),
      named("message_stop"),
    ];
  },
};

export const responses = {
  path: /\/responses$/,
  read: ({ input }) => ({
    hasTools: true,
    prompts: input
      .filter((item) => item.role === "user" || item.type === "agent_message")
      .map((item) => JSON.stringify(item.content)),
    results: input
      .filter((item) => item.type?.endsWith("_output"))
      .map((item) => result(item.call_id, item.output)),
  }),
  write({ id, calls, text, usage }) {
    const items = calls.map(({ id, name, namespace, input }) => ({
      id: `item_${id}`,
      call_id: id,
      name,
      ...(typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", namespace, arguments: JSON.stringify(input) }),
    }));
    const content = [{ type: "output_text", text }];
    if (text)
      items.push({ type: "message", id: `item_${id}`, role: "assistant", phase: "final_answer", content });
    const counts = {
      input_tokens: usage.input + usage.cached,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.thinking },
      total_tokens: usage.input + usage.cached + usage.output,
    };
    return [
      named("response.created", { response: { id } }),
      ...items.map((item) => named("response.output_item.done", { item })),
      named("response.completed", { response: { id, usage: counts } }),
    ];
  },
};

export const chat = {
  path: /\/chat\/completions$/,
  read(body) {
    const results = [];
    for (const { role, tool_call_id, content } of body.messages) {
      if (role === "tool") results.push(result(tool_call_id, content));
      // This API takes no image in a result, so clients send one in a message after it.
      else if (results.length) results.at(-1).images += list(content).filter(isImage).length;
    }
    const prompts = body.messages.filter(({ role }) => role === "user").map(({ content }) => textOf(content));
    return { hasTools: body.tools?.length > 0, prompts, results };
  },
  write({ id, calls, text, usage }, body) {
    const tool_calls = calls.map(({ id, name, input }, index) => ({
      index,
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
    const chunk = (delta, finish_reason, usage) => {
      const choices = [{ index: 0, delta, finish_reason }];
      return `data: ${JSON.stringify({ id, object: "chat.completion.chunk", created: 1, model: body.model, choices, usage })}`;
    };
    return [
      chunk({ role: "assistant", ...(text ? { content: text } : { tool_calls }) }, null),
      chunk({}, text ? "stop" : "tool_calls", {
        prompt_tokens: usage.input + usage.cached,
        prompt_tokens_details: { cached_tokens: usage.cached },
        completion_tokens: usage.output,
        completion_tokens_details: { reasoning_tokens: usage.thinking },
        total_tokens: usage.input + usage.cached + usage.output,
      }),
      "data: [DONE]",
    ];
  },
};

export const generateContent = {
  path: /:streamGenerateContent$/,
  read(body) {
    const parts = body.contents.filter(({ role }) => role === "user").flatMap(({ parts }) => parts);
    const results = [];
    for (const part of parts) {
      const { id, response, parts: media = [] } = part.functionResponse ?? {};
      if (response) results.push(result(id, [{ text: response.output ?? response.error }, ...media]));
      else if (isImage(part) && results.length) results.at(-1).images += 1;
    }
    return { hasTools: body.tools?.length > 0, prompts: parts.flatMap((part) => part.text ?? []), results };
  },
  write({ id, calls, text, usage }) {
    const parts = text
      ? [{ text }]
      : calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } }));
    const usageMetadata = {
      promptTokenCount: usage.input + usage.cached,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output - usage.thinking,
      thoughtsTokenCount: usage.thinking,
      totalTokenCount: usage.input + usage.cached + usage.output,
    };
    const candidates = [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }];
    return [`data: ${JSON.stringify({ responseId: id, candidates, usageMetadata })}`];
  },
};
