-- Whose history it is, by the client's name in `scry import`. Null for an agent from a capture.
ALTER TABLE transcripts ADD COLUMN client_id TEXT NOT NULL DEFAULT 'claude-code';
DROP INDEX transcripts_by_time;
CREATE INDEX transcripts_by_time ON transcripts (client_id, modified);
ALTER TABLE agents ADD COLUMN client_id TEXT;

-- When the call must have been sent. Only a tool use that is joined to the wire by its content has these.
ALTER TABLE tool_uses ADD COLUMN sent_from INTEGER;
ALTER TABLE tool_uses ADD COLUMN sent_until INTEGER;
CREATE INDEX tool_uses_by_sending ON tool_uses (sent_until, sent_from) WHERE sent_until IS NOT NULL;
CREATE INDEX tool_uses_by_call ON tool_uses (call_id) WHERE call_id IS NOT NULL;

DROP INDEX calls_of_unnamed_agents;
CREATE INDEX calls_of_unnamed_agents ON calls (agent_id) WHERE agent IS NULL AND evidence IN ('transcript', 'match');

-- As `deleted_tool_uses`, for calls that have no id. `subject` is a hash of the client, the server and the tool.
CREATE TABLE deleted_calls (subject INTEGER NOT NULL, at INTEGER NOT NULL) STRICT;
CREATE INDEX deleted_calls_by_subject ON deleted_calls (subject, at);
