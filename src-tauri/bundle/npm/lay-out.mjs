// Lays out two npm packages in FOLDER, for scripts/package-cli: the launcher, and PROGRAM for this platform.
//
//   node src-tauri/bundle/npm/lay-out.mjs PROGRAM VERSION FOLDER
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const NAME = "scry-relay";
/** Those that .github/workflows/release.yml builds. */
const RELEASED = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"];

const [program, version, folder] = process.argv.slice(2);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const platform = `${process.platform}-${process.arch}`;

function layOut(name, files, fields) {
  const root = join(folder, name);
  mkdirSync(root, { recursive: true });
  for (const file of [...files, here("../../../LICENSE")]) copyFileSync(file, join(root, basename(file)));
  const manifest = { name, version, license: "MIT", ...fields };
  writeFileSync(join(root, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

layOut(NAME, [here("scry.cjs"), here("README.md")], {
  description: "Records, attributes and checks the calls that agents make to MCP servers",
  keywords: ["mcp", "model-context-protocol", "inspector", "debugging"],
  bin: { scry: "scry.cjs" },
  engines: { node: ">=18" },
  optionalDependencies: Object.fromEntries([...RELEASED, platform].map((it) => [`${NAME}-${it}`, version])),
});
layOut(`${NAME}-${platform}`, [program], {
  description: `The program that ${NAME} starts on ${platform}`,
  os: [process.platform],
  cpu: [process.arch],
  libc: process.platform === "linux" ? ["glibc"] : undefined,
  // Yarn would otherwise keep the program in a zip file.
  preferUnplugged: true,
});
