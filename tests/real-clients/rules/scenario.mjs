// A model that works under rules. It knows only what its client tells it.
//
// Each part is a generator: it yields what the model does next, and is given the text that comes of it.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

export const NOTE = "Ask for few orders at a time.";
export const rulesFor = (code) => [
  ["--tool", "close_down", "--hide"],
  ["--tool", "orders", "--note", NOTE],
  ["--tool", "orders", "--cap", "500"],
  ["--keep-alive", "--watch", code],
];

const FOOTER = /\[Cut by Scry: .*? call (\w+) with (\{.*?\}).*\]/;
const OFFERED = { offered: true };
const call = (tool, args = {}, direct = true) => ({ tool, arguments: args, direct });

/** `direct` is false for calls from a script, in a client that has those. */
async function* readOrders(count, direct) {
  let [next, whole, parts] = [call("orders", { count }, direct), "", 0];
  for (; next; parts++) {
    const text = yield next;
    const [footer, tool, args] = FOOTER.exec(text) ?? [];
    whole += footer ? text.slice(0, text.indexOf(footer)) : text;
    next = footer && call(tool, JSON.parse(args), direct);
  }
  const numbers = [...whole.matchAll(/^order (\d+): one "brass" lamp, paid, sent on Monday$/gm)];
  assert.deepEqual(
    numbers.map(([, number]) => Number(number)),
    Array.from({ length: count }, (_, index) => index + 1),
  );
  assert.ok(parts > 2, "the result came in parts");
  return parts;
}

function checkOffer(offered) {
  assert.doesNotMatch(offered, /close_down/);
  assert.match(offered, new RegExp(`The shop's orders\\.(\\\\n|\\s)+${NOTE}`));
  assert.match(offered, /scry_read_more/);
}

/** `user` edits the code and runs `scry`. What differs from client to client is left in `seen`. */
export const partsFor = (user, seen) => ({
  first: (async function* () {
    checkOffer(yield OFFERED);
    seen.parts = yield* readOrders(100, true);
    yield* readOrders(100, false);

    seen.crash = yield call("crash");
    assert.match(seen.crash, /exited with code 3 before it answered/);
    assert.match(yield call("edition"), /Edition 1/);

    await user.editCode();
    assert.match(yield call("edition"), /Edition 2/);
    // A client lists the tools again in its own time.
    await sleep(1000);
    yield call("edition", {}, false);
    const offered = yield OFFERED;
    checkOffer(offered);
    seen.isNewToolOffered = offered.includes("gift_wrap");
    if (seen.isNewToolOffered) assert.match(yield call("gift_wrap"), /Wrapped/);

    user.scry("restart", "shop");
    assert.match(yield call("edition"), /Edition 2/);
    yield { start: "buying" };
  })(),
  buying: (async function* () {
    yield* readOrders(80, true);
    assert.match(yield call("crash"), /exited with code 3/);
    assert.match(yield call("edition"), /Edition 2/);
  })(),
});
