// Each expected finding here has been read against the specification.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { connect, referenceServer, relayed } from "../window/harness/clients.mjs";
import { rulesOf, sandboxFor, scry } from "./harness.mjs";

const python = fileURLToPath(new URL("../../target/python/bin/python", import.meta.url));

/** The SDK ignores a malformed line, and answers an unknown tool with `isError` rather than -32602. */
const SDK_WARNINGS = ["parse-error-code", "tool-unknown-code"];

const SERVERS = {
  everything: {
    entry: () => referenceServer("everything"),
    calls: [
      ["get-structured-content", { location: "Chicago" }],
      ["get-tiny-image", {}],
      ["get-resource-links", {}],
      ["trigger-long-running-operation", { duration: 0.1, steps: 3 }],
    ],
    findings: SDK_WARNINGS,
  },
  filesystem: {
    entry: (sandbox) => referenceServer("filesystem", sandbox.project),
    calls: [
      ["list_allowed_directories", {}],
      ["read_text_file", { path: "missing.txt" }],
    ],
    findings: ["call-unfinished", "feature-absent", ...SDK_WARNINGS],
  },
  memory: {
    entry: () => referenceServer("memory"),
    calls: [["read_graph", {}]],
    findings: ["feature-absent", ...SDK_WARNINGS],
  },
  time: {
    entry() {
      assert.ok(existsSync(python), `${python} is missing. scripts/test installs it`);
      return { command: python, args: ["-m", "mcp_server_time"] };
    },
    calls: [
      ["get_current_time", { timezone: "Europe/Warsaw" }],
      ["get_current_time", { timezone: "Nowhere/Else" }],
    ],
    findings: ["call-unfinished", "feature-absent", "parse-error-code"],
  },
  "the TypeScript SDK 2, in both eras": {
    entry: () => ({
      command: process.execPath,
      args: [fileURLToPath(new URL("../sdk/modern-server.mjs", import.meta.url))],
    }),
    calls: [],
    // It checks the version only until the connection has settled on an era.
    findings: ["feature-absent", "parse-error-code", "tool-undescribed", "version-unchecked"],
  },
};

describe("an official server gets no error", { concurrency: 2 }, () => {
  for (const [name, { entry, calls, findings }] of Object.entries(SERVERS)) {
    test(name, async (t) => {
      const sandbox = sandboxFor(t);
      const { command, args } = entry(sandbox);
      const asked = calls.flatMap(([tool, args]) => ["--call", `${tool}=${JSON.stringify(args)}`]);
      const probed = await scry(sandbox, ["check", "--json", ...asked, "--", command, ...args]);
      assert.deepEqual(rulesOf(probed.json()), findings);
      assert.equal(probed.code, 0);

      const client = await connect(sandbox, relayed(name, { command, args }));
      await client.listTools();
      for (const [name, args] of calls)
        await client.callTool({ name, arguments: args }, undefined, { onprogress() {} });
      await client.close();
      const recorded = await scry(sandbox, ["check", "--recorded", "--server", name, "--json"]);
      assert.deepEqual(
        recorded.json().findings.filter((finding) => finding.severity !== "info"),
        [],
      );
    });
  }
});
