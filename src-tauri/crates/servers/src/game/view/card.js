// What the card does under either kind of host.
const card = document.querySelector("main");
const notice = document.querySelector("output");
export const post = (message) => parent.postMessage(message, "*");
export const onMessage = (hear) =>
  addEventListener("message", (event) => event.source === parent && hear(event.data ?? {}));
export const onResize = (tell) =>
  new ResizeObserver(() => tell(document.body.offsetHeight)).observe(document.body);

// `send` resolves to the tool's result, if the host gives one, and rejects if the call was not made.
export function onMove(send) {
  const lock = (chosen) => {
    for (const button of card.querySelectorAll("button")) {
      button.disabled = Boolean(chosen);
      button.classList.toggle("chosen", button === chosen);
    }
  };
  card.addEventListener("click", async ({ target }) => {
    if (!target.dataset.tool) return;
    lock(target);
    notice.textContent = "";
    try {
      const result = await send(target.dataset.tool, JSON.parse(target.dataset.params));
      if (!result?.isError) return;
      lock(result.structuredContent?.error === "storage" ? null : card);
      notice.textContent = result.structuredContent?.outcome ?? "The game refused this move.";
    } catch (error) {
      lock(null);
      notice.textContent = `The move was not made: ${error?.message ?? error}`;
    }
  });
}
