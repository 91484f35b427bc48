-- Who made each call. All text has been redacted, and is cut to what the screens show.

-- How far each transcript file has been read.
CREATE TABLE transcripts (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL DEFAULT -1, -- size and time when it was last read to its end
    modified INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL DEFAULT 0, -- its unanswered calls have been given up
    entries INTEGER NOT NULL DEFAULT 0,
    other_lines INTEGER NOT NULL DEFAULT 0,
    unreadable INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT '{}'
) STRICT;

-- What went wrong in the last look at a folder of transcripts, or in reading one file.
CREATE TABLE transcript_problems (path TEXT PRIMARY KEY, message TEXT NOT NULL) STRICT;

-- Real server names, which the client's tool names only hint at.
CREATE TABLE server_names (name TEXT PRIMARY KEY) STRICT;

-- One prompt and all the work that it caused. Clients that name their turns in `_meta` have them from the wire.
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    session_id TEXT,
    client TEXT,
    project TEXT,
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    origin TEXT,
    prompt TEXT,
    shown INTEGER NOT NULL DEFAULT 0 -- more than a command that the client handled by itself
) STRICT;
CREATE INDEX turns_by_time ON turns (started_at);
CREATE INDEX turns_by_session ON turns (session_id);

CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    type TEXT,
    description TEXT,
    parent_id TEXT, -- null under the main agent
    spawned_by TEXT -- a tool-use id
) STRICT;

-- One block of a message. Each repeats its message's usage, so sums take it once per message.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    key INTEGER NOT NULL UNIQUE, -- from the line's uuid, which a forked session keeps
    turn_id INTEGER NOT NULL,
    agent_id TEXT, -- null for the main agent
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    message INTEGER NOT NULL,
    input_tokens INTEGER, -- null on the user's side
    output_tokens INTEGER,
    cache_creation_tokens INTEGER,
    cache_read_tokens INTEGER,
    thinking_tokens INTEGER,
    duration_us INTEGER,
    chars INTEGER NOT NULL, -- before it was cut
    text TEXT
) STRICT;
CREATE INDEX steps_by_turn ON steps (turn_id);

-- Every tool that an agent used, built-in ones too.
CREATE TABLE tool_uses (
    id INTEGER PRIMARY KEY,
    tool_use_id TEXT NOT NULL,
    turn_id INTEGER NOT NULL,
    transcript_id INTEGER NOT NULL,
    agent_id TEXT,
    name TEXT NOT NULL, -- as the client writes it
    call_id INTEGER, -- null for a built-in tool
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    status TEXT NOT NULL DEFAULT 'pending',
    error TEXT,
    preview TEXT,
    UNIQUE (tool_use_id, turn_id)
) STRICT;
CREATE INDEX tool_uses_by_turn ON tool_uses (turn_id);
CREATE INDEX tool_uses_open ON tool_uses (transcript_id) WHERE ended_at IS NULL;

CREATE INDEX calls_by_tool_use ON calls (tool_use_id) WHERE tool_use_id IS NOT NULL AND source = 'wire';
CREATE INDEX calls_by_turn ON calls (turn_id) WHERE turn_id IS NOT NULL;
CREATE INDEX calls_of_unnamed_agents ON calls (agent_id) WHERE agent IS NULL AND evidence = 'transcript';

-- Every server, from the wire or a transcript, in order of first sight. That order gives each a lasting colour.
CREATE TABLE servers (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE) STRICT;
