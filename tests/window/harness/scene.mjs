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

export async function openSettings(window, section) {
  await window.goTo("Settings");
  await window.click(".settings .pick-row", section);
  await window.find(".settings .pick-row[aria-current=true]", section);
}

/** Chooses the option that starts with `text` from the select that `selector` finds. */
export async function select(window, selector, text) {
  await window.click(selector);
  await window.gone("[role=listbox]", () => window.click("[role=option]", text));
}

/** Presses a button of the confirmation that is open. */
export const answer = (window, button) =>
  window.gone("[role=alertdialog]", () => window.click("[role=alertdialog] button", button));
