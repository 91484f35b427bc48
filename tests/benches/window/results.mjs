// Opening a 10 MB result of each shape, against a 10 KB one of the same shape.
import { filterBy } from "../../window/harness/scene.mjs";
import { Key } from "../../window/harness/window.mjs";
import { longestStall, timeToShow, whenShown } from "./page.mjs";
import { createStage, median, RESPONSIVE_MS } from "./stage.mjs";

const OPENINGS = 5;

/** The scripted server's tools, with the count that makes 10 MB. */
const SHAPES = {
  "a log": { tool: "lines", count: 313_000 },
  JSON: { tool: "records", count: 208_000 },
  "one line": { tool: "unbroken", count: 385_000 },
};

async function open(window, filter) {
  await filterBy(window, filter);
  await window.find(".traffic-count", "1 of");
  await window.find('.call-table[aria-busy="false"]');
  const [shown, stalls] = [[], []];
  for (let count = 0; count < OPENINGS; count++) {
    const stall = await longestStall(window, async () => {
      shown.push(await timeToShow(window, ".call-outcome .cm-line", () => window.type("j")));
      await window.find('.call-outcome .code-view[aria-busy="false"]');
    });
    stalls.push(stall);
    await window.gone(".pane", () => window.type(Key.ESCAPE));
  }
  return { shown: median(shown), stall: median(stalls) };
}

export async function* results() {
  const stage = createStage();
  try {
    const server = await stage.serve("bench");
    for (const { tool, count } of Object.values(SHAPES)) {
      await server.call(tool, { count });
      await server.call(tool, { count: count / 1000 });
    }
    stage.sandbox.scry("index");
    const { window } = await stage.launch();
    await whenShown(window, ".call-row .cell-tool");
    for (const [shape, { tool }] of Object.entries(SHAPES)) {
      const small = await open(window, `tool:${tool} size<1mb`);
      const large = await open(window, `tool:${tool} size>=10mb`);
      const row = (name, field) => ({
        name: `10 MB as ${shape}, against 10 KB: ${name}`,
        measured: large[field],
        baseline: small[field],
        unit: " ms",
      });
      yield row("first lines shown", "shown");
      yield {
        ...row("longest stall", "stall"),
        target: `${RESPONSIVE_MS} ms`,
        met: large.stall <= RESPONSIVE_MS,
      };
    }
  } finally {
    await stage.close();
  }
}
