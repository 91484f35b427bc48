//! Much history, made of copies of the recorded runs with fresh ids.
//!
//! Claude Code's run has about 16 KB for each MCP call. The other clients' runs are abridged, and little but short MCP
//! calls. So in four copies of five their tools become the client's own, and those that take notes return source code.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rusqlite::{Connection, params_from_iter, types::Value as Sql};
use serde_json::Value;

const TURNS_PER_SESSION: u64 = 20;
const TURNS_PER_RUN: u64 = 2;
const NOTED: &str = "Noted: ";
const SOURCE_BYTES: usize = 8 << 10;

pub struct Client {
    pub id: &'static str,
    /// In the home.
    pub folder: &'static str,
    pub megabytes: usize,
    /// The members that hold an id.
    ids: &'static [&'static str],
    /// What makes a server's tool one of its own.
    built_in: &'static [(&'static str, &'static str)],
}

#[rustfmt::skip]
pub const CLIENTS: [Client; 6] = [
    Client {
        id: "claude-code", folder: ".claude/projects", megabytes: 1000,
        ids: &["uuid", "promptId", "id", "tool_use_id", "toolUseId", "agentId", "parentAgentId"],
        built_in: &[],
    },
    Client {
        id: "codex", folder: ".codex", megabytes: 300,
        ids: &["id", "call_id", "session_id", "turn_id", "root_turn_id", "parent_thread_id", "agent_thread_id"],
        built_in: &[("McpToolCall", "CommandExecution"), ("mcp__", "")],
    },
    Client {
        id: "copilot", folder: ".copilot", megabytes: 300,
        ids: &["id", "sessionId", "agentId", "parentId", "toolCallId", "parentToolCallId"],
        built_in: &[("mcpServerName", "group")],
    },
    Client {
        id: "gemini", folder: ".gemini", megabytes: 300,
        ids: &["id", "sessionId", "agentId"],
        built_in: &[(" MCP Server)", ")")],
    },
    Client {
        id: "opencode", folder: ".local/share/opencode", megabytes: 300,
        ids: &[],
        built_in: &[("shop_", ""), ("depot_", ""), ("stock_json", "stock")],
    },
    Client {
        id: "qwen", folder: ".qwen", megabytes: 300,
        ids: &["uuid", "id", "sessionId", "agentId", "parentAgentId", "toolUseId"],
        built_in: &[("mcp__", "")],
    },
];

