-- The lessons that the user has accepted, reworded or dropped. All text has been redacted.
CREATE TABLE lessons (
    id TEXT NOT NULL PRIMARY KEY,
    -- JSON: the decision, with the whole lesson.
    decided TEXT NOT NULL
) STRICT;
