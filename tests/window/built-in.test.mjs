import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect } from "./harness/clients.mjs";
import { createScene, openSettings, select } from "./harness/scene.mjs";

const CONFIG = '{\n  "mcpServers": {\n    "db": { "command": "db-server" }\n  }\n}\n';

test("a click adds each built-in server as shown, it has the listed tools, and unwrap removes it", async (t) => {
  const { sandbox, launch, own } = createScene(t);
  const file = join(sandbox.home, ".cursor/mcp.json");
  const read = () => readFileSync(file, "utf8");
  mkdirSync(join(file, ".."));
  writeFileSync(file, CONFIG);
  const window = await launch();
  await openSettings(window, "Built-in");
  await select(window, ".addition-target", "Cursor, every project");

  for (const name of ["content", "prompts", "traces", "game"]) {
    const before = read();
    await window.click(".addition .segmented button", name);
    await window.find('.diff-line[data-side="added"]', new RegExp(`"scry-${name}"`));
    assert.equal(read(), before);
    await window.click("button", `Add scry-${name}`);
    await window.find('.addition [role="status"]', `scry-${name} is in this config now.`);

    const client = own(await connect(sandbox, JSON.parse(read()).mcpServers[`scry-${name}`]));
    const tools = (await client.listTools()).tools.map((tool) => tool.name);
    const listed = (name) =>
      [...document.querySelectorAll(`.built-in[aria-label=${name}] dt`)].map((tool) => tool.textContent);
    assert.deepEqual(await window.evaluate(listed, name), tools);
  }
  const added = read();
  writeFileSync(
    file,
    added.replace(/("scry-traces": \{\s*"command": ")[^"]+/, "$1/gone/.local/lib/scry/scry"),
  );
  await window.click(".addition .segmented button", "traces");
  await window.click("button", "Repair scry-traces");
  await window.find('.addition [role="status"]', "scry-traces is in this config now.");
  assert.equal(read(), added);
  sandbox.scry("unwrap", "--all");
  assert.equal(read(), CONFIG);

  await window.click(".addition .segmented button", "content");
  await window.find(".diff-line", /"scry-content"/);
  writeFileSync(file, CONFIG.replace("db-server", "edited"));
  await window.click("button", "Add scry-content");
  await window.find('.addition [role="alert"]', /changed after Scry read it/);
  await window.find(".diff-line", /"edited"/);
  assert.doesNotMatch(read(), /scry-content/);
});
