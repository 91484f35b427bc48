// What the probe says, word for word, on each side of the line between a fault and none.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { fileURLToPath } from "node:url";
import { sandboxFor, scry, session } from "./harness.mjs";

/** These servers make no effort to refuse what they should. */
const IGNORED = /^(feature-absent|parse-error-code|tool-unknown-code|version-unchecked|meta-unchecked)$/;
const SCRIPT = fileURLToPath(new URL("scripted.mjs", import.meta.url));
const scripted = (replies) => [process.execPath, SCRIPT, JSON.stringify(replies)];
/** A string that ends in `n` is written as a number. */
const result = (value) => `"result":${JSON.stringify(value).replace(/"([\d.]+)n"/g, "$1")}`;
const error = (code) => `"error":{"code":${code},"message":"No"}`;
const greeting = (protocolVersion, capabilities = { tools: {} }) =>
  result({ protocolVersion, capabilities, serverInfo: { name: "s", version: "1" } });
const echo = { name: "echo", description: "Says it back.", inputSchema: { type: "object" } };
const listing = (fields) => ({
  initialize: greeting("2025-11-25"),
  ping: result({}),
  "tools/list": result({ tools: [{ ...echo, ...fields }] }),
});
const answering = (reply, fields) => ({ ...listing(fields), "tools/call": reply });
const block = (block) => answering(result({ content: [block] }));
const image = (data) => block({ type: "image", data, mimeType: "image/png" });
const link = block({ type: "resource_link", uri: "a://b", name: "b" });
const unique = (items) =>
  answering(result({ content: [{ type: "text", text: "" }], structuredContent: { items } }), {
    outputSchema: { type: "object", properties: { items: { uniqueItems: true } } },
  });
const prompting = (code) => ({
  initialize: greeting("2025-11-25", { prompts: {}, completions: {} }),
  ping: result({}),
  "prompts/list": result({ prompts: [{ name: "p", arguments: [{ name: "a" }] }] }),
  "prompts/get": error(code),
  "completion/complete": error(code),
});
const complete = (fields) => result({ resultType: "complete", ttlMs: 0, cacheScope: "public", ...fields });
const discovery = (version, more) =>
  complete({ supportedVersions: [version], capabilities: { tools: {}, ...more } });
const done = (capabilities) => ({
  "server/discover": discovery("2026-07-28", capabilities),
  "tools/list": complete({ resultType: "done", tools: 5 }),
});
const NOT_BASE64 = "server: The result of `echo` has an `image` block whose `data` is not base64";

