// check.mjs INSTALLS RUNS NAME [--record]: runs one client and checks Scry's account. scripts/check-clients calls it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CLIENTS } from "./clients.mjs";
import { record } from "./recording.mjs";
import { run } from "./run.mjs";
import { commandsIn } from "./sandbox.mjs";
import { verify } from "./verify.mjs";

const [installs, runs, name, flag] = process.argv.slice(2);
const folder = join(runs, name);
const home = join(folder, "home");
const { scry, json } = commandsIn(home, join(home, "shop"));

await run(name, join(installs, name), folder, scry);
if (flag === "--record") record(name, folder);
scry("import", name);
const expected = JSON.parse(readFileSync(join(folder, "expected.json")));
const unknown = verify(name, expected, json);
console.log(
  `${CLIENTS[name].package} ${expected.version}: ${expected.calls.length} calls, ${unknown} without an agent`,
);
