// From a key to its effect on screen, with Traffic live: in a flood, against the same window with no traffic.
import { setTimeout as sleep } from "node:timers/promises";
import { Key } from "../../window/harness/window.mjs";
import { longestStall, timeToShow, whenShown } from "./page.mjs";
import { createStage, median, RESPONSIVE_MS, rank } from "./stage.mjs";
import { FLOOD_PER_SECOND } from "./traffic.mjs";

const PRESSES = 40;

/** The palette needs only the page, and a call needs the store too. Both close again, so the rows go on moving. */
const KEYS = {
  "the palette": { shows: ".palette", press: (window) => window.shortcut("k") },
  "a call": { shows: ".pane .cm-line", press: (window) => window.type("j") },
};

async function pressKeys(window, presses) {
  const times = Object.fromEntries(Object.keys(KEYS).map((name) => [name, []]));
  const stall = await longestStall(window, async () => {
    for (let count = 0; count < presses; count++) {
      for (const [name, { shows, press }] of Object.entries(KEYS)) {
        times[name].push(await timeToShow(window, shows, () => press(window)));
        await window.gone(shows, () => window.type(Key.ESCAPE));
        // Uneven pauses, so that keys meet the refresh at every point of its cycle.
        await sleep(50 + ((count * 37) % 150));
      }
    }
  });
  return { times, stall };
}

export async function* flood() {
  const stage = createStage();
  try {
    const server = await stage.serve("bench");
    for (let count = 0; count < 100; count++) await server.call("say", { words: `order ${count}` });
    stage.sandbox.scry("index");
    const { window } = await stage.launch();
    await whenShown(window, ".call-row .cell-tool");
    // The first call to be opened loads the viewer's code.
    await pressKeys(window, 1);
    const quiet = await pressKeys(window, PRESSES);
    const end = server.flood();
    await sleep(2000);
    const busy = await pressKeys(window, PRESSES);
    const rate = end();
    await window.find(".call-row .cell-arguments", `words: "${server.latest()}"`);

    const met = rate >= 0.98 * FLOOD_PER_SECOND;
    yield {
      name: "Calls a second in the flood, against the plan",
      measured: rate,
      baseline: FLOOD_PER_SECOND,
      unit: "",
      met,
    };
    for (const key of Object.keys(KEYS)) {
      const row = (name, of) => ({
        name: `Opening ${key} in the flood, against no traffic: ${name}`,
        measured: of(busy.times[key]),
        baseline: of(quiet.times[key]),
        unit: " ms",
      });
      const usual = row("median", median);
      yield { ...usual, target: `${RESPONSIVE_MS} ms`, met: usual.measured <= RESPONSIVE_MS };
      yield row("p95", (times) => rank(times, 0.95));
    }
    yield {
      name: "The page's longest stall meanwhile",
      measured: busy.stall,
      baseline: quiet.stall,
      unit: " ms",
    };
  } finally {
    await stage.close();
  }
}
