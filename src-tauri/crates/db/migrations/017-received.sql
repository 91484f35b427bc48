-- How the client changed a result on its way to the model. Null if that is not known.
ALTER TABLE calls ADD COLUMN result_changes TEXT;
CREATE INDEX compared_calls ON calls (started_at) WHERE result_changes IS NOT NULL;

-- What a transcript says that the model got for a tool use.
CREATE TABLE received (
    tool_use INTEGER PRIMARY KEY,
    call_id INTEGER, -- the wire call that it has been held against
    notice TEXT, -- the change that the client itself told the model of
    media INTEGER NOT NULL,
    size INTEGER NOT NULL,
    frame TEXT, -- only while no call has it
    cut INTEGER NOT NULL
) STRICT;
CREATE INDEX received_by_call ON received (call_id) WHERE call_id IS NOT NULL;
CREATE TRIGGER deleted_tool_use_drops_received AFTER DELETE ON tool_uses
BEGIN DELETE FROM received WHERE tool_use = old.id; END;

-- Qwen Code has one name whatever the server, and Copilot CLI stops a server by killing it.
UPDATE calls SET client = 'qwen-cli-mcp-client'
WHERE connection_id IN (SELECT id FROM connections WHERE client GLOB 'qwen-cli-mcp-client-*');
UPDATE connections SET client = 'qwen-cli-mcp-client' WHERE client GLOB 'qwen-cli-mcp-client-*';
UPDATE connections SET state = 'stopped'
WHERE client = 'copilot-cli' AND (state = 'killed' OR (state = 'crashed' AND (signal = 15 OR exit_code = 143)));
