import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const program = resolve(
  process.env.SCRY_BIN_DIR ?? new URL("../../target/debug", import.meta.url).pathname,
  "scry",
);

/** Runs `scry` with nothing but this home, and parses what it prints with `--json`. */
export function commandsIn(home, cwd = home) {
  const env = { PATH: process.env.PATH, HOME: home, SCRY_SYSTEM_ROOT: join(home, "system") };
  const scry = (...args) => execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });
  return { scry, json: (...args) => JSON.parse(scry(...args, "--json")) };
}

export function sandbox(t) {
  const home = mkdtempSync(join(tmpdir(), "scry-"));
  t.after(() => rmSync(home, { recursive: true }));
  return { home, data: join(home, ".local/share/scry"), ...commandsIn(home) };
}
