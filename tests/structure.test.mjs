import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const root = new URL("../", import.meta.url);
const read = (path) => readFileSync(new URL(path, root), "utf8");
const page = read("docs/contributing/architecture.md");
const crates = readdirSync(new URL("src-tauri/crates/", root));

/** Each crate's floor in the architecture page's table, counted from the top. */
function floors() {
  const found = new Map();
  let floor = -1;
  const rows = page.split("| Floor | Crates | Job |")[1].split("\n\n")[0].split("\n").slice(2);
  for (const [, name, listed] of rows.map((row) => row.split("|"))) {
    if (name.trim()) floor += 1;
    for (const [, crate] of listed.matchAll(/`(\w+)`/g)) found.set(crate, floor);
  }
  return found;
}

function dependencies(manifest) {
  const section = read(manifest).split("\n[dependencies]\n")[1].split("\n[")[0];
  return [...section.matchAll(/^scry-(\w+)/gm)].map(([, name]) => name);
}

test("every crate is on a floor, and uses none above it", () => {
  const floor = floors();
  assert.deepEqual([...floor.keys()].sort(), crates);
  for (const crate of crates) {
    const above = dependencies(`src-tauri/crates/${crate}/Cargo.toml`).filter(
      (used) => floor.get(used) < floor.get(crate),
    );
    assert.deepEqual(above, [], crate);
  }
});

test("a front end reaches features and the store only through api", () => {
  const floor = floors();
  for (const manifest of [
    "Cargo.toml",
    "src-tauri/crates/cli/Cargo.toml",
    "src-tauri/crates/servers/Cargo.toml",
  ]) {
    const isBetween = (used) => floor.get(used) > floor.get("api") && floor.get(used) < floor.get("wire");
    assert.ok(dependencies(manifest).includes("api"));
    assert.deepEqual(dependencies(manifest).filter(isBetween), [], manifest);
  }
});

test("the way of a call names places that exist", () => {
  const places = [...page.matchAll(/^\| \d \| `([^`]+)`/gm)].map(([, path]) => path);
  assert.ok(places.length > 5);
  const exists = (path) =>
    ["", "src-tauri/crates/"].some((folder) => existsSync(new URL(folder + path, root)));
  assert.deepEqual(
    places.filter((path) => !exists(path)),
    [],
  );
});

test("the linter keeps the UI's features apart, and its shared folders below them", (t) => {
  const refused = {
    "features/a/sibling.ts": "../b/view",
    "features/a/part/sibling.ts": "../../b/view",
    "features/a/part/deep/sibling.ts": "../../../b/part/view",
    "features/a/around.ts": "../../features/b/view",
    "features/a/app.ts": "../../app/App",
    "components/feature.ts": "../features/a/view",
    "components/part/app.ts": "../../app/App",
    "lib/feature.ts": "../features/a/view",
    "lib/part/component.ts": "../../components/Button",
  };
  const allowed = {
    "app/feature.ts": "../features/a/view",
    "features/a/shared.ts": "../../components/Button",
    "features/a/part/own.ts": "../other/view",
    "features/a/part/deep/shared.ts": "../../../../lib/data/ipc",
    "components/shared.ts": "../lib/data/ipc",
  };
  const folder = mkdtempSync(join(tmpdir(), "scry-lint-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(
    join(folder, "biome.json"),
    JSON.stringify({ overrides: JSON.parse(read("biome.json")).overrides }),
  );
  for (const [path, imported] of Object.entries({ ...refused, ...allowed })) {
    const file = join(folder, "ui/src", path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `export { thing } from "${imported}";\n`);
  }
  const biome = fileURLToPath(new URL("node_modules/.bin/biome", root));
  const { stdout } = spawnSync(biome, ["lint", "--reporter=github"], { cwd: folder, encoding: "utf8" });
  const named = [...stdout.matchAll(/noRestrictedImports,file=[^,]*ui\/src\/([^,]+)/g)].map(
    ([, path]) => path,
  );
  assert.deepEqual(named.sort(), Object.keys(refused).sort());
});
