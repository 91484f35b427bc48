// The UI in Chromium has no Tauri behind it, so the real app serves it: the app's own window shows an inert page,
// and runs each command that Chromium's page asks for.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openWindow } from "../window/harness/window.mjs";

/** Runs in the app's window: starts these commands, and returns the replies and events that are ready. */
function exchange(requests) {
  const tauri = window.__TAURI_INTERNALS__;
  window.outbox ??= [];
  const post = (message) => window.outbox.push(message);
  for (const { id, command, args } of JSON.parse(requests)) {
    if (command === "plugin:event|listen") {
      const callback = args.handler;
      args.handler = tauri.transformCallback((value) => post({ callback, value }));
    }
    tauri.invoke(command, args).then(
      (value) => post({ id, value }),
      (value) => post({ id, value, failed: true }),
    );
  }
  return JSON.stringify(window.outbox.splice(0));
}

/** Runs in Chromium, before the UI: what Tauri gives a page, over a WebSocket. */
export function standInForTauri(url) {
  const socket = new WebSocket(url);
  const opened = new Promise((resolve) => socket.addEventListener("open", resolve));
  const waiting = new Map();
  const callbacks = new Map();
  // A page that is loaded again must not take the replies that were meant for the last one.
  let lastId = Date.now() * 1000;
  socket.addEventListener("message", ({ data }) => {
    for (const { id, callback, value, failed } of JSON.parse(data)) {
      if (callback) callbacks.get(callback)?.(value);
      else waiting.get(id)?.[failed ? "reject" : "resolve"](value);
      waiting.delete(id);
    }
  });
  window.commandsRunning = () => waiting.size;
  window.__TAURI_EVENT_PLUGIN_INTERNALS__ = { unregisterListener() {} };
  window.__TAURI_INTERNALS__ = {
    metadata: { currentWindow: { label: "main" }, currentWebview: { label: "main" } },
    transformCallback(callback) {
      callbacks.set(++lastId, callback);
      return lastId;
    },
    invoke: (command, args) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        waiting.set(id, { resolve, reject });
        opened.then(() => socket.send(JSON.stringify({ id, command, args })));
      }),
  };
}

/** Starts the app, and answers the commands that arrive at the WebSocket server `sockets`. */
export async function startBackend(sandbox, dist, sockets) {
  // With no project to open, it does not matter which of the two pages hears of the start.
  const app = await openWindow(sandbox, []);
  const styleSheet = readdirSync(join(dist, "assets")).find((name) => name.endsWith(".css"));
  await app.driver.get(`tauri://localhost/assets/${styleSheet}`);

  const requests = [];
  sockets.on("connection", (socket) => socket.on("message", (text) => requests.push(JSON.parse(text))));
  let running = true;
  const carrying = (async () => {
    while (running) {
      const ready = await app.evaluate(exchange, JSON.stringify(requests.splice(0)));
      if (ready === "[]") await sleep(20);
      else for (const socket of sockets.clients) socket.send(ready);
    }
  })();
  return {
    async close() {
      running = false;
      await carrying.finally(() => app.quit());
    },
  };
}
