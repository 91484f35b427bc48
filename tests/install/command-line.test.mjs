import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { eventually } from "../window/harness/eventually.mjs";
import { binary, createSandbox } from "../window/harness/sandbox.mjs";

const [, VERSION] = /^version = "(.*)"/m.exec(
  readFileSync(new URL("../../Cargo.toml", import.meta.url), "utf8"),
);

function open(t) {
  const sandbox = createSandbox();
  t.after(sandbox.remove);
  const run = (program, args, input = "") =>
    spawnSync(program, args, { cwd: sandbox.project, env: sandbox.env, encoding: "utf8", input });
  return { sandbox, run, log: join(sandbox.data, "scry.log") };
}

test("both programs tell their version, with no display and without making a data directory", (t) => {
  const { sandbox, run } = open(t);
  for (const name of ["scry", "scry-app"]) {
    const { status, stdout } = run(binary(name), ["--version"]);
    assert.deepEqual([status, stdout], [0, `${name} ${VERSION}\n`]);
  }
  assert.equal(existsSync(sandbox.data), false);
});

test("Tab in bash completes commands, flags, their values and files", (t) => {
  const { sandbox, run } = open(t);
  writeFileSync(join(sandbox.home, "completions"), sandbox.scry("completions", "bash"));
  writeFileSync(join(sandbox.project, "servers.json"), "{}");
  const completed = {
    "anal\tmcp-perf\t--da\ty\t": "analytics mcp-performance --days",
    "calls --so\tdur\t--js\t": "calls --sort duration --json",
    "imp\tcla\t--data\t": "import claude-code --data-dir",
    "export --format ot\t": "export --format otlp",
    "wrap serv\t": "wrap servers.json",
    "compl\tfi\t": "completions fish",
    // The watchdog is the relay's own business.
    "wat\t": "wat",
  };
  const typed = Object.keys(completed).map((keys) => `scry ${keys}\n`);
  const input = ['source ~/completions; scry() { echo "$*"; }\n', ...typed].join("");
  const { stdout } = run("setsid", ["--wait", "bash", "--norc", "-i"], input);
  assert.deepEqual(stdout.trim().split("\n"), Object.values(completed));
});

test("the other shells get their scripts, and an unknown one gets the list", (t) => {
  const { sandbox, run } = open(t);
  for (const shell of ["zsh", "fish", "powershell", "elvish"]) {
    assert.match(sandbox.scry("completions", shell), /dismiss-gaps/, shell);
  }
  const { status, stderr } = run(binary("scry"), ["completions", "csh"]);
  assert.equal(status, 2);
  assert.match(stderr, /bash, elvish, fish, powershell, zsh/);
});

test("a relay's indexer, which has no terminal, leaves its failure in a private log", async (t) => {
  const { sandbox, run, log } = open(t);
  mkdirSync(join(sandbox.data, "traces.db"), { recursive: true });
  assert.equal(run(binary("scry"), ["relay", "--", "cat"], '{"password":"hunter2"}\n').status, 0);
  const line = new RegExp(`^\\d{4}-\\S+Z scry index ${VERSION} \\[\\d+\\] cannot index: .*traces\\.db`);
  await eventually(() => assert.match(readFileSync(log, "utf8"), line));
  assert.doesNotMatch(readFileSync(log, "utf8"), /hunter2/);
  assert.equal(statSync(log).mode & 0o777, 0o600);
});

test("the window takes --verbose too", (t) => {
  const { run, log } = open(t);
  const { stderr } = run(binary("scry-app"), ["--verbose"]);
  for (const text of [stderr, readFileSync(log, "utf8")]) {
    assert.match(text, /ERROR scry_app: cannot open the window: .*display/);
  }
});

test("without a display the window says so, on stderr and in the log", (t) => {
  const { run, log } = open(t);
  const { status, stderr } = run(binary("scry-app"), []);
  assert.equal(status, 1);
  assert.match(stderr, /^scry-app: cannot open the window: .*display/m);
  assert.match(readFileSync(log, "utf8"), /cannot open the window: .*display/);
});
