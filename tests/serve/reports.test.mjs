// The reports on the command line, with a filter.
import assert from "node:assert/strict";
import { test } from "node:test";
import { sandboxFor, scry } from "./harness.mjs";
import { LEARNING, record } from "./traffic.mjs";

test("every report takes a filter, and a row's query lists its calls", async (t) => {
  const sandbox = sandboxFor(t);
  await record(sandbox, [...LEARNING, ["export"]], { agent: "buyer" });
  await record(sandbox, LEARNING, { agent: "clerk", server: "depot" });
  await record(sandbox, LEARNING, { agent: "buyer", client: "scry" });
  const json = async (...args) => (await scry(sandbox, [...args, "--json"])).json();

  for (const report of ["usage", "performance", "patterns", "tokens", "failures", "discovery"]) {
    const rows = JSON.stringify(await json("analytics", `mcp-${report}`, "-agent:clerk"));
    assert.ok(rows.includes("store") && !rows.includes("depot"), rows);
  }
  for (const report of ["mcp-tokens", "mcp-failures"])
    for (const { query, calls } of await json("analytics", report, "agent:buyer"))
      assert.equal((await json("calls", query)).length, calls, query);
  assert.match(
    sandbox.scry("analytics", "mcp-tokens"),
    /^store +export +1 +7\.0k +7\.0k +7\.0k +0 +estimated$/m,
  );
  assert.match(
    sandbox.scry("analytics", "mcp-failures"),
    /^ +1 +2 +\d+ +store +-32602 limit must be a number$/m,
  );
  const bad = await scry(sandbox, ["analytics", "mcp-usage", "tokens>many"]);
  assert.match(bad.stderr, /`many` is not a number/);

  const [{ startedAt }] = await json("calls", "server:depot method:initialize");
  const { before, after, failures } = await json("compare", "tool:search", "--at", startedAt);
  assert.deepEqual([before.calls, after.calls, failures.verdict], [6, 6, "not_enough_calls"]);
  assert.equal((await json("calls", before.query)).length, 6);
  assert.match(sandbox.scry("compare", "--at", "1h"), /Failures: not enough calls/);
  assert.match(
    (await scry(sandbox, ["compare", "--at", "soon"])).stderr,
    /neither the id of a change nor a time/,
  );
});
