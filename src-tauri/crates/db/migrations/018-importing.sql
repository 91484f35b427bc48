-- A statement with a trigger makes SQLite copy each page that it changes, in case it fails halfway. So the statements
-- that store steps and tool uses look at `turns.text_deleted` themselves.
DROP TRIGGER later_step_keeps_no_text;
DROP TRIGGER later_tool_use_keeps_no_text;
DROP TRIGGER later_error_keeps_no_text;
