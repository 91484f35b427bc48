// Both functions run in the page.

/** Keeps what is thrown, rejected, logged as an error or refused by the content policy from now on. */
export function collectErrors() {
  window.pageErrors = [];
  const keep = (...parts) =>
    window.pageErrors.push(parts.map((part) => `${part}${part?.stack ? `\n${part.stack}` : ""}`).join(" "));
  // A measurement that was put off until the next frame is reported as an error, but is none.
  window.addEventListener(
    "error",
    ({ error, message }) => message.startsWith("ResizeObserver loop") || keep(error ?? message),
  );
  window.addEventListener("unhandledrejection", (event) => keep(event.reason));
  window.addEventListener("securitypolicyviolation", (event) => keep("refused:", event.blockedURI));
  console.error = keep;
}

export function takeErrors() {
  return window.pageErrors?.splice(0) ?? [];
}