/// Returns how many turns it wrote.
pub fn generate(client: &Client, home: &Path, bytes: usize, is_dense: bool) -> u64 {
    let (target, fixtures) =
        (home.join(client.folder), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"));
    let run = fixtures.join("real-clients").join(client.id).join("home").join(client.folder);
    let source = include_str!("history.rs").repeat(4);
    let source =
        Value::from(&source[..source.floor_char_boundary(SOURCE_BYTES)]).to_string().replace('§', "");
    let as_built_in = |text: &str| {
        let text = client.built_in.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        text.replace(NOTED, &source[1..source.len() - 1])
    };
    let is_mcp = |copy: u64| is_dense || copy.is_multiple_of(5);
    match client.id {
        "claude-code" => {
            of_claude_code(&fixtures.join("claude-code-run/foreground/projects"), &target, client.ids, bytes)
        }
        "opencode" => of_database(&run, &target, bytes, is_mcp, as_built_in),
        _ => {
            let read = |path: PathBuf| {
                let text = marked(fs::read_to_string(&path).unwrap(), client.ids);
                (marked_path(path.strip_prefix(&run).unwrap()), [as_built_in(&text), text])
            };
            of_files(&Vec::from_iter(files(&run).into_iter().map(read)), &target, bytes, is_mcp)
        }
    }
}

/// Each original has its path, and its text with built-in tools and with a server's.
fn of_files(
    originals: &[(String, [String; 2])],
    target: &Path,
    bytes: usize,
    is_mcp: impl Fn(u64) -> bool,
) -> u64 {
    assert!(originals.iter().any(|(_, [_, text])| text.contains(NOTED)));
    let (mut written, mut copies) = (0, 0);
    while written < bytes {
        for (path, texts) in originals {
            let [path, text] =
                [path, &texts[usize::from(is_mcp(copies))]].map(|it| it.replace('§', &scattered(copies)));
            fs::create_dir_all(target.join(&path).parent().unwrap()).unwrap();
            written += text.len();
            fs::write(target.join(path), text).unwrap();
        }
        copies += 1;
    }
    copies * TURNS_PER_RUN
}

/// The recording has a line for each statement and each row.
fn of_database(
    run: &Path,
    target: &Path,
    bytes: usize,
    is_mcp: impl Fn(u64) -> bool,
    as_built_in: impl Fn(&str) -> String,
) -> u64 {
    fs::create_dir_all(target).unwrap();
    let db = Connection::open(target.join("opencode.db")).unwrap();
    let dump = fs::read_to_string(run.join("opencode.db")).unwrap();
    let lines = Vec::from_iter(dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    lines.iter().filter_map(|line| line["sql"].as_str()).for_each(|sql| db.execute_batch(sql).unwrap());
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF;
         CREATE INDEX IF NOT EXISTS message_session_time_created_id_idx ON message (session_id, time_created, id);
         CREATE INDEX IF NOT EXISTS part_message_id_id_idx ON part (message_id, id); BEGIN",
    )
    .unwrap();
    let (mut written, mut copies) = (0, 0);
    while written < bytes {
        for line in lines.iter().filter(|line| line["row"].is_array() && line["table"] != "project") {
            let value = |value: &Value| match value
                .as_str()
                .map(str::to_owned)
                .or(value.as_object().map(|_| value.to_string()))
            {
                Some(text) => {
                    // OpenCode's own ids rise, and the model's do not.
                    let rising = |text: String, id: &&str| text.replace(id, &format!("{id}{copies:06}"));
                    let text = ["ses_", "msg_", "prt_"]
                        .iter()
                        .fold(text.replace("call_", &scattered(copies)), rising);
                    let text = if is_mcp(copies) { text } else { as_built_in(&text) };
                    written += text.len();
                    Sql::Text(text)
                }
                None => {
                    value.as_i64().map(Sql::Integer).or(value.as_f64().map(Sql::Real)).unwrap_or(Sql::Null)
                }
            };
            let row = Vec::from_iter(line["row"].as_array().unwrap().iter().map(value));
            let sql = format!("INSERT INTO {} VALUES (?{})", line["table"], ", ?".repeat(row.len() - 1));
            db.prepare_cached(&sql).unwrap().execute(params_from_iter(row)).unwrap();
        }
        copies += 1;
    }
    db.execute_batch("COMMIT").unwrap();
    copies * TURNS_PER_RUN
}

fn of_claude_code(run: &Path, projects: &Path, ids: &[&str], bytes: usize) -> u64 {
    let read = |path: PathBuf| (marked(fs::read_to_string(&path).unwrap(), ids), path);
    let originals = Vec::from_iter(files(run).into_iter().map(read));
    let (mut written, mut session) = (0, 0);
    while written < bytes {
        let dir = projects.join(format!("project-{}", session % 30));
        let (agents, mut main) = (dir.join(format!("{session}/subagents")), String::new());
        fs::create_dir_all(&agents).unwrap();
        for turn in 0..TURNS_PER_SESSION {
            let prefix = scattered(session * 100 + turn);
            for (text, path) in &originals {
                let text = text
                    .replace('§', &prefix)
                    .replace("\"sessionId\":\"", &format!("\"sessionId\":\"{session}-"));
                written += text.len();
                match path.file_name().unwrap().to_str().unwrap().strip_prefix("agent-") {
                    Some(rest) => fs::write(agents.join(format!("agent-{prefix}{rest}")), text).unwrap(),
                    None => main += &text,
                }
            }
        }
        fs::write(dir.join(format!("{session}.jsonl")), main).unwrap();
        session += 1;
    }
    session * TURNS_PER_SESSION
}

/// Like real ids, so that index inserts are not in order.
fn scattered(number: u64) -> String {
    format!("{:016x}", (number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// With a `§` before each id.
fn marked(text: String, ids: &[&str]) -> String {
    ids.iter().fold(text, |text, field| text.replace(&format!("\"{field}\":\""), &format!("\"{field}\":\"§")))
}

fn marked_path(path: &Path) -> String {
    let mark = |name: &std::ffi::OsStr| match name.to_str().unwrap() {
        name if name.len() >= 36 && name.find('-') == Some(8) => format!("§{name}"),
        name if name.contains(".json") => name.replacen('-', "-§", 1),
        name => name.to_owned(),
    };
    Vec::from_iter(path.iter().map(mark)).join("/")
}

pub fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}
