-- No id is given twice. The keyword changes no row, so the definitions are edited rather than the tables copied,
-- as <https://sqlite.org/lang_altertable.html#otheralter> allows.
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, 'id INTEGER PRIMARY KEY,', 'id INTEGER PRIMARY KEY AUTOINCREMENT,')
WHERE type = 'table' AND name IN ('frames', 'results', 'gaps', 'findings', 'transcripts', 'steps', 'tool_uses', 'servers');
PRAGMA writable_schema = RESET;
INSERT INTO sqlite_sequence VALUES
    ('frames', (SELECT coalesce(max(id), 0) FROM frames)),
    ('results', (SELECT coalesce(max(id), 0) FROM results)),
    ('gaps', (SELECT coalesce(max(id), 0) FROM gaps)),
    ('findings', (SELECT coalesce(max(id), 0) FROM findings)),
    ('transcripts', (SELECT coalesce(max(id), 0) FROM transcripts)),
    ('steps', (SELECT coalesce(max(id), 0) FROM steps)),
    ('tool_uses', (SELECT coalesce(max(id), 0) FROM tool_uses)),
    ('servers', (SELECT coalesce(max(id), 0) FROM servers));

-- What the user has asked to delete, until its last row has gone. Later calls were not meant.
CREATE TABLE deletions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    deletion TEXT NOT NULL, -- JSON
    last_call INTEGER NOT NULL
) STRICT;

-- When what is left of deleted text must be removed from the file. Null if nothing is.
ALTER TABLE retention ADD COLUMN erase_at INTEGER;

-- What the limits are about to take, or have taken since the user last dismissed the notice.
CREATE TABLE retention_notices (
    kind TEXT PRIMARY KEY, -- 'near_size', 'size' or 'age'
    bound INTEGER NOT NULL, -- the limit, in megabytes or days
    at INTEGER NOT NULL,
    calls INTEGER NOT NULL DEFAULT 0,
    shortened_calls INTEGER NOT NULL DEFAULT 0,
    dismissed INTEGER NOT NULL DEFAULT 0
) STRICT;

-- A transcript lags the wire, so it can tell of a call, and repeat it, after the user has deleted it.
CREATE TABLE deleted_tool_uses (tool_use_id TEXT PRIMARY KEY) STRICT;
ALTER TABLE turns ADD COLUMN text_deleted INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER later_step_keeps_no_text AFTER INSERT ON steps
WHEN new.text IS NOT NULL AND (SELECT text_deleted FROM turns WHERE id = new.turn_id)
BEGIN UPDATE steps SET text = NULL WHERE id = new.id; END;
CREATE TRIGGER later_tool_use_keeps_no_text AFTER INSERT ON tool_uses
WHEN (SELECT text_deleted FROM turns WHERE id = new.turn_id)
BEGIN UPDATE tool_uses SET preview = NULL, error = NULL WHERE id = new.id; END;
CREATE TRIGGER later_error_keeps_no_text AFTER UPDATE OF error ON tool_uses
WHEN new.error IS NOT NULL AND (SELECT text_deleted FROM turns WHERE id = new.turn_id)
BEGIN UPDATE tool_uses SET error = NULL WHERE id = new.id; END;
