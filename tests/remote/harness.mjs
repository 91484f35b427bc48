import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { eventually } from "../window/harness/eventually.mjs";
import { binary, createSandbox } from "../window/harness/sandbox.mjs";
import { filesWith } from "../window/harness/stored.mjs";
import { furnish } from "../workbench/shop.mjs";

export const INITIALIZE = {
  id: "hello",
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "raw", version: "1" } },
};

/** Makes `script` the sandbox's browser. By default it follows the address that it is given. */
export function setBrowser(sandbox, script = "await fetch(process.argv[2]);") {
  sandbox.env.BROWSER = join(sandbox.root, "browser.mjs");
  writeFileSync(sandbox.env.BROWSER, `#!${process.execPath}\n${script}`, { mode: 0o755 });
}

/** A project with these configured servers, and two kinds of client for the bridge. */
export function openDesk(t, servers = {}) {
  const sandbox = createSandbox();
  const open = [];
  t.after(async () => {
    await Promise.allSettled(open.map((close) => close()));
    await sandbox.remove();
  });
  setBrowser(sandbox);
  const bridge = (url, flags, name = "kitchen") => [
    "relay",
    ...(name ? ["--name", name] : []),
    "--url",
    url,
    ...flags,
  ];

  return {
    ...furnish(sandbox, servers),
    /** The official client, in whichever era the server speaks. */
    async connect(url, { flags = [], env = {}, mode = "auto", listChanged } = {}) {
      const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } };
      const client = new Client({ name: "cook", version: "1.0.0" }, { ...options, listChanged });
      client.setRequestHandler("elicitation/create", async () => ({
        action: "accept",
        content: { milk: true },
      }));
      open.push(() => client.close());
      const entry = { command: binary("scry"), args: bridge(url, flags), env: { ...sandbox.env, ...env } };
      await client.connect(new StdioClientTransport({ ...entry, cwd: sandbox.project, stderr: "ignore" }));
      const call = async (name, input = {}, options = {}) =>
        (await client.callTool({ name, arguments: input }, options)).content[0].text;
      return { client, call };
    },
    /** Lines in and lines out. */
    pipe(url, { flags = [], env = {}, name } = {}) {
      const child = spawn(binary("scry"), bridge(url, flags, name), { env: { ...sandbox.env, ...env } });
      const [lines, exited] = [[], once(child, "close")];
      createInterface(child.stdout).on("line", (line) => lines.push(line));
      child.stderr.resume();
      open.push(() => child.kill() && exited);
      const say = (message) =>
        child.stdin.write(
          `${typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message })}\n`,
        );
      async function ask(message) {
        const from = lines.length;
        say(message);
        return eventually(() => JSON.parse(lines[from]));
      }
      return { child, lines, exited, say, ask };
    },
    filesWith: (...texts) => filesWith(sandbox, ...texts),
  };
}
