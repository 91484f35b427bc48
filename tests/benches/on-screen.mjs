// How long after a call's reply its row is on screen, with the store quiet and under a flood.
//
//   SCRY_BIN_DIR=target/release node tests/benches/on-screen.mjs [CALLS]
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, relayed, scriptedServer } from "../window/harness/clients.mjs";
import { createSandbox } from "../window/harness/sandbox.mjs";
import { openWindow } from "../window/harness/window.mjs";

const CALLS = Number(process.argv[2] ?? 100);
const FLOOD_PER_SECOND = 2000;
const FLOOD_SECONDS = 10;

/** Runs in the page: notes when each new top row has been painted. Both sides read the same wall clock. */
function watchTopRow() {
  window.painted = [];
  let newest = -1;
  new MutationObserver(() => {
    const number = Number(
      /"(\d+)"/.exec(document.querySelector(".call-row .cell-arguments")?.textContent)?.[1],
    );
    if (!(number > newest)) return;
    newest = number;
    // A timer set in an animation frame fires once that frame is drawn.
    requestAnimationFrame(() => setTimeout(() => window.painted.push([number, Date.now()])));
  }).observe(document.querySelector(".call-table"), { childList: true, subtree: true });
}

// In a flood the SDK waits on its pipe once for each call.
setMaxListeners(0);

const sandbox = createSandbox();
const client = await connect(sandbox, relayed("bench", scriptedServer));
sandbox.scry("index");
// Xvfb has no GPU, and the time to emulate one is not the app's.
const app = await openWindow({ ...sandbox, env: { ...sandbox.env, WEBKIT_DISABLE_COMPOSITING_MODE: "1" } });
/** When each call's reply came, by its number. */
const replied = [];
let sent = 0;

async function call() {
  const number = sent++;
  await client.callTool({ name: "say", arguments: { words: String(number) } });
  replied[number] = Date.now();
}

async function oneAtATime() {
  for (let count = 0; count < CALLS; count++) {
    await call();
    // Uneven pauses, so that calls meet the refresh at every point of its cycle.
    await sleep(50 + ((count * 37) % 400));
  }
}

async function flood() {
  const [start, first, calls] = [Date.now(), sent, []];
  for (let elapsed = 0; elapsed < FLOOD_SECONDS * 1000; elapsed = Date.now() - start) {
    while (sent - first < (elapsed * FLOOD_PER_SECOND) / 1000) calls.push(call());
    await sleep(5);
  }
  await Promise.all(calls);
}

/** A call counts as shown once the table has been painted with it, or a later one, on top. */
async function measure(name, traffic) {
  const first = sent;
  await traffic();
  await app.find(".call-row .cell-arguments", `words: "${sent - 1}"`);
  await sleep(500);
  const painted = await app.evaluate(() => window.painted);
  const delays = replied
    .slice(first)
    .map((at, index) => painted.find(([number]) => number >= first + index)[1] - at)
    .sort((a, b) => a - b);
  const rank = (share) => delays[Math.ceil(share * delays.length) - 1];
  console.log(
    `${name}: median ${rank(0.5)} ms, p95 ${rank(0.95)} ms, max ${rank(1)} ms (${delays.length} calls)`,
  );
}

try {
  await app.find(".call-row", /initialize/);
  await app.evaluate(watchTopRow);
  await measure("One call at a time", oneAtATime);
  await measure(`${FLOOD_PER_SECOND} calls a second`, flood);
} finally {
  await Promise.allSettled([client.close(), app.close()]);
  await sandbox.remove();
}
