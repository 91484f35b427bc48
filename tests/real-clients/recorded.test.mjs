// Recordings of the six real clients, played in both orders.

import assert from "node:assert/strict";
import { test } from "node:test";
import { CLIENTS } from "./clients.mjs";
import { expectedOf, playHistory, playWire } from "./recording.mjs";
import { sandbox } from "./sandbox.mjs";
import { verify, verifyHistory } from "./verify.mjs";

for (const name of Object.keys(CLIENTS)) {
  test(`${name}: the wire, then the history`, (t) => {
    const { home, data, json } = sandbox(t);
    playWire(name, data);
    const sessions = () => new Set(json("calls", "tool:refund,orders").map(({ sessionId }) => sessionId));
    const told = sessions();
    playHistory(name, home);
    json("import", name);
    verify(name, expectedOf(name), json);
    // These two name the session of the main agent's calls without any history.
    assert.deepEqual(told, ["codex", "copilot"].includes(name) ? sessions() : new Set([null]));
  });

  test(`${name}: the history alone, then with the wire`, (t) => {
    const { home, data, json } = sandbox(t);
    playHistory(name, home);
    json("import", name);
    verifyHistory(expectedOf(name), json);
    playWire(name, data);
    verify(name, expectedOf(name), json);
  });
}
