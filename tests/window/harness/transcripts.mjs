import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { relayed } from "./clients.mjs";
import { playSide, script } from "./recorded-side.mjs";

const FIXTURES = fileURLToPath(new URL("../../fixtures/claude-code-run", import.meta.url));
const TIMESTAMP = /(?<="timestamp":")[^"]+/g;

export const projectsDir = (sandbox) => join(sandbox.home, ".claude", "projects");

export function writeTranscript(sandbox, path, text) {
  const file = join(projectsDir(sandbox), path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** One of the recorded runs of Claude Code, "foreground" or "background", to play into a sandbox. */
export function recordedRun(sandbox, name) {
  const read = (...path) => readFileSync(join(FIXTURES, name, ...path), "utf8");
  const wire = join(FIXTURES, name, "wire.jsonl");
  return {
    expected: JSON.parse(read("expected.json")),

    async replayWire() {
      const { command, args } = relayed("everything", { command: process.execPath, args: [script, wire] });
      const relay = spawn(command, args, { cwd: sandbox.project, env: sandbox.env });
      await playSide(wire, "client_to_server", relay.stdout, relay.stdin);
      relay.stdin.end();
      assert.deepEqual(await once(relay, "exit"), [0, null]);
      sandbox.scry("index");
    },

    /** Moves the run into the sandbox's project and to `agoMs` before now, so that no test depends on the date. */
    writeTranscripts(agoMs = 600_000) {
      const shift = Date.now() - agoMs - Date.parse(JSON.parse(read("wire.jsonl").split("\n")[0]).time);
      const files = readdirSync(join(FIXTURES, name, "projects"), { recursive: true });
      for (const file of files.filter((file) => /\.jsonl?$/.test(file))) {
        const text = read("projects", file)
          .replaceAll("/home/dev/shop", sandbox.project)
          .replace(TIMESTAMP, (time) => new Date(Date.parse(time) + shift).toISOString());
        writeTranscript(sandbox, file, text);
      }
    },
  };
}

/** Writes one agent's transcript, step by step. Each step moves its clock on by `ms`. */
export class Speaker {
  #lines = [];
  #agents = [];

  /** `at` is in milliseconds since 1970. */
  constructor(sandbox, session, prompt, at, agent = null) {
    Object.assign(this, { sandbox, session, at, agent });
    this.#line("user", prompt);
  }

  think(thinking, ms) {
    return this.#reply({ type: "thinking", thinking }, ms, { thinkingDurationMs: ms });
  }

  say(text, ms = 1000) {
    return this.#reply({ type: "text", text }, ms);
  }

  use(name, input, { after = 1000, ms = 100, result = "ok", failed = false } = {}) {
    const id = this.#ask(name, input, after);
    this.at += ms;
    return this.#answer(id, result, failed);
  }

  /** Starts sub-agents side by side, each given as `[type, description, work]`, and waits for them. */
  delegate(...tasks) {
    const started = tasks.map(([agentType, description, work]) => {
      const toolUseId = this.#ask("Agent", { description, subagent_type: agentType }, 200);
      const agent = { id: `a${toolUseId}`, agentType, description, toolUseId, parentAgentId: this.agent?.id };
      const child = new Speaker(this.sandbox, this.session, `${description}.`, this.at, agent);
      work(child);
      return child;
    });
    for (const child of started.sort((a, b) => a.at - b.at)) {
      this.at = Math.max(this.at, child.at);
      this.#answer(child.agent.toolUseId, "done", false);
    }
    this.#agents.push(...started);
    return this;
  }

  save() {
    const { sandbox, session, agent } = this;
    const stem = agent ? `shop/${session}/subagents/agent-${agent.id}` : `shop/${session}`;
    if (agent) writeTranscript(sandbox, `${stem}.meta.json`, JSON.stringify(agent));
    writeTranscript(sandbox, `${stem}.jsonl`, this.#lines.join(""));
    for (const child of this.#agents) child.save();
  }

  #nextId() {
    return `${this.agent?.id ?? this.session}-${this.#lines.length}`;
  }

  #ask(name, input, ms) {
    const id = this.#nextId();
    this.#reply({ type: "tool_use", id, name, input }, ms);
    return id;
  }

  #answer(id, content, failed) {
    return this.#line("user", [{ type: "tool_result", tool_use_id: id, content, is_error: failed }]);
  }

  #reply(block, ms, facts) {
    this.at += ms;
    const usage = { input_tokens: 1200, output_tokens: 90, cache_read_input_tokens: 15_000 };
    return this.#line("assistant", [block], facts, { usage });
  }

  #line(role, content, facts, message) {
    const uuid = this.#nextId();
    const line = {
      type: role,
      uuid,
      timestamp: new Date(this.at).toISOString(),
      sessionId: this.session,
      promptId: role === "user" ? this.session : undefined,
      agentId: this.agent?.id,
      isSidechain: this.agent !== null,
      cwd: this.sandbox.project,
      message: { id: uuid, role, content, ...message },
      ...facts,
    };
    this.#lines.push(`${JSON.stringify(line)}\n`);
    return this;
  }
}
