// The MCP Apps side of the card. It follows card.js in one module.
const waiting = new Map();
let requests = 0;
const send = (message) => post({ jsonrpc: "2.0", ...message });
const request = (method, params) =>
  new Promise((resolve, reject) => {
    requests += 1;
    waiting.set(requests, { resolve, reject });
    send({ id: requests, method, params });
  });

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function button({ tool, parameters }) {
  const made = element("button", parameters.selectedOption ?? "Play again");
  Object.assign(made.dataset, { tool, params: JSON.stringify(parameters) });
  return made;
}

function draw({ structuredContent: reply, isError }) {
  notice.textContent = isError ? (reply?.outcome ?? "The call failed.") : "";
  if (!reply?.game) return;
  const { title, turn, ending, phase } = reply.game;
  const changes = ending || phase === "waiting" ? turn.changes : [];
  card.replaceChildren(
    element("h1", title),
    element("small", `Turn ${turn.number}`),
    ...turn.passages.map((passage) => element("p", passage)),
    element("ul", ...changes.map((change) => element("li", change.description))),
    ...(ending ? [element("h2", "Game over"), element("p", ending.reason)] : []),
    ...reply.waitingFor.map(button),
  );
}

function follow({ theme } = {}) {
  if (theme) document.documentElement.style.colorScheme = theme;
}

const handlers = new Map([
  ["ui/notifications/tool-result", draw],
  ["ui/notifications/tool-cancelled", () => notice.replaceChildren("The call was cancelled.")],
  ["ui/notifications/host-context-changed", follow],
  ["ui/resource-teardown", () => {}],
  ["ping", () => {}],
]);

onMessage(({ id, method, params, result, error }) => {
  if (!method) return error ? waiting.get(id)?.reject(error) : waiting.get(id)?.resolve(result);
  const handle = handlers.get(method);
  handle?.(params ?? {});
  if (id === undefined) return;
  send(handle ? { id, result: {} } : { id, error: { code: -32601, message: "Method not found" } });
});

onMove(async (name, args) => {
  const result = await request("tools/call", { name, arguments: args });
  if (result.isError) return result;
  // The model does not see a view's calls, so it is told to go on.
  const move = name === "selectAction" ? `I chose ${JSON.stringify(args.selectedOption)}` : "I restarted";
  const gameId = result.structuredContent?.gameId ?? args.gameId;
  const text = `${move}, and the game has recorded it. Go on with game ${gameId}; getGame gives the next step.`;
  const told = await request("ui/message", { role: "user", content: [{ type: "text", text }] }).catch(
    () => null,
  );
  if (!told || told.isError) notice.textContent = "Your move is saved. Ask the narrator to go on.";
  return result;
});

const { hostContext } = await request("ui/initialize", {
  protocolVersion: "2026-01-26",
  appInfo: { name: "scry-game", version: "1" },
  appCapabilities: { availableDisplayModes: ["inline"] },
});
follow(hostContext);
send({ method: "ui/notifications/initialized", params: {} });
onResize((height) => send({ method: "ui/notifications/size-changed", params: { height } }));
