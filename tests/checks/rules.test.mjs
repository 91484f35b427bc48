import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { FAULTS } from "./faults.mjs";
import { rulesOf, sandboxFor, scry, session, subject, talkTo } from "./harness.mjs";
import { HTTP_CLIENT_FAULTS, HTTP_FAULTS } from "./http-faults.mjs";

const CALLS = [
  "--call",
  'add={"a":1,"b":2}',
  "--call",
  'add={"a":"one","b":2}',
  "--call",
  'echo={"text":"hi"}',
];
const argument = { name: "file", value: "" };
const ruleOf = (name) => name.split("/")[0];
/** Both paths send one call with bad arguments, to see what the server does with it. */
const besidesBadCall = (report) => rulesOf(report).filter((rule) => rule !== "arguments-invalid");

/** What a client does wrong to trip each rule. The server is the correct one. */
const CLIENT_FAULTS = {
  "id-reused": {
    modern: true,
    async talk(client) {
      await client.ask("subscriptions/listen", { notifications: {} });
      await client.askAgain("prompts/list");
    },
  },
  "id-repeated": {
    async talk(client) {
      await client.ask("ping");
      await client.askAgain("ping");
    },
  },
  "member-missing": { talk: (client) => client.ask("prompts/get") },
  "handshake-skipped": { skipsOpening: true, talk: (client) => client.ask("prompts/list") },
  "meta-missing": {
    modern: true,
    talk: (client) =>
      client.ask("prompts/list", { _meta: { "io.modelcontextprotocol/clientCapabilities": undefined } }),
  },
  "method-removed": { modern: true, talk: (client) => client.ask("ping") },
  "message-invalid": { talk: (client) => client.send({ jsonrpc: "1.0", method: "notifications/x" }) },
  "arguments-invalid": {
    async talk(client) {
      await client.list("tools/list");
      await client.call("add", { b: 2 });
    },
  },
  "completion-reference": {
    talk: (client) => client.ask("completion/complete", { ref: { type: "prompt" }, argument }),
  },
};

async function useEverything(client, modern) {
  if (modern) await client.ask("subscriptions/listen", { notifications: { toolsListChanged: true } });
  else await Promise.all([client.ask("ping"), client.ask("logging/setLevel", { level: "info" })]);
  await client.call("add", { a: 1, b: 2 });
  await client.call("add", { a: "one", b: 2 });
  await client.call("echo", { text: "hi" });
  await client.list("prompts/list");
  await client.list("resources/list");
  await client.ask("resources/read", { uri: "note://readme" });
  await client.ask("resources/read", { uri: "note://gone" });
  await client.ask("prompts/get", { name: "greet" });
  await client.ask("completion/complete", { ref: { type: "ref/prompt", name: "review" }, argument });
}

async function record(sandbox, name, modern) {
  await session(sandbox, name, subject(name), (client) => useEverything(client, modern), { modern });
}

test("every rule has a case here and a row in the manual", async (t) => {
  const rules = (await scry(sandboxFor(t), ["check", "--rules", "--json"])).json();
  const covered = new Set(
    [FAULTS, CLIENT_FAULTS, HTTP_FAULTS, HTTP_CLIENT_FAULTS].flatMap(Object.keys).map(ruleOf),
  );
  assert.deepEqual([...covered].sort(), rules.map((rule) => rule.id).sort());
  const manual = readFileSync(new URL("../../docs/reference/checks.md", import.meta.url), "utf8");
  for (const { id, severity, side } of rules)
    assert.ok(manual.includes(`| \`${id}\` | ${severity} | ${side} |`), id);
});

test("the correct server trips no rule in either era, probed or recorded", async (t) => {
  const sandbox = sandboxFor(t);
  const probed = await scry(sandbox, ["check", "--json", ...CALLS, "--", ...subject()]);
  assert.equal(probed.code, 0);
  assert.deepEqual(probed.json().protocolVersions, ["2025-11-25", "2026-07-28"]);
  assert.deepEqual(besidesBadCall(probed.json()), []);
  await Promise.all([record(sandbox, "none", false), record(sandbox, "none", true)]);
  assert.deepEqual(besidesBadCall((await scry(sandbox, ["check", "--recorded", "--json"])).json()), []);
});

describe("a broken server trips its rule and no other", { concurrency: 3 }, () => {
  for (const [name, fault] of Object.entries(FAULTS)) {
    test(name, async (t) => {
      const sandbox = sandboxFor(t);
      const assertTripped = ({ code, json }, path) => {
        const others = besidesBadCall(json()).filter((rule) => !fault.also?.includes(rule));
        assert.deepEqual(others, [ruleOf(name)], path);
        const finding = json().findings.find((finding) => finding.rule === ruleOf(name));
        assert.equal(finding.side, fault.side ?? "server");
        assert.equal(code, finding.severity === "error" ? 1 : 0);
      };
      const timeout = fault.timeout ? ["--timeout", `${fault.timeout}`] : [];
      assertTripped(
        await scry(sandbox, ["check", "--json", ...timeout, ...CALLS, "--", ...subject(name)]),
        "probed",
      );
      if (fault.probeOnly) return;
      await record(sandbox, name, fault.modern ?? false);
      assertTripped(await scry(sandbox, ["check", "--recorded", "--json"]), "recorded");
    });
  }
});

describe("a broken client is blamed, and its server is not", { concurrency: 3 }, () => {
  for (const [rule, { modern, skipsOpening, talk }] of Object.entries(CLIENT_FAULTS)) {
    test(rule, async (t) => {
      const sandbox = sandboxFor(t);
      const client = talkTo(sandbox, "subject", subject(), { modern });
      if (!skipsOpening) await client.open();
      await talk(client);
      await client.close();
      const { findings } = (await scry(sandbox, ["check", "--recorded", "--json"])).json();
      assert.deepEqual(
        findings.map((finding) => [finding.rule, finding.side]),
        [[rule, "client"]],
      );
    });
  }
});
