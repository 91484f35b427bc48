import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertNotStored } from "../window/harness/stored.mjs";
import { openProject, shopServer } from "./shop.mjs";

const DB_PASS = "zebramadeup77";
const SCRIPT = 'echo "using $DB_PASS"; echo "cannot connect with $DB_PASS" >&2; exit 1';

test("a secret from the environment is hidden in what any relay's server prints", async (t) => {
  const { sandbox, run, json } = openProject(t, {});
  const relayed = await run(["relay", "--", "sh", "-c", SCRIPT, DB_PASS], { DB_PASS });
  assert.equal(relayed.stdout, `using ${DB_PASS}\n`);
  const runs = await json("connections");
  assert.equal(runs[0].stderrTail, "cannot connect with [REDACTED]");
  assert.ok(!JSON.stringify(runs).includes(DB_PASS));
  assertNotStored(sandbox, DB_PASS);
});

test("it is hidden in an answer too, and is no difference in a replay", async (t) => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is a config's placeholder.
  const { sandbox, run, json } = openProject(t, { shop: { ...shopServer(), env: { DB_PASS: "${MYV}" } } });
  const called = await run(["call", "whoami", "--server", "shop"], { MYV: DB_PASS });
  assert.equal(called.stdout, "connected with [REDACTED]\n");
  const [{ id }] = await json("calls", "tool:whoami");
  assert.equal((await run(["replay", id, "--yes"], { MYV: "another-madeup" })).code, 0);
  assertNotStored(sandbox, DB_PASS);
});

test("the user's own rules apply to a server's refusal of a list", async (t) => {
  const { sandbox, run } = openProject(t, { shop: shopServer("refuses-list") });
  mkdirSync(sandbox.data, { recursive: true });
  writeFileSync(
    join(sandbox.data, "settings.json"),
    JSON.stringify({ redaction: { patterns: ["acme-77"] } }),
  );
  const { stdout, stderr } = await run(["tools", "--server", "shop"]);
  assert.match(stdout + stderr, /the account \[REDACTED\] is closed/);
});
