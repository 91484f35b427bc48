import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, relayed } from "../window/harness/clients.mjs";
import { openProject, shopServer } from "./shop.mjs";

const FAILURES = [
  ["a command that prints without end", { command: "yes" }, ["--timeout", "1"], "stdout_noise", /`y`/],
  ["a missing command", { command: "no-such-shop" }, [], "command_not_found", /`no-such-shop` was not found/],
  [
    "a shell's missing command",
    { command: "sh", args: ["-c", "no-such-shop"] },
    [],
    "command_not_found",
    /no-such-shop/,
  ],
  ["a file that cannot be run", { command: "./.mcp.json" }, [], "not_executable", /cannot be run/],
  ["a server that wants a key", shopServer("needs-key"), [], "unset_variable", /variable `SHOP_API_KEY`/],
  ["a crash at start-up", shopServer("crashes"), [], "crash_at_start", /code 1 .*the catalogue is corrupt/],
  [
    "silence",
    shopServer("silent"),
    ["--timeout", "1", "--era", "legacy"],
    "no_answer",
    /not answer `initialize`/,
  ],
  ["an unknown revision", shopServer("old"), [], "version_mismatch", /`2025-11-25`.* speaks `2023-01-01`/],
  [
    "a modern client and a legacy server",
    shopServer(),
    ["--era", "modern"],
    "version_mismatch",
    /`2026-07-28`/,
  ],
];

for (const [what, shop, options, cause, message] of FAILURES) {
  test(`${what} is diagnosed, at once and in the list of runs`, async (t) => {
    const { run, json } = openProject(t, { shop });
    const { code, stderr } = await run(["tools", ...options, "--server", "shop"]);
    const [{ diagnosis }] = await json("connections");
    assert.deepEqual([code, diagnosis?.cause], [1, cause]);
    assert.match(diagnosis.message, message);
    for (const printed of [stderr, (await run(["connections"])).stdout]) {
      assert.ok(printed.includes(`${diagnosis.message}\n  Fix: ${diagnosis.fix}`), printed);
    }
  });
}

test("log text on stdout does not stop a call, and is diagnosed", async (t) => {
  const { run, json } = openProject(t, { shop: shopServer("noisy") });
  assert.equal((await run(["call", "ledger", "--server", "shop"])).code, 0);
  const [{ diagnosis }] = await json("connections");
  assert.equal(diagnosis.cause, "stdout_noise");
  assert.match(diagnosis.message, /`Shop listening on stdio`/);
});

test("a placeholder that another client passed on unexpanded is diagnosed", async (t) => {
  const { sandbox, json } = openProject(t, {});
  const { command, args } = shopServer();
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is a config's placeholder.
  for (const word of ["plain", "${SHOP_URL}"]) {
    await (await connect(sandbox, relayed("shop", { command, args: [...args, word] }))).close();
  }
  assert.deepEqual(
    (await json("connections")).map((run) => run.diagnosis?.cause),
    ["unset_variable", undefined],
  );
});

test("a crash during a call names the call", async (t) => {
  const { run } = openProject(t, { shop: shopServer("dies-on-mug") });
  const { code, stderr } = await run(["call", "price", "--args", '{"item":"mug"}', "--server", "shop"]);
  assert.equal(code, 1);
  assert.match(stderr, /exited with code 4 during `price`/);
});

test("a server that dies of the discovery probe and then works has not failed", async (t) => {
  const { run, json } = openProject(t, { shop: shopServer("dies-on-probe") });
  await run(["tools", "--server", "shop"]);
  assert.deepEqual(
    (await json("connections")).map((run) => run.diagnosis),
    [null, null],
  );
});
