-- How far the stored text is under the current redaction rules, as JSON. Without its one row, every table is gone
-- through and the search index is filled.
CREATE TABLE masking (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL) STRICT;

-- What a column held before a rule that came later masked it. Nothing reads this but the masking itself.
CREATE TABLE originals (
    id INTEGER PRIMARY KEY,
    table_name TEXT NOT NULL,
    row_id INTEGER NOT NULL,
    column_name TEXT NOT NULL,
    replaced_by INTEGER NOT NULL, -- a hash of the masked value, which tells whether the column has changed since
    value ANY NOT NULL,
    UNIQUE (table_name, row_id, column_name)
) STRICT;

-- It had only the start of each call.
INSERT INTO search (search) VALUES ('delete-all');
