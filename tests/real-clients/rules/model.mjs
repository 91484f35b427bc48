// Plays the parts of a scenario that depend on what the client answers.

import { serveModel } from "../model.mjs";
import { briefOf, PARTS, partOf, SERVER } from "../scenario.mjs";

const USAGE = { input: 1000, cached: 200, output: 40, thinking: 5 };

/** A script is given the result as JSON, and prints it. */
function printed(text) {
  const start = text.indexOf('{"content"');
  if (start < 0) return text;
  return JSON.parse(text.slice(start))
    .content.map((block) => block.text)
    .join("\n");
}

export async function startModel(client, log, parts) {
  const [calls, failures, finished, awaited, parents] = [[], [], new Set(), {}, {}];
  let serial = 0;

  async function nextCall(part, body, results) {
    if (client.wait && Object.keys(parents).some((child) => parents[child] === part && !finished.has(child)))
      return client.wait;
    const text = printed(results.find(({ id }) => id === awaited[part]?.id)?.text ?? "");
    // What a look-up finds comes as its result, or joins the request's tools.
    const offered = JSON.stringify(body.tools?.filter(({ name }) => name?.startsWith("mcp__")) ?? []);
    const { value: action } = await parts[part].next(
      awaited[part]?.call === client.lookUp ? text + offered : text,
    );
    if (!action) return void finished.add(part);
    if (action.offered) return client.lookUp;
    if (action.start) {
      parents[action.start] = part;
      return client.start(PARTS[action.start].agent, briefOf(action.start));
    }
    calls.push({ ...action, agent: PARTS[part].agent });
    return client.call({ server: SERVER, ...action });
  }

  async function answer(body) {
    const { hasTools, prompts, results } = client.api.read(body);
    const [part, id] = [hasTools ? partOf(prompts) : undefined, `call_${++serial}`];
    const fail = (error) => void (failures.push(error) && finished.add(part));
    const call = part && (await nextCall(part, body, results).catch(fail));
    awaited[part] = { id, call };
    const reply = call ? { calls: [{ id, ...call }] } : { calls: [], text: "Done." };
    return client.api.write({ id: `reply_${serial}`, usage: USAGE, ...reply }, body);
  }

  return { ...(await serveModel(client, log, answer)), calls, failures, finished };
}
