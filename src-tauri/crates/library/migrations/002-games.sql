-- Saved games. Times are milliseconds since 1970.

CREATE TABLE games (
    id TEXT NOT NULL PRIMARY KEY,
    updated_at INTEGER NOT NULL,
    -- JSON: what a list of saves shows, so that it reads no state.
    summary TEXT NOT NULL,
    -- JSON: the state, the turn in progress and the last ten choices.
    game TEXT NOT NULL
) STRICT;
CREATE INDEX games_by_update ON games (updated_at);

-- The whole story: each finished turn, as JSON.
CREATE TABLE game_turns (
    game_id TEXT NOT NULL REFERENCES games ON DELETE CASCADE,
    number INTEGER NOT NULL,
    turn TEXT NOT NULL,
    PRIMARY KEY (game_id, number)
) STRICT;

-- What a narrator in the window keeps with a game. No tool shows it.
CREATE TABLE game_narrators (
    game_id TEXT NOT NULL PRIMARY KEY REFERENCES games ON DELETE CASCADE,
    kind TEXT NOT NULL,
    data TEXT NOT NULL
) STRICT;
