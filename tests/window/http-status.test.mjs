import { test } from "node:test";
import { bodyOf, post, replyOf, serve, startProxy } from "../proxy/harness.mjs";
import { createScene, filterBy, TOOLS } from "./harness/scene.mjs";

test("a remote call shows its HTTP status, and a refusal is diagnosed", async (t) => {
  const { sandbox, launch } = createScene(t);
  const target = await serve(t, ({ headers }, response) => {
    if (!headers.authorization)
      response.writeHead(401, { "www-authenticate": "Bearer" }).end("Token expired");
    else response.writeHead(200, { "content-type": "application/json" }).end(replyOf("3 orders"));
  });
  const proxy = await startProxy(sandbox, target.url);
  t.after(proxy.stop);
  await bodyOf(await post(proxy.url, "list_orders", { authorization: "Bearer good" }));
  await bodyOf(await post(proxy.url, "refund"));
  await proxy.stop();
  sandbox.scry("index");

  const window = await launch();
  await window.goTo("Traffic");
  await window.find(".call-row", /refund.*HTTP 401/);
  await filterBy(window, "http:2xx");
  await window.shows(TOOLS, ["list_orders"]);
  await window.click(".call-row[aria-rowindex]");
  await window.find(".call-summary", /HTTP 200/);
  await window.find('[aria-label="Made by"]', /Transport Streamable HTTP/);
  await window.find(
    '[aria-label="Connection"]',
    /Address http:\/\/127\.0\.0\.1:\d+\/mcp Last status HTTP 401/,
  );

  await window.goTo("Overview");
  await window.find(".attention li", /Remote server is failing/);
  await window.click(".attention button", "See why");
  await window.find(".pane", /Not signed in\..*HTTP 401.*Token expired/);
});
