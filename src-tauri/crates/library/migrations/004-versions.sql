-- Earlier versions of items, and edits that are not saved yet. Times are milliseconds since 1970.

-- What an item was before each edit.
CREATE TABLE item_versions (
    item TEXT NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    -- From 1, for each item. The item itself is the version after the last.
    number INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    -- Of the fields, so that a list of versions reads none.
    label TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    -- JSON.
    fields TEXT NOT NULL,
    PRIMARY KEY (item, number)
) STRICT;

CREATE TABLE unsaved_edits (
    -- An item's id, or the app's key for a new item.
    key TEXT NOT NULL PRIMARY KEY,
    typed_at INTEGER NOT NULL,
    -- JSON.
    edit TEXT NOT NULL
) STRICT;
