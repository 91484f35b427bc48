import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary, createSandbox } from "../window/harness/sandbox.mjs";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("scry story prints the adventure, passes the manual's example and fails a broken one", (t) => {
  const { project, env, scry, remove } = createSandbox();
  t.after(remove);
  assert.equal(scry("story", "print"), read("src-tauri/crates/game/stories/nobody-told-the-bees.toml"));

  const [, example] = /```toml\n(.*?)```/s.exec(read("docs/reference/stories.md"));
  const check = (text, ...flags) => {
    if (text) writeFileSync(join(project, "a.toml"), text);
    return spawnSync(binary("scry"), ["story", "check", "a.toml", ...flags], {
      cwd: project,
      env,
      encoding: "utf8",
    });
  };
  const missing = check();
  assert.equal(missing.status, 2);
  assert.match(missing.stderr, /cannot read a\.toml/);
  assert.equal(
    check(example).stdout,
    "The Last Ferry: 4 scenes, 1 dice check, 2 endings.\nAn ending can be reached from each of its 10 states.\n",
  );
  const broken = check(example.replace('go = "bank"', 'go = "bnak"'), "--json");
  assert.equal(broken.status, 1);
  assert.deepEqual(JSON.parse(broken.stdout).errors, [
    {
      line: 43,
      place: "scene `brawl`, choice 2",
      message: "there is no scene called `bnak`. Did you mean `bank`?",
    },
  ]);
});
