-- Blocks also hold each call's size and context, so they are packed anew. All of this is derived from `calls`.
CREATE TABLE contexts (id INTEGER PRIMARY KEY, session_id TEXT, agent_id TEXT, connection_id INTEGER) STRICT;
CREATE INDEX contexts_by_value ON contexts (connection_id, session_id, agent_id);
DELETE FROM blocks;

DROP TRIGGER changed_call_drops_block;
CREATE TRIGGER changed_call_drops_block AFTER UPDATE ON calls
WHEN (old.started_at, old.duration_us, old.project, old.client, old.agent, old.server, old.tool, old.method,
      old.transport, old.direction, old.source, old.status, old.error_type, old.error_message,
      old.result_bytes, old.session_id, old.agent_id, old.connection_id)
IS NOT (new.started_at, new.duration_us, new.project, new.client, new.agent, new.server, new.tool, new.method,
      new.transport, new.direction, new.source, new.status, new.error_type, new.error_message,
      new.result_bytes, new.session_id, new.agent_id, new.connection_id)
BEGIN DELETE FROM blocks WHERE number = old.id >> 10; END;
