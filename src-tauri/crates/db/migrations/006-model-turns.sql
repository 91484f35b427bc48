-- The turns of Scry's own model loop, whose source is 'model'.
ALTER TABLE turns ADD COLUMN agent TEXT;
ALTER TABLE turns ADD COLUMN model TEXT;
ALTER TABLE turns ADD COLUMN shortfall TEXT; -- why its answer is incomplete
ALTER TABLE turns ADD COLUMN open_journal TEXT; -- its journal's id, until the turn ends
CREATE INDEX turns_open ON turns (open_journal) WHERE open_journal IS NOT NULL;

-- Such a turn has a row here only for a call that was never sent, with a transcript_id of 0.
ALTER TABLE tool_uses ADD COLUMN server TEXT;
