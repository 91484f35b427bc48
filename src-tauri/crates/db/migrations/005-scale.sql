-- What the charts need of each call, packed by column. All of it is derived from `calls`.

-- The distinct values of three groups of columns. A packed call names one row of each.
CREATE TABLE callers (id INTEGER PRIMARY KEY, project TEXT, client TEXT, agent TEXT) STRICT;
CREATE INDEX callers_by_value ON callers (project, client, agent);
CREATE TABLE subjects (
    id INTEGER PRIMARY KEY, server TEXT, tool TEXT, method TEXT, transport TEXT, direction TEXT, source TEXT
) STRICT;
CREATE INDEX subjects_by_value ON subjects (server, tool, method);
CREATE TABLE outcomes (id INTEGER PRIMARY KEY, status TEXT, error_type TEXT, cause TEXT) STRICT;
CREATE INDEX outcomes_by_value ON outcomes (status, error_type, cause);

-- The calls of 1,024 ids in a row. Ids only rise, so no call is ever added to a block.
CREATE TABLE blocks (
    number INTEGER PRIMARY KEY,
    calls INTEGER NOT NULL,
    first_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    packed BLOB NOT NULL
) STRICT;
CREATE INDEX blocks_listed ON blocks (number, calls, first_at, last_at);

-- Readers take a missing block's calls from `calls` until the indexer has packed them again.
CREATE TRIGGER changed_call_drops_block AFTER UPDATE ON calls
WHEN (old.started_at, old.duration_us, old.project, old.client, old.agent, old.server, old.tool, old.method,
      old.transport, old.direction, old.source, old.status, old.error_type, old.error_message)
IS NOT (new.started_at, new.duration_us, new.project, new.client, new.agent, new.server, new.tool, new.method,
      new.transport, new.direction, new.source, new.status, new.error_type, new.error_message)
BEGIN DELETE FROM blocks WHERE number = old.id >> 10; END;
CREATE TRIGGER deleted_call_drops_block AFTER DELETE ON calls
BEGIN DELETE FROM blocks WHERE number = old.id >> 10; END;

CREATE VIRTUAL TABLE search_words USING fts5vocab (search, instance);

-- Long results, each stored once. A frame's text is its `own` with its result put back at byte `result_at`.
CREATE TABLE results (id INTEGER PRIMARY KEY, digest INTEGER NOT NULL, body ANY NOT NULL) STRICT;
CREATE INDEX results_by_digest ON results (digest);
ALTER TABLE frames RENAME COLUMN body TO own;
ALTER TABLE frames ADD COLUMN result_id INTEGER;
ALTER TABLE frames ADD COLUMN result_at INTEGER;
CREATE INDEX frames_by_result ON frames (result_id) WHERE result_id IS NOT NULL;
CREATE TRIGGER last_frame_drops_result AFTER DELETE ON frames
WHEN old.result_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM frames WHERE result_id = old.result_id)
BEGIN DELETE FROM results WHERE id = old.result_id; END;

-- Covers the pages that blocks cannot give: by duration and by size.
DROP INDEX calls_by_time;
CREATE INDEX calls_by_time ON calls (started_at, project, duration_us, result_bytes);
