-- The conversations of `scry serve agent`, a row for each query. All text has been redacted.
CREATE TABLE conversation_turns (
    id INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL,
    at INTEGER NOT NULL, -- microseconds since the Unix epoch
    prompt TEXT NOT NULL,
    answer TEXT NOT NULL
) STRICT;
CREATE INDEX conversation_turns_by_session ON conversation_turns (session_id, at);
