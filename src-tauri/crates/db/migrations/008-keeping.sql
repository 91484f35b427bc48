-- 'pinned' for a call that retention leaves alone.
ALTER TABLE calls ADD COLUMN mark TEXT;
CREATE INDEX calls_marked ON calls (mark) WHERE mark IS NOT NULL;

-- One row.
CREATE TABLE retention (
    -- Since when the default limits apply. Null in a store whose calls are from before there were any.
    defaults_since INTEGER,
    -- The time that ages are measured from, and a later one that the clock has leapt to.
    clock INTEGER NOT NULL,
    leap INTEGER
) STRICT;
INSERT INTO retention
SELECT iif(EXISTS (SELECT 1 FROM calls), NULL, now), now, NULL FROM (SELECT unixepoch() * 1000000 AS now);
