// `scry serve agent` over a scripted model and small servers.
import { fileURLToPath } from "node:url";
import { sandboxFor } from "../serve/harness.mjs";
import { furnish, shopServer } from "../workbench/shop.mjs";
import { startProvider } from "./provider.mjs";

export const KEY = "a-key-of-no-known-shape";

export const tellingServer = (env = {}) => ({
  command: process.execPath,
  args: [fileURLToPath(new URL("telling-server.mjs", import.meta.url))],
  env,
});

export const changingServer = (env = {}, ...args) => ({
  command: process.execPath,
  args: [fileURLToPath(new URL("changing-server.mjs", import.meta.url)), ...args],
  env,
});

/** The model's key is in MODEL_KEY. `args` follow `scry serve agent`. */
export async function openAgent(t, api, script, options = {}) {
  const {
    args = ["--server", "shop", "--allow", "order"],
    servers = { shop: shopServer() },
    settings,
    env,
    way,
  } = options;
  const sandbox = sandboxFor(t);
  const project = furnish(sandbox, servers);
  const provider = await startProvider(api, script, { key: KEY });
  t.after(provider.close);
  provider.configure(sandbox, { keyVariable: "MODEL_KEY", ...settings });
  const connect = () => sandbox.connect(["agent", ...args], { ...way, env: { MODEL_KEY: KEY, ...env } });
  return { ...project, provider, requests: provider.requests, connect, client: await connect() };
}
