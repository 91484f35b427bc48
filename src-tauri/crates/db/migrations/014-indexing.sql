-- A relay's indexer looks only at the transcripts that were written last.
CREATE INDEX transcripts_by_time ON transcripts (modified);

-- The search index would merge itself after each batch of a deletion. Erasing merges it once, at the end.
INSERT INTO search (search, rank) VALUES ('deletemerge', 0);
