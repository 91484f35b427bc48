-- The server has given a result. This outlasts the calls that show it, which a capture or retention may leave out.
ALTER TABLE connections ADD COLUMN served INTEGER NOT NULL DEFAULT 0;
UPDATE connections SET served = TRUE WHERE EXISTS (
    SELECT 1 FROM calls
    WHERE connection_id = connections.id AND direction = 'client_to_server' AND status IN ('ok', 'tool_error')
);

-- The steps of an upgrade that SQL alone cannot take. The indexer takes each, and deletes its row.
CREATE TABLE upgrades (step TEXT PRIMARY KEY) STRICT;
INSERT INTO upgrades SELECT 'timeouts' WHERE EXISTS (SELECT 1 FROM calls);
