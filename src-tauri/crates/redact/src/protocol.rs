//! The parts of a message that make it one. They hold nobody's data, and without them a stored call would lose its
//! method, its outcome or its transcript, so the user's rules leave them.

/// Objects and lists whose members are the protocol's own, when their parent's are.
#[rustfmt::skip]
const CONTAINERS: &[&str] = &[
    "params", "result", "error", "_meta", "content", "contents", "tools", "prompts", "task", "clientInfo",
    "serverInfo", "io.modelcontextprotocol/clientInfo", "io.modelcontextprotocol/serverInfo",
];

/// Members whose values are the protocol's vocabulary, or join a call to its transcript.
#[rustfmt::skip]
const FIXED: &[&str] = &[
    "jsonrpc", "type", "resultType", "status", "protocolVersion", "io.modelcontextprotocol/protocolVersion",
    "claudecode/toolUseId",
];

/// Members that say what a call is. A name in `keys` means an argument of that name rather than these, but a pattern
/// still applies to their text.
#[rustfmt::skip]
const DESCRIBING: &[&str] = &[
    "id", "method", "name", "version", "code", "message", "requestId", "taskId", "progressToken", "progress", "total",
];

/// Members that hold data. Only their keys are kept.
#[rustfmt::skip]
const HOLDING: &[&str] = &[
    "arguments", "text", "data", "blob", "mimeType", "uri", "isError", "structuredContent", "capabilities",
    "instructions", "description", "inputSchema", "outputSchema", "annotations", "readOnlyHint", "destructiveHint",
    "properties", "required", "cursor", "nextCursor", "inputRequests", "inputResponses", "requestState",
    "statusMessage", "reason", "level", "resources", "messages",
];

#[rustfmt::skip]
const METHOD_GROUPS: &[&str] = &[
    "initialize", "ping", "server", "tools", "resources", "prompts", "completion", "logging", "sampling", "roots",
    "elicitation", "tasks", "subscriptions", "notifications",
];

pub(crate) fn is_container(key: &str) -> bool {
    CONTAINERS.contains(&key)
}

/// Whether no secret name applies to this member of a container.
pub(crate) fn is_own(key: &str) -> bool {
    // A result's content is data, which `keys` may well mean.
    [CONTAINERS, FIXED, DESCRIBING].iter().any(|keys| keys.contains(&key)) && !key.starts_with("content")
}

pub(crate) fn is_key(key: &str) -> bool {
    [CONTAINERS, FIXED, DESCRIBING, HOLDING].iter().any(|keys| keys.contains(&key))
}

/// Whether no rule applies to this value of a container's member.
pub(crate) fn is_fixed(key: &str, value: &str, is_number: bool) -> bool {
    let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    match key {
        "method" => {
            value.split('/').all(is_word)
                && value.split('/').next().is_some_and(|group| METHOD_GROUPS.contains(&group))
        }
        "claudecode/toolUseId" => true,
        _ if is_number => DESCRIBING.contains(&key),
        _ => {
            let is_version = value.len() <= 10 && value.bytes().all(|byte| b"0123456789.-".contains(&byte));
            FIXED.contains(&key) && (is_version || VOCABULARY.contains(&value))
        }
    }
}

#[rustfmt::skip]
const VOCABULARY: &[&str] = &[
    "text", "image", "audio", "resource", "resource_link", "complete", "input_required", "task", "working",
    "completed", "failed", "cancelled",
];
