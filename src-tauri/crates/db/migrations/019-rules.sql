-- What rules did to a call. All are null for one that no rule touched. What its client got is a 'delivered' frame.
ALTER TABLE calls ADD COLUMN rules TEXT; -- `,ID:ACTION,` for each
ALTER TABLE calls ADD COLUMN intervention TEXT; -- set if its outcome is Scry's doing, and so says nothing of the server
ALTER TABLE calls ADD COLUMN sent_tokens INTEGER;
ALTER TABLE calls ADD COLUMN delivered_tokens INTEGER;
ALTER TABLE calls ADD COLUMN kept INTEGER; -- a hash that a capped call shares with the calls that read on in it
ALTER TABLE calls ADD COLUMN continues INTEGER; -- for those, the capped call
CREATE INDEX edited_calls ON calls (started_at) WHERE rules IS NOT NULL;
CREATE INDEX intervened_calls ON calls (started_at) WHERE intervention IS NOT NULL;
CREATE INDEX calls_by_kept ON calls (kept) WHERE kept IS NOT NULL;

ALTER TABLE outcomes ADD COLUMN intervention TEXT;
CREATE TRIGGER intervention_drops_block AFTER UPDATE OF intervention ON calls
WHEN old.intervention IS NOT new.intervention
BEGIN DELETE FROM blocks WHERE number = old.id >> 10; END;

-- Under keep-alive each process of a server is a connection. These name others by their journal_id.
ALTER TABLE connections ADD COLUMN continues TEXT;
ALTER TABLE connections ADD COLUMN continues_first TEXT;
ALTER TABLE connections ADD COLUMN restart_cause TEXT; -- why it was started in that one's place
ALTER TABLE connections ADD COLUMN gave_up_after INTEGER; -- how many had failed in a row when keep-alive ended
CREATE INDEX connections_by_continued ON connections (continues) WHERE continues IS NOT NULL;

-- A process is the server's only while it is the relay's child, since numbers are used again.
ALTER TABLE connections ADD COLUMN relay_pid INTEGER;
ALTER TABLE connections ADD COLUMN server_pid INTEGER;

-- A rule that a relay could not read or apply, with its latest cause.
CREATE TABLE rule_problems (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    connection_id INTEGER NOT NULL,
    rule TEXT NOT NULL, -- empty if it has no id, or the whole file is at fault
    cause TEXT NOT NULL,
    count INTEGER NOT NULL DEFAULT 1,
    last_at INTEGER NOT NULL,
    dismissed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (connection_id, rule)
) STRICT;
CREATE TRIGGER deleted_connection_drops_rule_problems AFTER DELETE ON connections
BEGIN DELETE FROM rule_problems WHERE connection_id = old.id; END;
