// A stateful server whose ids, times and folders are new on each run. FAULT in its
// environment plants one regression.
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { appendFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const { FAULT, PASSWORD = "" } = process.env;
const write = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (text) => ({ content: [{ type: "text", text }] });
const failure = (message) => ({ ...text(message), isError: true });
const notes = new Map();
const folders = new Set();
const token = randomBytes(24).toString("hex");
let onAnswer;

const tools = {
  create({ title }) {
    appendFileSync("writes.log", `${JSON.stringify(title)}\n`);
    const id = FAULT === "id-format" ? `note_${randomBytes(6).toString("hex")}` : randomUUID();
    const hash = createHash("md5").update(FAULT === "hash" ? `${title}\n` : title);
    const due = FAULT === "stored-date" ? "2020-01-02T00:00:00.000Z" : "2020-01-01T00:00:00.000Z";
    const note = { id, title, hash: hash.digest("hex"), due, createdAt: new Date().toISOString() };
    notes.set(id, note);
    return { ...text(`Created ${id} on ${new Date()}`), structuredContent: note };
  },
  get({ id }) {
    const note = notes.get(id);
    if (!note) return FAULT === "no-failure" ? text("{}") : failure(`There is no note ${id}`);
    const changes = {
      "wrong-id": { id: [...notes.keys()].at(-1) },
      "time-moves": { createdAt: new Date().toISOString() },
      "new-field": { seenAt: Date.now() },
      markup: { title: '<a href="x">]]>&\u0000\u001b[2J\uffff\ud800' },
    };
    return text(JSON.stringify({ ...note, ...changes[FAULT] }, null, 2));
  },
  async list() {
    if (FAULT === "crash") {
      console.error("TypeError: notes is not iterable");
      process.exit(3);
    }
    if (FAULT === "hang") await new Promise(() => console.error("waiting for a lock"));
    if (FAULT === "slow") await new Promise((resolve) => setTimeout(resolve, 700));
    const ids = [...notes.keys()];
    if (FAULT === "swap") ids.reverse();
    return text(`${ids.length + (FAULT === "count")} notes: ${ids.join(", ")}`);
  },
  export() {
    const folder = mkdtempSync(join(process.env.HOME, "..", "tmp"));
    folders.add(folder);
    return text(`Exported to ${folder}/notes.json`);
  },
  check: ({ path }) => (folders.has(join(path, "..")) ? text("whole") : failure("no such export")),
  login({ password }) {
    console.error(`login with ${password}`);
    return password === PASSWORD ? text(JSON.stringify({ token })) : failure(`${password} is wrong`);
  },
  whoami: (given) => (given.token === token ? text("admin") : failure("not signed in")),
  async purge() {
    if (FAULT === "never-asks") return text("purged");
    const requestedSchema = { type: "object", properties: { sure: { type: "boolean" } } };
    write({ id: "sure", method: "elicitation/create", params: { message: "Sure?", requestedSchema } });
    const answer = await new Promise((resolve) => {
      onAnswer = resolve;
    });
    return text(answer?.content?.sure ? "purged" : "kept");
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: "notes", version: "1.0.0" },
  }),
  "tools/list": () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      inputSchema: { type: "object", ...(FAULT === "schema" && name === "get" && { required: ["key"] }) },
      annotations: { readOnlyHint: ["get", "list", "check"].includes(name) },
    })),
  }),
  "tools/call": (params) => tools[params.name](params.arguments),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: notes.get(uri.split("/")[2])?.title ?? "" }] }),
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) onAnswer(result);
  else if (methods[method]) write({ id, result: await methods[method](params) });
  else if (id !== undefined) write({ id, error: { code: -32601, message: "Method not found" } });
});
