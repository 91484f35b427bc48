// Sessions recorded from real servers, played to the official SDKs and to `scry check`.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { test } from "node:test";
import { createDesk } from "../sharing/desk.mjs";
import { referenceServer, relayed } from "../window/harness/clients.mjs";
import { eventually } from "../window/harness/eventually.mjs";
import { connect, listen, mockOf, nodeServer, SDK_NAMES, says, tool, writeCapture } from "./harness.mjs";

const ERA_MEMBERS = ["resultType", "ttlMs", "cacheScope"];
const withoutEra = (results) =>
  results.map((result) => Object.entries(result).filter(([name]) => !ERA_MEMBERS.includes(name)));

async function record(desk, sdk, server, session) {
  const client = await connect(desk, sdk, relayed("subject", server));
  const seen = await session(client);
  await client.close();
  const file = desk.file("session.jsonl");
  await desk.text("export", "--output", file);
  return { file, seen };
}

async function eachWay(t, desk, file, body) {
  const url = await listen(desk, file);
  for (const sdk of SDK_NAMES) {
    for (const [transport, server] of Object.entries({ stdio: mockOf(file), http: url })) {
      await t.test(`${sdk}, ${transport}`, async () => {
        const client = await connect(desk, sdk, server);
        await body(client, sdk);
        assert.deepEqual(client.errors, []);
      });
    }
  }
  return url;
}

async function faults(desk, ...target) {
  const report = JSON.parse((await desk.run("check", "--json", ...target)).stdout);
  assert.equal(report.protocolVersions.length, 2);
  return report.findings.filter(({ severity }) => severity !== "info").map(({ message }) => message);
}

test("a legacy recording of the reference server", async (t) => {
  const desk = createDesk(t);
  const session = async (client) => {
    const lists = [
      client.listTools(),
      client.listPrompts(),
      client.listResources(),
      client.listResourceTemplates(),
    ];
    const seen = await Promise.all(lists);
    for (const { uri } of seen[2].resources) seen.push(await client.readResource({ uri }));
    const ref = { type: "ref/prompt", name: "completable-prompt" };
    seen.push(
      await client.getPrompt({ name: "simple-prompt" }),
      await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
      await client.complete({ ref, argument: { name: "department", value: "E" } }),
      await client.callTool({ name: "get-structured-content", arguments: { location: "Chicago" } }),
      await client.callTool({ name: "get-tiny-image" }),
      await client.callTool({ name: "get-sum", arguments: { a: "two" } }),
      await client.getPrompt({ name: "absent" }).catch(({ code }) => ({ code })),
    );
    return [{ ...client.getServerVersion(), instructions: client.getInstructions() }, ...seen];
  };
  const { file, seen } = await record(desk, "1.x", referenceServer("everything"), session);
  assert.deepEqual([seen.at(-2).isError, seen.at(-1).code], [true, -32602]);
  // The modern era has no `execution`, and its SDK drops it.
  const plain = (results) =>
    JSON.parse(
      JSON.stringify(withoutEra(results).map(Object.fromEntries), (key, value) =>
        key === "execution" ? undefined : value,
      ),
    );
  const url = await eachWay(t, desk, file, async (client) => {
    assert.deepEqual(plain(await session(client)), plain(seen));
    await assert.rejects(
      client.callTool({ name: "get-sum", arguments: { a: 2 } }),
      /a: recorded "two", sent 2/,
    );
  });

  await t.test("passes `scry check`", async () => {
    const { command, args } = mockOf(file);
    assert.deepEqual(await faults(desk, "--call", "get-tiny-image", "--", command, ...args), []);
    assert.deepEqual(await faults(desk, "--url", url.href), []);
  });
});

test("a modern recording of a stateful server plays from its start for each client", async (t) => {
  const desk = createDesk(t);
  const session = async (client) => {
    const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
    const names = async () => (await client.listTools()).tools.map(({ name }) => name).join();
    const before = [await names(), await call("read")];
    return [
      ...before,
      await call("write", { note: "tea" }),
      await names(),
      await call("read"),
      await call("read"),
    ];
  };
  const { file, seen } = await record(desk, "2.x modern", nodeServer("notes-server.mjs"), session);
  assert.deepEqual(seen, ["read,write", "none", "saved", "read,write,clear", "tea", "tea"]);
  const url = await eachWay(t, desk, file, async (client, sdk) => {
    const heard = [];
    client.fallbackNotificationHandler = async ({ method }) => heard.push(method);
    if (sdk === "2.x modern") await client.listen({ toolsListChanged: true });
    assert.deepEqual(await session(client), seen);
    assert.deepEqual(
      [client.getServerVersion().name, client.getInstructions()],
      ["notes", "Keep notes short."],
    );
    const { structuredContent } = await client.callTool({ name: "read" });
    assert.deepEqual(structuredContent, sdk === "2.x modern" ? ["tea"] : undefined);
    await eventually(() => assert.deepEqual(heard, ["notifications/tools/list_changed"]));
  });

  await t.test("with clients side by side", async () => {
    const ways = [
      ["1.x", ""],
      ["1.x", ""],
      ["2.x modern", "?a"],
      ["2.x modern", "?b"],
    ];
    const clients = await Promise.all(ways.map(([sdk, query]) => connect(desk, sdk, new URL(query, url))));
    assert.deepEqual(
      await Promise.all(clients.map(session)),
      ways.map(() => seen),
    );
  });

  await t.test("and passes `scry check`", async () => {
    assert.deepEqual(await faults(desk, "--call", "read", "--url", url.href), []);
  });
});

test("over HTTP it serves this machine only, and names a port that is taken", async (t) => {
  const desk = createDesk(t);
  const file = writeCapture(desk, [{ request: tool("say"), answer: says("hello") }]);
  const url = await listen(desk, file);
  const status = async (headers, path = url) => {
    const body = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"say"}}';
    const [response] = await once(
      request(new URL(path, url), { method: "POST", headers, agent: false }).end(body),
      "response",
    );
    return response.resume().statusCode;
  };
  assert.equal(url.hostname, "127.0.0.1");
  const refused = [
    { host: "shop.example" },
    { origin: "https://shop.example" },
    { "mcp-session-id": "other" },
  ];
  const statuses = await Promise.all([
    status({}),
    ...refused.map((headers) => status(headers)),
    status({}, "/"),
  ]);
  assert.deepEqual(statuses, [200, 403, 403, 404, 404]);
  const { code, stderr } = await desk.run("mock", file, "--http", url.port);
  assert.ok(code === 2 && stderr.includes(`port ${url.port} is in use`), stderr);
});
