-- Notes, bookmarks, prompts, tags and saved filters. Times are milliseconds since 1970.

CREATE TABLE items (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    -- What must be unique outside the trash: a prompt's name, or a bookmark's normalised URL.
    handle TEXT,
    -- The title, else the name or URL, folded for sorting.
    label TEXT NOT NULL,
    last_used_at INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    archived_at INTEGER,
    trashed_at INTEGER,
    name TEXT NOT NULL,
    url TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    tags TEXT NOT NULL,
    arguments TEXT NOT NULL,
    -- The start of the content, so that no list reads a body.
    opening TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX items_by_handle ON items (kind, handle) WHERE trashed_at IS NULL;
CREATE INDEX items_by_use ON items (state, kind, last_used_at);
CREATE INDEX items_by_creation ON items (state, kind, created_at);
CREATE INDEX items_by_update ON items (state, kind, updated_at);
CREATE INDEX items_by_label ON items (state, kind, label);

CREATE TABLE item_bodies (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    content TEXT NOT NULL
) STRICT;

-- By the item's key. The text arrives already folded and split into words.
CREATE VIRTUAL TABLE item_words USING fts5 (
    title, about, content, content = '', contentless_delete = 1, tokenize = 'ascii'
);

-- Rows are inserted and deleted, never updated: the triggers below depend on it.
CREATE TABLE item_tags (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    tag TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (item, tag)
) STRICT, WITHOUT ROWID;
CREATE INDEX item_tags_by_tag ON item_tags (tag, item);

CREATE TABLE tag_counts (
    state TEXT NOT NULL,
    tag TEXT NOT NULL,
    kind TEXT NOT NULL,
    items INTEGER NOT NULL,
    PRIMARY KEY (state, tag, kind)
) STRICT, WITHOUT ROWID;

-- Of active notes and bookmarks, with first < second.
CREATE TABLE tag_pairs (
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    items INTEGER NOT NULL,
    PRIMARY KEY (first, second)
) STRICT, WITHOUT ROWID;
CREATE INDEX tag_pairs_by_count ON tag_pairs (items DESC, first, second);

CREATE TRIGGER count_tag AFTER INSERT ON item_tags BEGIN
    INSERT INTO tag_counts VALUES (new.state, new.tag, new.kind, 1)
    ON CONFLICT DO UPDATE SET items = items + 1;
    INSERT INTO tag_pairs
    SELECT min(tag, new.tag), max(tag, new.tag), 1 FROM item_tags
    WHERE item = new.item AND tag != new.tag AND state = 'active' AND kind != 'prompt'
    ON CONFLICT DO UPDATE SET items = items + 1;
END;

CREATE TRIGGER uncount_tag AFTER DELETE ON item_tags BEGIN
    UPDATE tag_counts SET items = items - 1 WHERE (state, tag, kind) = (old.state, old.tag, old.kind);
    DELETE FROM tag_counts WHERE (state, tag, kind, items) = (old.state, old.tag, old.kind, 0);
    INSERT INTO tag_pairs
    SELECT min(tag, old.tag), max(tag, old.tag), 0 FROM item_tags
    WHERE item = old.item AND state = 'active' AND kind != 'prompt'
    ON CONFLICT DO UPDATE SET items = items - 1;
    DELETE FROM tag_pairs WHERE items = 0;
END;

-- The arguments of active prompts.
CREATE TABLE item_arguments (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    name TEXT NOT NULL,
    required INTEGER NOT NULL,
    PRIMARY KEY (item, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX item_arguments_by_name ON item_arguments (name, required);

-- The last time that each item was saved, moved or deleted, as a rising number. Using an item does not count.
CREATE TABLE item_changes (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- A renamed prompt has a row for each name.
    name TEXT NOT NULL,
    UNIQUE (id, name)
) STRICT;

-- Where an item was imported from, and a digest of what that gave. An item that no longer has the digest
-- was edited in Scry.
CREATE TABLE item_origins (
    origin TEXT PRIMARY KEY,
    item TEXT NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    digest TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX item_origins_by_item ON item_origins (item);
CREATE INDEX item_origins_by_digest ON item_origins (digest);

CREATE TABLE saved_filters (
    id TEXT PRIMARY KEY,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    kinds TEXT NOT NULL,
    tag_groups TEXT NOT NULL,
    sort TEXT NOT NULL,
    updated_at INTEGER NOT NULL
) STRICT;
