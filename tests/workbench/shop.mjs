import { execFile } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { binary, createSandbox } from "../window/harness/sandbox.mjs";

const node = (path) => ({ command: process.execPath, args: [fileURLToPath(new URL(path, import.meta.url))] });

export const modernServer = node("../sdk/modern-server.mjs");
export const askingServer = node("asking-server.mjs");
export const shopServer = (FAULT = "") => ({ ...node("shop-server.mjs"), env: { FAULT } });

/** Helpers for a project whose `.mcp.json` has these servers. */
export function furnish(sandbox, servers) {
  const write = (name, text) => writeFileSync(join(sandbox.project, name), text);
  const configure = (mcpServers) => write(".mcp.json", JSON.stringify({ mcpServers }));
  configure(servers);
  /** Resolves whatever the exit code. */
  const run = (args, env = {}) =>
    new Promise((resolve) => {
      const options = { cwd: sandbox.project, env: { ...sandbox.env, ...env } };
      execFile(binary("scry"), args.map(String), options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  return {
    sandbox,
    write,
    configure,
    run,
    json: async (command, ...args) => JSON.parse((await run([command, "--json", ...args])).stdout),
    /** What the shop server has appended to "starts" or "orders". */
    logged(name) {
      const file = join(sandbox.project, `${name}.log`);
      return existsSync(file) ? readFileSync(file, "utf8").trim().split("\n").map(JSON.parse) : [];
    },
  };
}

export function openProject(t, servers) {
  const sandbox = createSandbox();
  t.after(sandbox.remove);
  return furnish(sandbox, servers);
}

/** An ended process that nobody has reaped yet counts as gone. */
export function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
