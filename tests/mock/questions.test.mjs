// A call in which the server asked its client something.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { test } from "node:test";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { createDesk } from "../sharing/desk.mjs";
import { relayed } from "../window/harness/clients.mjs";
import { connect, listen, mockOf, nodeServer } from "./harness.mjs";

const SURE = { action: "accept", content: { sure: true } };

/** Gives a function that calls `deploy` with an answer, and says what was asked and what came of it. */
async function deployer(desk, sdk, server) {
  const client = await connect(desk, sdk, server, { elicitation: { form: {} } });
  const deploy = async (answer) => {
    const asked = [];
    const onQuestion = ({ params }) => asked.push(params.message) && answer;
    client.setRequestHandler(sdk === "1.x" ? ElicitRequestSchema : "elicitation/create", onQuestion);
    const result = await client.callTool({ name: "deploy" }).catch((error) => error);
    return [...asked, result.content?.[0].text ?? result.data?.reason ?? result];
  };
  return { client, deploy };
}

for (const [recorder, ways] of [
  ["2.x modern", { "1.x": "http", "2.x modern": "stdio" }],
  ["1.x", { "1.x": "stdio", "2.x modern": "http" }],
]) {
  test(`a question that ${recorder} recorded is in the bug report, and the mock wants its answer`, async (t) => {
    const desk = createDesk(t);
    const recording = await deployer(
      desk,
      recorder,
      relayed("subject", nodeServer("../sdk/modern-server.mjs")),
    );
    assert.deepEqual(await recording.deploy(SURE), ["Deploy now?", "deployed"]);
    await recording.client.close();
    const file = desk.file("session.jsonl");
    await desk.text("export", "tool:deploy", "--output", file);

    const report = await desk.text("export", "tool:deploy", "--format", "markdown");
    const env = { ...desk.sandbox.env, PATH: dirname(mockOf().command) + delimiter + desk.sandbox.env.PATH };
    const command = /```sh\n(.*?)\n```/s.exec(report)[1];
    assert.match(
      execFileSync("sh", ["-c", command], { env, stdio: "pipe", encoding: "utf8" }),
      /^same .*deploy/,
    );

    const servers = { stdio: mockOf(file), http: await listen(desk, file) };
    for (const [sdk, transport] of Object.entries(ways)) {
      const { client, deploy } = await deployer(desk, sdk, servers[transport]);
      assert.deepEqual(await deploy({ action: "decline" }), ["Deploy now?", "other-answer"], sdk);
      assert.deepEqual(await deploy(SURE), ["Deploy now?", "deployed"], sdk);
      assert.deepEqual(client.errors, []);
    }
    const unable = await connect(desk, "1.x", servers.http);
    assert.equal((await unable.callTool({ name: "deploy" })).content[0].text, "deployed");
  });
}
