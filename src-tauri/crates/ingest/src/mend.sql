-- Run on the rows that a repair could read.

-- What belonged to a lost call or finding, and a frame whose result is lost.
DELETE FROM frames WHERE call_id IS NOT NULL AND call_id NOT IN (SELECT id FROM calls)
    OR result_id IS NOT NULL AND result_id NOT IN (SELECT id FROM results);
DELETE FROM results WHERE NOT EXISTS (SELECT 1 FROM frames WHERE result_id = results.id);
DELETE FROM tool_uses WHERE call_id IS NOT NULL AND call_id NOT IN (SELECT id FROM calls);
DELETE FROM call_findings WHERE call_id NOT IN (SELECT id FROM calls) OR finding_id NOT IN (SELECT id FROM findings);
UPDATE findings SET call_id = NULL, frame_id = NULL WHERE call_id NOT IN (SELECT id FROM calls);

-- A lost connection or turn is made again from what its calls and steps say of it.
INSERT INTO connections (id, journal_id, server, transport, command, project, client, started_at, ended_at, state, served)
SELECT connection_id, 'lost-' || hex(randomblob(10)), coalesce(max(server), 'unknown'), coalesce(max(transport), 'stdio'),
    '[]', max(project), max(client), min(at), max(at), 'stopped', TRUE
FROM (SELECT connection_id, server, transport, project, client, started_at AS at FROM calls
      UNION ALL SELECT connection_id, NULL, NULL, NULL, NULL, at FROM frames WHERE call_id IS NULL)
WHERE connection_id IS NOT NULL AND connection_id NOT IN (SELECT id FROM connections) GROUP BY connection_id;
UPDATE calls SET status = 'lost', error_type = 'recording_gap'
WHERE status = 'pending' AND connection_id IN (SELECT id FROM connections WHERE journal_id GLOB 'lost-*');
DELETE FROM checkpoints WHERE connection_id NOT IN (SELECT id FROM connections WHERE journal_id NOT GLOB 'lost-*');
DELETE FROM findings WHERE connection_id NOT IN (SELECT id FROM connections);
DELETE FROM rule_problems WHERE connection_id NOT IN (SELECT id FROM connections);
INSERT INTO turns (id, key, source, session_id, client, project, started_at, ended_at, shown)
SELECT turn_id, 'lost-' || hex(randomblob(10)), iif(max(is_told), 'transcript', 'wire'), max(session_id), max(client),
    max(project), min(at), max(at), TRUE
FROM (SELECT turn_id, FALSE AS is_told, session_id, client, project, started_at AS at FROM calls
      UNION ALL SELECT turn_id, TRUE, NULL, NULL, NULL, at FROM steps
      UNION ALL SELECT turn_id, TRUE, NULL, NULL, NULL, started_at FROM tool_uses)
WHERE turn_id IS NOT NULL AND turn_id NOT IN (SELECT id FROM turns) GROUP BY turn_id;
INSERT OR IGNORE INTO servers (name) SELECT server FROM connections UNION SELECT server FROM calls;

-- The indexer packs these again.
DELETE FROM blocks;
DELETE FROM callers;
DELETE FROM contexts;
DELETE FROM subjects;
DELETE FROM outcomes;
DELETE FROM received WHERE tool_use NOT IN (SELECT id FROM tool_uses);
