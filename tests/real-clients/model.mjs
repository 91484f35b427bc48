// A model on loopback that plays the scenario, and remembers what it sent and what the client gave it.

import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { text as bodyOf } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { briefOf, OWN_SERVER, PARTS, partOf } from "./scenario.mjs";

/** `log` is a file for the requests, in which to see why a run went wrong. */
export async function startModel(client, log) {
  const calls = [];
  const replies = [];
  const parents = {};
  const played = {};
  const finished = new Set();
  const meetings = new Map();
  let serial = 0;

  function meet(name) {
    if (meetings.has(name)) return meetings.get(name)();
    return Promise.race([
      new Promise((resolve) => meetings.set(name, resolve)),
      sleep(20_000, null, { ref: false }),
    ]);
  }

  async function nextCalls(part) {
    const isWaiting = Object.keys(parents).some((child) => parents[child] === part && !finished.has(child));
    if (isWaiting && client.wait) return [{ id: `call_${++serial}`, ...client.wait }];
    const isPossible = ({ start, server }) =>
      (client.nests || !PARTS[start]?.nested) && (client.ownServers || server !== OWN_SERVER);
    const steps = PARTS[part].steps.filter((actions) => actions.every(isPossible));
    played[part] = (played[part] ?? -1) + 1;
    const made = [];
    for (const action of steps[played[part]] ?? []) {
      if (action.meet) await meet(action.meet);
      if (action.delay) await sleep(action.delay);
      const id = `call_${++serial}`;
      if (action.start) {
        parents[action.start] = part;
        made.push({ id, ...client.start(PARTS[action.start].agent, briefOf(action.start)) });
      } else {
        calls.push({ id, part, ...action });
        made.push({ id, ...client.call(action) });
      }
    }
    return made;
  }

  async function answer(body) {
    const { hasTools, prompts, results } = client.api.read(body);
    for (const { id, ...received } of results) {
      const call = calls.find((call) => call.id === id);
      if (call) call.received ??= received;
    }
    // A request for the client's own ends, such as a title, plays no part.
    const part = hasTools ? partOf(prompts) : undefined;
    const made = part ? await nextCalls(part) : [];
    const number = ++serial;
    const usage = { input: 1000 + 13 * number, cached: 200 + 7 * number, output: 40 + number, thinking: 5 };
    if (part) replies.push({ part, usage });
    if (part && !made.length) {
      finished.add(part);
      if (parents[part] && client.finish) made.push({ id: `call_${number}`, ...client.finish });
    }
    const text = made.length ? undefined : `Done with ${part ?? "that"}.`;
    return client.api.write({ id: `reply_${number}`, calls: made, text, usage }, body);
  }

  return { ...(await serveModel(client, log, answer)), calls, replies, parents };
}

/** `answer` turns a request into the events of its reply. */
export async function serveModel(client, log, answer) {
  const server = createServer(async (request, response) => {
    const body = await bodyOf(request);
    appendFileSync(log, `${JSON.stringify({ url: request.url, body })}\n`);
    if (!client.api.path.test(request.url.split("?")[0])) return response.writeHead(404).end("{}");
    const events = await answer(JSON.parse(body));
    response.writeHead(200, { "content-type": "text/event-stream" }).end(`${events.join("\n\n")}\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}
