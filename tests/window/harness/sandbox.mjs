import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { eventually } from "./eventually.mjs";

const repo = fileURLToPath(new URL("../../..", import.meta.url));
const { SCRY_BIN_DIR, CARGO_TARGET_DIR } = process.env;
const isWindows = process.platform === "win32";
const binDir = resolve(repo, SCRY_BIN_DIR || join(CARGO_TARGET_DIR || "target", "debug"));

export function binary(name) {
  const path = join(binDir, isWindows ? `${name}.exe` : name);
  if (!existsSync(path)) throw new Error(`${path} is missing. Run: npm run build -w ui && cargo build`);
  return path;
}

/**
 * A scratch home, data directory and project. Scry edits client configs, so whatever a test starts
 * gets `env` and nothing of the real environment but PATH.
 */
export function createSandbox({ project: projectPath = "shop", folder } = {}) {
  const root = realpathSync.native(folder ?? mkdtempSync(join(tmpdir(), "scry-window-")));
  const home = join(root, "home");
  const project = join(home, projectPath);
  const data = join(root, "data");
  mkdirSync(project, { recursive: true });
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    SCRY_DATA_DIR: data,
    SCRY_SYSTEM_ROOT: join(root, "system"),
    TZ: "UTC",
    LANG: "C.UTF-8",
    ...(isWindows && {
      SystemRoot: process.env.SystemRoot,
      USERPROFILE: home,
      APPDATA: join(home, "AppData/Roaming"),
      LOCALAPPDATA: join(home, "AppData/Local"),
    }),
  };
  return {
    root,
    home,
    project,
    data,
    env,
    /** Runs `scry` in the project and returns its stdout. */
    scry: (...args) =>
      execFileSync(binary("scry"), args, {
        cwd: project,
        env,
        encoding: "utf8",
        stdio: "pipe",
        maxBuffer: 2 ** 28,
      }),
    // A relay's last `scry index` may still be writing.
    remove: () => eventually(() => rmSync(root, { recursive: true, force: true })),
  };
}
