//! Whether a failure lies with the request or with the server: the filter's `fault:`.

use scry_wire::{Status, TIMEOUT, is_timeout};

/// In a query of `calls`. Null for a call that did not fail.
pub const FAULT: &str = "fault(status, error_type, error_message, http_status)";

pub const TIMED_OUT: &str = "timeout";
pub const CRASH: &str = "crash";
pub const OUTAGE: &str = "outage";
pub const REQUEST: &str = "request";

/// Servers pass on what their own libraries and upstreams said, as a tool's error like any other.
const CRASH_PHRASES: &[&str] = &["connection closed", "panicked at", "segmentation fault", "out of memory"];
const OUTAGE_PHRASES: &[&str] = &[
    "bad gateway",
    "connection refused",
    "connection reset",
    "econnrefused",
    "econnreset",
    "internal server error",
    "rate limit",
    "service unavailable",
    "socket hang up",
    "temporarily unavailable",
    "too many requests",
];
/// With one of these, `timeout` is the name of an argument or the like.
const VALIDATION_PHRASES: &[&str] =
    &["argument", "expected", "invalid", "must", "no such", "parameter", "required", "unknown"];

pub fn of(
    status: Status,
    error_type: Option<&str>,
    message: Option<&str>,
    http_status: Option<u16>,
) -> Option<&'static str> {
    if !status.is_error() {
        return None;
    }
    let message = message.unwrap_or_default().to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    let tells_of_timeout = || is_timeout(&message) && (says(&["timed out"]) || !says(VALIDATION_PHRASES));
    Some(if error_type == Some(TIMEOUT) || tells_of_timeout() {
        TIMED_OUT
    } else if status == Status::Lost || says(CRASH_PHRASES) {
        CRASH
    } else if matches!(http_status, Some(429 | 500..))
        || says(OUTAGE_PHRASES)
        || gives_outage_status(&message)
    {
        OUTAGE
    } else {
        REQUEST
    })
}

/// As in `HTTP 503` or `API error (500)`. A number alone may be a limit or an id.
fn gives_outage_status(message: &str) -> bool {
    let words = || message.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words().zip(words().skip(1)).any(|(label, code)| {
        ["429", "500", "502", "503", "504", "529"].contains(&code)
            && ["http", "status", "statuscode", "code", "error", "httperror", "returned"].contains(&label)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_servers_own_trouble_is_told_from_a_bad_request() {
        for (message, fault) in [
            ("Timed out after 30 s", TIMED_OUT),
            ("Error: timeout", TIMED_OUT),
            ("Timeout 5000ms exceeded.", TIMED_OUT),
            ("timeout must be positive", REQUEST),
            ("Command 'timeout' is not allowed", REQUEST),
            ("MCP error -32000: Connection closed", CRASH),
            ("API rate limit exceeded", OUTAGE),
            ("Upstream: HTTP 503", OUTAGE),
            ("Request failed with status code 429", OUTAGE),
            ("Internal Server Error", OUTAGE),
            ("API error (400): at most 500 rows", REQUEST),
            ("No such file", REQUEST),
        ] {
            assert_eq!(of(Status::ToolError, None, Some(message), None), Some(fault), "{message}");
        }
        assert_eq!(of(Status::Lost, None, None, None), Some(CRASH));
        assert_eq!(of(Status::RpcError, None, None, Some(503)), Some(OUTAGE));
        assert_eq!(of(Status::Ok, None, Some("timed out"), None), None);
    }
}
