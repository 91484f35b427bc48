import { AssertionError } from "node:assert";
import { connect, relayed, scriptedServer } from "./clients.mjs";
import { createSandbox } from "./sandbox.mjs";
import { Key, openWindow } from "./window.mjs";

/** A sandbox for one test, with its servers and windows. All of it ends with the test. */
export function createScene(t) {
  const sandbox = createSandbox();
  const open = [];
  let served = false;
  t.after(async () => {
    const ends = await Promise.allSettled(open.map((thing) => thing.close()));
    await sandbox.remove();
    for (const { reason } of ends) if (reason instanceof AssertionError) throw reason;
  });
  const own = (thing) => {
    open.push(thing);
    return thing;
  };

  return {
    sandbox,
    own,
    /** Starts a server behind the relay, and returns its client with a `call(tool, arguments)` shorthand. */
    async serve(name, entry = scriptedServer, options = {}) {
      served = true;
      const client = own(await connect(sandbox, relayed(name, entry), options));
      const call = (tool, args = {}, options = {}) =>
        client.callTool({ name: tool, arguments: args }, undefined, options);
      return { client, call };
    },
    async launch(args) {
      // Nothing is wrapped here, so only calls already in the store make the window open on Traffic.
      if (served) sandbox.scry("index");
      return own(await openWindow(sandbox, args));
    },
  };
}

export const TOOLS = ".call-row .cell-tool code";
export const ARGUMENTS = ".call-row .cell-arguments";
export const RESULT = ".call-outcome .cm-content";
export const SELECTED = '.call-row[aria-selected="true"]';
export const COUNT = ".traffic-count";

/** Replaces Traffic's filter, by keyboard. */
export async function filterBy(window, text) {
  if ((await window.texts(".chip")).length > 0) await window.gone(".chip", () => window.type("x"));
  await window.type("/", text, Key.ENTER);
  await window.find(".call-table:focus");
}

/** Runs the palette's best match for `text`. */
export async function runCommand(window, text) {
  await window.shortcut("k");
  await window.find(".palette input:focus");
  await window.gone(".palette", () => window.type(text, Key.ENTER));
}

/** Opens Settings and waits for its upper sections, which as they load would push an open menu off the screen. */
export async function openSettings(window) {
  await window.goTo("Settings");
  for (const loaded of [".import-setting button", ".model-form", ".addition-target"])
    await window.find(loaded);
}