/** Each is the server's replies, then its findings. `echo` is called if `tools/call` has a reply. */
const CASES = {
  "a tool's members": [
    listing({ title: 3, outputSchema: null, icons: [{ src: "a:b", sizes: "any" }], unheardOf: null }),
    "server: In the definition of `echo`, `/icons/*/sizes` is not an array",
    "server: In the definition of `echo`, `/outputSchema` is null, not an object",
    "server: In the definition of `echo`, `/title` is not a string",
  ],
  "a result's members": [
    answering(
      result({
        content: [{ type: "text", text: "", annotations: { priority: 2 }, mimeType: null }],
        isError: null,
        structuredContent: null,
      }),
    ),
    "server: In the result of `echo`, `/content/*/annotations/priority` is not a number from 0 to 1",
    "server: In the result of `echo`, `/structuredContent` is null, not an object",
    "server: In the result of `tools/call`, `/isError` is null, not a boolean",
  ],
  "base64 in lines": [image("AAAA\nAA==")],
  "base64 without padding": [image("AAA")],
  "a data URL": [image("data:image/png;base64,AAAA"), NOT_BASE64],
  "base64 in joined pieces": [image("AA==AA=="), NOT_BASE64],
  "a link": [link],
  "a link before there were any": [
    { ...link, initialize: greeting("2024-11-05") },
    "server: The result of `echo` has a block of the type `resource_link`, which revision 2024-11-05 does not have",
  ],
  "a name with an escape, beside a secret": [
    listing({ name: 'say"it', description: `Use ghp_${"a1B2c3".repeat(6)}` }),
    'server: The name `say"it` has a character that is not allowed',
  ],
  "integers that round alike": [unique(["100000000000000000001n", "100000000000000000002n"])],
  "decimals that round alike": [unique(["0.100000000000000000001n", "0.100000000000000000002n"])],
  "equal numbers, beside digits in a string": [
    unique(["18446744073709551615n", "18446744073709551615n", '"100000000000000000001']),
    "server: In the `structuredContent` of `echo`, `/items` breaks the schema's `uniqueItems`",
  ],
  "a call that fails": [answering(error(-32603)), "server: The call of `echo` got the error -32603"],
  "a mistyped tool": [
    answering(error(-32602), { name: "other" }),
    "client: The call of `echo` got the error -32602: the server lists no such tool",
  ],
  "a mistyped tool, refused in a result": [
    answering(result({ content: [], isError: true }), { name: "other" }),
    "client: The call of `echo` got a result with `isError`: the server lists no such tool",
  ],
  "a tool that needs a task": [
    answering(error(-32601), { execution: { taskSupport: "required" } }),
    "client: The call of `echo` got the error -32601: it runs only as a task",
  ],
  "a prompt that refuses the probe's arguments": [prompting(-32602)],
  "a prompt that breaks": [
    prompting(-32603),
    "server: Completing an argument of prompt 1 of the list got the error -32603",
    "server: Getting prompt 1 of the list got the error -32603",
  ],
  "no discovery": [
    { "tools/list": complete({ tools: [] }) },
    "server: The server speaks this revision, but has no `server/discover`",
  ],
  "neither opening": [
    {},
    "server: `initialize` got the error -32601, and the other protocol versions did not initialize either",
    "server: `server/discover` got the error -32601, and the other protocol versions did not initialize either",
  ],
  "discovery of another version": [
    { "server/discover": discovery("2025-11-25") },
    "server: `initialize` got the error -32601, and the other protocol versions did not initialize either",
    "server: `server/discover` does not list 2026-07-28 in `supportedVersions`",
  ],
  "discovery of the version that the handshake opens": [
    { ...listing(), "server/discover": discovery("2025-11-25") },
  ],
  "a result type of no extension": [
    done({ extensions: {} }),
    "server: The result of `tools/list` has no array `tools`",
    "server: The result of `tools/list` has the type `done`",
  ],
  "a result type of an extension": [done({ extensions: { "com.example/done": {} } })],
};

async function verdict(t, replies, ...options) {
  const call = replies["tools/call"] ? ["--call", "echo"] : [];
  const { json } = await scry(sandboxFor(t), [
    "check",
    "--json",
    ...call,
    ...options,
    "--",
    ...scripted(replies),
  ]);
  const findings = json().findings.filter(({ rule }) => !IGNORED.test(rule));
  return findings.map(({ side, message }) => `${side}: ${message}`).sort();
}

describe("the probe's verdict on", { concurrency: 3 }, () => {
  for (const [name, [replies, ...expected]] of Object.entries(CASES)) {
    test(name, async (t) => assert.deepEqual(await verdict(t, replies), expected));
  }

  test("a call that reports progress, which only the overall limit ends", async (t) => {
    assert.deepEqual(await verdict(t, answering("progress"), "--timeout", "3"), [
      "server: The checks were stopped at `tools/call`, after 9 s in all",
    ]);
  });
});

test("a change in the last digit of a long number is a change", async (t) => {
  const sandbox = sandboxFor(t);
  for (const maximum of ["100000000000000000001n", "100000000000000000002n"]) {
    await session(sandbox, "long", scripted(listing({ inputSchema: { type: "object", maximum } })));
  }
  const { code, stdout } = await scry(sandbox, ["changes"]);
  assert.equal(code, 1);
  assert.match(stdout, /100000000000000000001[\s\S]*100000000000000000002/);
});
