-- What a model reads of the call's result. Null if it got none.
ALTER TABLE calls ADD COLUMN result_tokens INTEGER;

-- The calls that the indexer has yet to count from their stored frames.
CREATE INDEX calls_without_tokens ON calls (id) WHERE result_tokens IS NULL
    AND status IN ('ok', 'tool_error', 'rpc_error') AND method IN ('tools/call', 'resources/read', 'prompts/get');

-- Blocks also hold each call's tokens, and causes are worded anew. All of this is derived from `calls`.
DELETE FROM blocks;
DELETE FROM outcomes;
CREATE TRIGGER counted_call_drops_block AFTER UPDATE OF result_tokens ON calls
WHEN old.result_tokens IS NOT new.result_tokens
BEGIN DELETE FROM blocks WHERE number = old.id >> 10; END;
