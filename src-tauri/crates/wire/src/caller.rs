//! What a request's `_meta` says about who sent it.

use crate::{describe::name, json::Object};

/// Where one client writes each fact. A path is a key, or a key and a member of its value; the first that is there wins.
struct Convention {
    agent: Paths,
    agent_id: Paths,
    session: Paths,
    turn: Paths,
}

type Paths = &'static [&'static [&'static str]];

const CODEX: &str = "x-codex-turn-metadata";

const CONVENTIONS: &[Convention] = &[
    // Scry's own keys, for any custom agent.
    Convention {
        agent: &[&["scry/agent"]],
        agent_id: &[&["scry/agentId"]],
        session: &[&["scry/session"]],
        turn: &[&["scry/turn"]],
    },
    // Codex: a sub-agent is a thread that shares its parent's session.
    Convention {
        agent: &[],
        agent_id: &[&["threadId"], &[CODEX, "thread_id"]],
        session: &[&[CODEX, "session_id"], &["threadId"], &[CODEX, "thread_id"]],
        turn: &[&[CODEX, "turn_id"]],
    },
    Convention {
        agent: &[],
        agent_id: &[],
        session: &[&["vscode.conversationId"]],
        turn: &[&["vscode.requestId"]],
    },
    // Goose.
    Convention { agent: &[], agent_id: &[], session: &[&["agent-session-id"]], turn: &[] },
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Caller {
    pub agent: Option<String>,
    pub agent_id: Option<String>,
    pub session: Option<String>,
    pub turn: Option<String>,
}

impl Caller {
    pub fn of(meta: &Object) -> Self {
        let fact = |paths: fn(&Convention) -> Paths| {
            CONVENTIONS.iter().flat_map(paths).find_map(|path| read(meta, path))
        };
        Self {
            agent: fact(|convention| convention.agent),
            agent_id: fact(|convention| convention.agent_id),
            session: fact(|convention| convention.session),
            turn: fact(|convention| convention.turn),
        }
    }
}

fn read(object: &Object, path: &[&str]) -> Option<String> {
    let (key, rest) = path.split_first()?;
    if rest.is_empty() {
        return name(object, key).filter(|value| !value.trim().is_empty());
    }
    // The value began life as an HTTP header, so it may be JSON in a string.
    let value = object.get(key)?;
    read(&Object::parse(&value.string().unwrap_or(value.text().into()))?, rest)
}
