// What is left when the app cannot start or be drawn. It needs neither React nor any other part of the app.

import { logFailure } from "../lib/log";
import { writeClipboard } from "../lib/writeClipboard";

/** Browsers report as an error that they have put off a measurement until the next frame. */
export const isFault = ({ message }: ErrorEvent) => !message.startsWith("ResizeObserver loop");

export function watchForErrors() {
  window.addEventListener("error", (event) => isFault(event) && logFailure(event.error ?? event.message));
  window.addEventListener("unhandledrejection", ({ reason }) => logFailure(reason));
}

function element(tag: string, properties: Partial<HTMLElement>, ...children: (Node | string)[]) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** React takes its place, if the app is ever drawn. */
export function showSlowStart() {
  const root = document.getElementById("root");
  if (!root || root.hasChildNodes()) return;
  root.append(
    element(
      "main",
      { className: "whole-window" },
      element("p", { className: "empty-state", role: "status" }, "Starting Scry…"),
    ),
  );
}

export function showFatalError(error: unknown) {
  console.error(error);
  logFailure(error);
  const reload = element("button", { className: "button", onclick: () => location.reload() }, "Reload");
  const copy = element(
    "button",
    { className: "button", onclick: () => writeClipboard(String(error)) },
    "Copy",
  );
  const notice = element(
    "div",
    { className: "empty-state", role: "alert" },
    element("h1", {}, "An error has stopped the app"),
    element("p", {}, String(error)),
    element("p", {}, "Your servers are still recorded. The error is in scry.log, in the data directory."),
    element("div", { className: "empty-state-actions" }, reload, copy),
  );
  document.body.replaceChildren(element("main", { className: "whole-window" }, notice));
  reload.focus();
}
