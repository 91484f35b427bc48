-- The client was the probe, which provokes failures. Its report tells of them, and nothing else should.
ALTER TABLE connections ADD COLUMN probing INTEGER NOT NULL DEFAULT 0;

-- One fault of one connection, however often it was repeated. The frame and the call are its latest.
CREATE TABLE findings (
    id INTEGER PRIMARY KEY,
    connection_id INTEGER NOT NULL,
    rule TEXT NOT NULL,
    side TEXT NOT NULL,
    message TEXT NOT NULL,
    count INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    frame_id INTEGER,
    call_id INTEGER,
    dismissed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (connection_id, rule, side, message)
) STRICT;

CREATE TABLE call_findings (
    call_id INTEGER NOT NULL,
    finding_id INTEGER NOT NULL,
    frame_id INTEGER NOT NULL,
    PRIMARY KEY (call_id, finding_id)
) STRICT, WITHOUT ROWID;

-- The latest report of the probe on each server.
CREATE TABLE probes (
    server TEXT NOT NULL,
    project TEXT NOT NULL,
    at INTEGER NOT NULL,
    report TEXT NOT NULL,
    PRIMARY KEY (server, project)
) STRICT;

-- Each version of a server's tools, and of its instructions. A server may offer each client different
-- ones, so a version is compared only with others that the same viewer got.
CREATE TABLE definitions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    server TEXT NOT NULL,
    project TEXT NOT NULL, -- empty if there is none
    viewer TEXT NOT NULL,
    part TEXT NOT NULL,
    digest INTEGER NOT NULL,
    client TEXT,
    first_seen INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    accepted INTEGER NOT NULL, -- by the user, or as the viewer's first
    reviewed INTEGER NOT NULL DEFAULT 0, -- by the user
    waste_dismissed INTEGER NOT NULL DEFAULT 0,
    body ANY NOT NULL, -- a JSON array of tools, or the instructions; stored as a frame's is
    UNIQUE (server, project, viewer, part, digest)
) STRICT;
