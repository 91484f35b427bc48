// Both functions run in the page.

/** Keeps what is thrown, rejected, logged as an error or refused by the content policy from now on. */
export function collectErrors() {
  window.pageErrors = [];
  const keep = (...parts) =>
    window.pageErrors.push(parts.map((part) => `${part}${part?.stack ? `\n${part.stack}` : ""}`).join(" "));
  window.addEventListener("error", (event) => keep(event.error ?? event.message));
  window.addEventListener("unhandledrejection", (event) => keep(event.reason));
  window.addEventListener("securitypolicyviolation", (event) => keep("refused:", event.blockedURI));
  console.error = keep;
}

export function takeErrors() {
  return window.pageErrors?.splice(0) ?? [];
}
