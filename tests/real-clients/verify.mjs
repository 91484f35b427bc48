// Holds what Scry says of a run against what the scripted model and the server saw.

import assert from "node:assert/strict";
import { CLIENTS } from "./clients.mjs";

const pick = (object, keys) => Object.fromEntries(keys.map((key) => [key, object[key]]));
const sorted = (items) => items.map((item) => JSON.stringify(item)).sort();
const texts = (result) => result.content.flatMap((block) => block.text ?? []);

/** How the result that the model was given differs from the one that the server sent. */
function changesOf(client, { sent, received }) {
  const has = (text) => received.text.includes(text);
  const lacksText = !texts(sent).every(has);
  const changes = {
    cut: lacksText && !sent.structuredContent && !/\.txt|tool-output/.test(received.text),
    file: lacksText && /\.txt|tool-output/.test(received.text),
    images:
      !client.hidesLostImages && received.images < sent.content.filter(({ type }) => type === "image").length,
    structured: sent.structuredContent && !has("kettle"),
    text: lacksText && sent.structuredContent && !texts(sent)[0].includes("kettle"),
  };
  return Object.keys(changes).filter((change) => changes[change]);
}

/** Every prompt is one turn, with the tokens that the model reported and the agents that took part. */
export function verifyTurns(expected, json) {
  const turns = json("turns");
  const told = turns.map(({ prompt, usage, agents }) => ({
    prompt,
    parents: Object.fromEntries(agents.map(({ agent, parent }) => [agent, parent])),
    usage: pick(usage, Object.keys(expected.turns[0].usage)),
  }));
  assert.deepEqual(told, expected.turns);
  return turns.map(({ id }) => id);
}

/** With no relay, the history alone gives every call with its agent. */
export function verifyHistory(expected, json) {
  const turns = verifyTurns(expected, json);
  const keys = ["server", "tool", "status", "agent", "turn"];
  const calls = json("calls", "method:tools/call").map((call) => ({
    ...call,
    turn: turns.indexOf(call.turnId),
  }));
  assert.deepEqual(...[calls, expected.calls].map((all) => sorted(all.map((call) => pick(call, keys)))));
}

/** Returns how many calls have no agent, which only identical ones that overlap may. */
export function verify(name, expected, json) {
  const turns = verifyTurns(expected, json);
  const calls = json("calls", "method:tools/call");
  assert.equal(calls.length, expected.calls.length, "every call is there once");
  // Two connections' calls may be seen in either order, so each is known by its result.
  const left = [...expected.calls];
  for (const call of calls.sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt) || a.id - b.id)) {
    const { result, received } = json("show", String(call.id));
    const at = left.findIndex((truth) => JSON.stringify(truth.sent) === JSON.stringify(result));
    const about = `call ${call.id}, ${call.tool}`;
    assert.notEqual(at, -1, `${about} has a result that the server did not send`);
    const [truth] = left.splice(at, 1);
    const keys = ["server", "tool", "status"];
    assert.deepEqual(pick(call, [...keys, "source"]), { ...pick(truth, keys), source: "wire" }, about);
    if (call.agent === null && truth.overlaps) continue;
    assert.deepEqual([call.agent, turns.indexOf(call.turnId)], [truth.agent, truth.turn], about);
    assert.match(call.project, /\/shop$/, about);

    const isScripted = CLIENTS[name].scriptsCalls && !truth.direct;
    // Of identical calls that overlap, nothing may say which got which answer.
    if (call.toolUseId === null && (truth.overlaps || truth.arguments.about === "twice")) continue;
    assert.deepEqual(call.resultChanges, isScripted ? null : changesOf(CLIENTS[name], truth), about);
    if (!call.resultChanges?.length) continue;
    const given = new Set(truth.received.text.split("\n"));
    const shown = received.text.split("\n");
    // Codex shortens a long result once more as it sends it, by a line or two.
    assert.ok(
      shown.filter((line) => !given.has(line)).length <= 3,
      `${about} shows what the model did not get`,
    );
    assert.ok(received.cut || shown.length >= given.size - 6, `${about} leaves out what the model got`);
  }
  const runs = json("connections");
  assert.equal(new Set(runs.map(({ client }) => client).filter(Boolean)).size, 1, "the client has one name");
  assert.deepEqual(
    runs.filter(({ state }) => !["stopped", "running"].includes(state)),
    [],
  );
  return calls.filter(({ agent }) => agent === null).length;
}
