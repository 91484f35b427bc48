// A scripted model on loopback, speaking OpenAI's chat completions, its Responses API or Anthropic's messages.
// Like the real ones, it refuses a bad key and a conversation that breaks the API's rules.
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { anthropic } from "./anthropic.mjs";
import { openai } from "./openai.mjs";
import { responses } from "./responses.mjs";

const DIALECTS = { openai, responses, anthropic };
export const APIS = Object.keys(DIALECTS);

/**
 * `script` is a list of replies, or a function from a request to its reply. A reply has any of:
 * - `thinking` and `text`: a string, or a list of blocks
 * - `calls`: a list of `[name, arguments]`. Arguments that are a string are sent as they stand
 * - `usage`: `{ input, output, cacheRead }`, or `null` for none
 * - `cut`: it ends at the token limit
 * - `hold`: a promise to await after the text; `drop`: the connection is then closed
 * - `stream`: the whole body, as it stands
 * - `status` with `message`, `code` and `headers`: an HTTP error; `streamError`: an error after the text
 *
 * A request is `{ headers, body, system, tools, prompts, results, closed }`. `tools` are names, and `results`
 * the texts of all tool results so far.
 */
export async function startProvider(api, script, { key } = {}) {
  const dialect = DIALECTS[api];
  const requests = [];

  async function answer(incoming, response) {
    const refuse = ({ status, message = "scripted", code, headers }) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify(dialect.error(status, message, code)));
    const text = Buffer.concat(await incoming.toArray()).toString();
    const given = dialect.key(incoming.headers);
    if (key && given !== key) return refuse({ status: 401, message: `Incorrect key: ${given ?? "none"}` });
    if (incoming.url === "/v1/models") return response.end(JSON.stringify({ data: [{ id: "scripted-1" }] }));
    if (api === "responses" && incoming.url === openai.path) {
      return refuse({ status: 400, message: "To use function tools, use /v1/responses." });
    }
    if (incoming.url !== dialect.path) return refuse({ status: 404, message: "Not found" });

    const body = JSON.parse(text);
    const fault = dialect.fault(body, incoming.headers);
    if (fault) return refuse({ status: 400, message: fault });
    const request = { headers: incoming.headers, body, ...dialect.read(body), closed: false };
    response.on("close", () => {
      request.closed = true;
    });
    const number = requests.push(request);
    const reply = await (Array.isArray(script) ? script[number - 1] : script(request));
    if (!reply || reply.status) return refuse(reply ?? { status: 400, message: "The script has ended" });

    const { opening, ending, failure } = dialect.events(complete(reply, number), body);
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (reply.stream) return response.end(reply.stream);
    for (const event of opening) response.write(event);
    await reply.hold;
    response.end(reply.drop ? "" : reply.streamError ? failure(reply.streamError) : ending.join(""));
  }

  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  const endpoint = `http://127.0.0.1:${server.address().port}/v1`;
  const settings = { api: api === "responses" ? "openai" : api, endpoint, name: "scripted-1" };
  return {
    ...settings,
    requests,
    /** Makes this the model in a sandbox's settings.json. */
    configure({ data }, more = {}) {
      const file = join(data, "settings.json");
      const before = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
      mkdirSync(data, { recursive: true });
      writeFileSync(file, JSON.stringify({ ...before, model: { ...settings, ...more } }));
    },
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

/** Fills in a reply's defaults, and cuts its texts into the pieces that are streamed. */
function complete({ thinking = [], text = [], calls = [], usage = {}, cut }, number) {
  const pieces = (whole) => whole.match(/.{1,7}/gsu) ?? [];
  return {
    id: `reply_${number}`,
    thinking: [thinking].flat().map(pieces),
    text: [text].flat().map(pieces),
    calls: calls.map(([name, args = {}], index) => ({
      id: `call_${number}_${index}`,
      name,
      pieces: pieces(typeof args === "string" ? args : JSON.stringify(args)),
    })),
    usage: usage && { input: 100, output: 10, cacheRead: 0, ...usage },
    cut,
  };
}
