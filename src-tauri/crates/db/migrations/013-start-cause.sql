-- Null in older rows and in captures, which have only `start_error`.
ALTER TABLE connections ADD COLUMN start_cause TEXT;
