-- Times are microseconds since the Unix epoch. All text has been redacted.

-- One run of a server behind a relay.
CREATE TABLE connections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    journal_id TEXT NOT NULL UNIQUE,
    server TEXT NOT NULL,
    transport TEXT NOT NULL,
    command TEXT NOT NULL, -- a JSON array
    cwd TEXT,
    project TEXT,
    session_hint TEXT,
    agent TEXT,
    started_at INTEGER NOT NULL,
    client TEXT,
    client_version TEXT,
    protocol_version TEXT,
    server_name TEXT,
    server_version TEXT,
    capabilities TEXT,
    state TEXT NOT NULL DEFAULT 'running',
    ended_at INTEGER,
    exit_code INTEGER,
    signal INTEGER,
    start_error TEXT,
    dismissed INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX connections_by_state ON connections (state, started_at);
CREATE INDEX connections_by_server ON connections (server, started_at);

-- How far each connection's journal is indexed, with its pairing state. Committed with the rows it describes.
CREATE TABLE checkpoints (
    connection_id INTEGER PRIMARY KEY,
    state TEXT NOT NULL
) STRICT;

-- One logical request. Server, project, client and transport are repeated so that filters need no join.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    connection_id INTEGER,
    source TEXT NOT NULL DEFAULT 'wire',
    started_at INTEGER NOT NULL,
    project TEXT,
    server TEXT NOT NULL,
    client TEXT,
    transport TEXT,
    direction TEXT NOT NULL,
    method TEXT NOT NULL,
    tool TEXT,
    target TEXT,
    status TEXT NOT NULL,
    error_type TEXT,
    duration_us INTEGER,
    request_bytes INTEGER NOT NULL,
    result_bytes INTEGER,
    result_type TEXT,
    session_id TEXT,
    agent TEXT,
    agent_id TEXT,
    turn_id INTEGER,
    evidence TEXT, -- how the agent is known
    tool_use_id TEXT,
    fingerprint INTEGER NOT NULL, -- equal for calls with the same method, subject and arguments
    rounds INTEGER NOT NULL DEFAULT 1,
    cut INTEGER NOT NULL DEFAULT 0,
    progress_updates INTEGER NOT NULL DEFAULT 0,
    progress TEXT, -- the latest, as JSON
    preview TEXT NOT NULL,
    argument_types TEXT NOT NULL,
    error_message TEXT
) STRICT;
-- Covers the charts.
CREATE INDEX calls_by_time ON calls (
    started_at, project, server, status, duration_us, direction, method, source, transport, agent, client
);
CREATE INDEX calls_by_connection ON calls (connection_id);
CREATE INDEX calls_by_tool ON calls (tool COLLATE NOCASE, started_at);
CREATE INDEX calls_by_fingerprint ON calls (fingerprint, started_at);

-- One line of stdin, stdout or stderr, or one item of a batch.
CREATE TABLE frames (
    id INTEGER PRIMARY KEY,
    connection_id INTEGER,
    call_id INTEGER,
    at INTEGER NOT NULL,
    direction TEXT NOT NULL,
    role TEXT NOT NULL,
    size INTEGER NOT NULL, -- on the wire
    cut INTEGER NOT NULL,
    batched INTEGER NOT NULL,
    body ANY NOT NULL -- text as it is, or a blob of zstd
) STRICT;
CREATE INDEX frames_by_call ON frames (call_id) WHERE call_id IS NOT NULL;
CREATE INDEX frames_without_call ON frames (connection_id, role) WHERE call_id IS NULL;

-- The first words of each call, by its id.
CREATE VIRTUAL TABLE search USING fts5 (
    words, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
);

-- Traffic that was relayed but not recorded. A gap of the whole store has an empty journal_id.
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY,
    journal_id TEXT NOT NULL,
    server TEXT,
    since INTEGER NOT NULL,
    until INTEGER,
    cause TEXT NOT NULL,
    dismissed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (journal_id, since)
) STRICT;
