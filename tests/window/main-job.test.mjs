import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connectFromConfig, referenceServer } from "./harness/clients.mjs";
import { eventually } from "./harness/eventually.mjs";
import { COUNT, createScene, TOOLS } from "./harness/scene.mjs";

const MARKUP = '<img src="x" onerror="document.title = 1"><script>document.title = 2</script><b>bold</b>';

test("wrap, use the servers, see and count their calls, unwrap", async (t) => {
  const { sandbox, own, launch } = createScene(t);
  const config = join(sandbox.project, ".mcp.json");
  const mcpServers = { everything: referenceServer("everything"), files: referenceServer("filesystem", ".") };
  const original = `${JSON.stringify({ mcpServers }, null, "\t")}\n`.replaceAll("\n", "\r\n");
  writeFileSync(config, original);
  writeFileSync(join(sandbox.project, "page.html"), MARKUP);

  const window = await launch();
  await window.onScreen("Setup");
  await window.click("button", "Wrap 2 servers");
  await eventually(() => assert.match(readFileSync(config, "utf8"), /"relay"/));
  await window.goTo("Traffic");
  await window.find(".empty-state", "Waiting for the first call");

  const everything = own(await connectFromConfig(sandbox, "everything"));
  const files = own(await connectFromConfig(sandbox, "files"));
  const sum = await everything.callTool({ name: "get-sum", arguments: { a: 19, b: 23 } });
  assert.match(sum.content[0].text, /42/);
  await files.callTool({ name: "read_text_file", arguments: { path: "page.html" } });
  await files.callTool({ name: "read_text_file", arguments: { path: "missing.txt" } });

  await window.shows(TOOLS, ["read_text_file", "read_text_file", "get-sum", "initialize", "initialize"]);
  await window.shows(".call-row .cell-status", ["tool error", "ok", "ok", "ok", "ok"]);
  await window.find(
    ".call-row",
    /test-client › unknown everything get-sum a: 19, b: 23 ok [\d.]+ m?s \d+ \d+ B$/,
  );
  await window.find(".footer-state", "Recording 2 servers · 5 calls");

  await window.click(".call-row", /page\.html/);
  await window.shows('[aria-label="Result · Text"] .cm-content', [MARKUP]);
  assert.deepEqual(await window.texts(".pane :is(img[src=x], script, b)"), []);
  assert.equal(await window.evaluate(() => document.title), "Scry");
  await window.shows(".call-arguments .cm-content", ['{ "path": "page.html" }']);

  await window.goTo("Overview");
  await window.find(".headline", /^5 calls 1 error 33\.3% of tool calls failed/);
  await window.shows(".legend button", ["files 3", "everything 2", "errors, below axis"]);
  await eventually(async () => {
    const labels = await window.evaluate(() =>
      [...document.querySelectorAll(".chart-segment")].map((mark) => mark.ariaLabel),
    );
    const charted = { everything: 0, files: 0 };
    for (const [, server, calls] of labels.map((label) => /^(\w+): (\d+) call/.exec(label)))
      charted[server] += Number(calls);
    assert.deepEqual(charted, { everything: 2, files: 3 });
  });
  await window.click(".chart-errors");
  await window.shows(COUNT, ["1 of 5 calls"]);
  await window.find(".call-row", /missing\.txt/);

  await window.goTo("Setup");
  await window.click("button", "Unwrap 2 servers");
  await eventually(() => assert.equal(readFileSync(config, "utf8"), original));
});
