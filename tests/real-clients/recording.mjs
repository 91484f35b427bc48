// A run as a fixture, and the way back: its history into a home, and its traffic into a journal.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { CLIENTS } from "./clients.mjs";
import { write } from "./run.mjs";

const fixture = (name) => new URL(`../fixtures/real-clients/${name}`, import.meta.url).pathname;
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
const python = (program, file, input) =>
  execFileSync("python3", ["-c", program, file], { input, encoding: "utf8" });

/** A database is kept as lines of JSON: a table's definition, then its rows. */
const DUMP = `import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
for table in ["project", "session", "message", "part"]:
    print(json.dumps({"sql": db.execute("SELECT sql FROM sqlite_master WHERE name = ?", [table]).fetchone()[0]}))
    for row in db.execute(f"SELECT * FROM {table}"):
        print(json.dumps({"table": table, "row": [json.loads(it) if str(it).startswith("{") else it for it in row]}))`;
const LOAD = `import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA journal_mode = WAL")
for line in map(json.loads, sys.stdin):
    row = [json.dumps(it, separators=(",", ":")) if isinstance(it, dict) else it for it in line.get("row", [])]
    db.execute(line.get("sql") or f"INSERT INTO {line['table']} VALUES ({','.join('?' * len(row))})", row)
db.commit()
db.close()`;

/** Rows of the long result, however deeply they are quoted, become `{{FIRST-LAST the rest of a row}}`. */
const fold = (text) =>
  text.replace(
    /order (\d{5})(: one [^:]{20,70}?Monday\\+n)(?:order (\d{5})\2)+/g,
    (all, first, rest, last) => {
      const folded = `{{${Number(first)}-${Number(last)}${rest}}}`;
      return unfold(folded) === all ? folded : all;
    },
  );
const unfold = (text) =>
  text.replace(/\{\{(\d+)-(\d+)(: one .*?)\}\}/g, (_, first, last, rest) =>
    Array.from(
      { length: last - first + 1 },
      (_, at) => `order ${String(Number(first) + at).padStart(5, "0")}${rest}`,
    ).join(""),
  );

/** The scenario's own words. Any other long text is the client's, such as its system prompt. */
const OWN_WORDS = /order 0|no such order|The lamp|kettle|CREATE TABLE/;

/** Copies of what the client sent to the model. */
const PROMPT_LINES = /"type":"(system\.message|api-request[a-z-]*|prompt_snapshot|skill_listing)"/;

function shorten(line) {
  const cut = (key, value) => {
    if (typeof value === "string" && value.length > 240 && !OWN_WORDS.test(value))
      return `${value.slice(0, 24)}…`;
    return /tools|schema|skills/i.test(key) && JSON.stringify(value ?? "").length > 1000 ? [] : value;
  };
  return JSON.stringify(JSON.parse(line), cut);
}

/** Writes the run in `folder` as the client's fixture. */
export function record(name, folder) {
  const home = join(folder, "home");
  const dashed = (path) => path.replace(/[^A-Za-z0-9]/g, "-");
  const places = [
    [home, "/home/user"],
    [dashed(home), "-home-user"],
    [folder, ""],
    [dirname(process.execPath), "/usr/bin"],
    [import.meta.dirname, "/opt/shop"],
  ];
  const moved = (text) => places.reduce((text, [from, to]) => text.replaceAll(from, to), text);
  const keep = (path, text) => write(join(fixture(name), moved(path)), fold(moved(text)));
  const lines = (text) =>
    `${text
      .trim()
      .split("\n")
      .filter((line) => !PROMPT_LINES.test(line))
      .map(shorten)
      .join("\n")}\n`;

  rmSync(fixture(name), { recursive: true, force: true });
  for (const path of ["expected.json", "wire.jsonl"]) keep(path, readFileSync(join(folder, path), "utf8"));
  for (const path of filesIn(home).filter((path) => CLIENTS[name].history.test(path))) {
    const text = path.endsWith(".db")
      ? python(DUMP, join(home, path))
      : readFileSync(join(home, path), "utf8");
    keep(join("home", path), /\.(db|jsonl)$/.test(path) ? lines(moved(text)) : text);
  }
}

const read = (name, path) => unfold(readFileSync(join(fixture(name), path), "utf8"));

export const expectedOf = (name) => JSON.parse(read(name, "expected.json"));

export function playHistory(name, home, edit = String) {
  for (const path of filesIn(join(fixture(name), "home"))) {
    const [file, text] = [join(home, path), edit(read(name, join("home", path)))];
    mkdirSync(dirname(file), { recursive: true });
    if (path.endsWith(".db")) python(LOAD, file, text);
    else writeFileSync(file, text);
  }
}

/** A join by content goes by time, so the journal is written with the run's own times, which no relay would give. */
export function playWire(name, data, edit = String) {
  const entries = edit(read(name, "wire.jsonl")).trim().split("\n").map(JSON.parse);
  const micros = ({ time }) => Date.parse(time) * 1000;
  mkdirSync(join(data, "journal"), { recursive: true });
  for (const start of entries.filter((entry) => entry.cwd)) {
    const { server, cwd, sessionHint } = start;
    const connection = `${micros(start).toString(16).padStart(14, "0")}${start.connection}`;
    const header = {
      connection,
      server,
      transport: "stdio",
      command: [server],
      cwd,
      project: cwd,
      sessionHint,
      startedAt: micros(start),
    };
    const lines = entries.filter((entry) => entry.connection === start.connection && entry.line);
    const last = lines.at(-1) ?? start;
    const ending = [
      [8, last, '{"stopRequested":{"signal":null}}'],
      [9, last, '{"exit":{"code":0,"signal":null}}'],
      [2, last, ""],
    ];
    const records = [
      [1, start, JSON.stringify(header)],
      ...lines.map((entry) => [entry.direction === "client_to_server" ? 3 : 4, entry, `${entry.line}\n`]),
      ...(CLIENTS[name].killsServers ? [] : ending),
    ];
    let segment = Buffer.from("SCRYJRNL\x01\0\0\0", "latin1");
    for (const [kind, entry, text] of records) {
      const [head, body] = [Buffer.alloc(29, kind), Buffer.from(text)];
      head.writeUInt32LE(body.length, 1);
      head.writeBigUInt64LE(BigInt(micros(entry)), 5);
      head.writeBigUInt64LE(BigInt((micros(entry) - micros(start)) * 1000), 13);
      head.writeUInt32LE(crc32(body), 21);
      head.writeUInt32LE((crc32(head.subarray(0, 25)) ^ segment.length) >>> 0, 25);
      segment = Buffer.concat([segment, head, body]);
    }
    writeFileSync(join(data, "journal", `${connection}.000000.seg`), segment);
  }
}
