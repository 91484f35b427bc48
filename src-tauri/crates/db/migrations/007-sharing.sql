-- The id that a call or frame from a capture has in the store that recorded it. Null for this store's own.
ALTER TABLE calls ADD COLUMN origin_id INTEGER;
CREATE INDEX calls_by_origin ON calls (connection_id, origin_id) WHERE origin_id IS NOT NULL;
ALTER TABLE frames ADD COLUMN origin_id INTEGER;
CREATE INDEX frames_by_origin ON frames (connection_id, origin_id) WHERE origin_id IS NOT NULL;

-- One row while spans are sent to a collector. Each call up to `last_call` has been sent, or is in `unsent_calls`.
CREATE TABLE outbox (
    since INTEGER NOT NULL,
    last_call INTEGER NOT NULL,
    delivery TEXT NOT NULL DEFAULT '{}' -- how sending has gone, as JSON
) STRICT;
CREATE TABLE unsent_calls (
    call_id INTEGER PRIMARY KEY,
    late INTEGER NOT NULL DEFAULT 0 -- its span went before its turn was known, so only a link to it is owed
) STRICT;
CREATE TABLE unsent_turns (turn_id INTEGER PRIMARY KEY) STRICT;

CREATE TRIGGER attributed_call_is_owed AFTER UPDATE OF turn_id ON calls
WHEN old.turn_id IS NULL AND new.turn_id IS NOT NULL AND new.origin_id IS NULL
BEGIN
    INSERT INTO unsent_calls SELECT new.id, TRUE FROM outbox WHERE new.id <= last_call AND new.started_at >= since
    ON CONFLICT DO NOTHING;
END;
CREATE TRIGGER deleted_call_is_not_owed AFTER DELETE ON calls
BEGIN DELETE FROM unsent_calls WHERE call_id = old.id; END;
CREATE TRIGGER deleted_turn_is_not_owed AFTER DELETE ON turns
BEGIN DELETE FROM unsent_turns WHERE turn_id = old.id; END;
