-- The status of the response to the HTTP request that carried the call.
ALTER TABLE calls ADD COLUMN http_status INTEGER;

-- How the latest exchange that tells of the server's health went. A success clears the fault.
ALTER TABLE connections ADD COLUMN http_status INTEGER;
ALTER TABLE connections ADD COLUMN http_fault TEXT; -- the cause that a diagnosis names
ALTER TABLE connections ADD COLUMN http_error TEXT; -- the start of the response's body, or why none came
