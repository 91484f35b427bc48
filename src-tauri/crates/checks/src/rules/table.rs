//! Every rule. Adding one here also needs a broken server that trips it, or a test fails.

use super::{ALL, LATEST, LEGACY, MODERN, Rule, STRUCTURED, Severity, Side, VERSION_HEADER};
use crate::Revision;

macro_rules! rules {
    ($($name:ident: $id:literal, $severity:ident, $side:ident, $revisions:expr, $section:literal, $title:literal, $fix:literal;)*) => {
        $(pub static $name: Rule = Rule {
            id: $id,
            severity: Severity::$severity,
            side: Side::$side,
            revisions: $revisions,
            spec: concat!("https://modelcontextprotocol.io/specification/", $section),
            title: $title,
            fix: $fix,
        };)*
        pub static RULES: &[&Rule] = &[$(&$name),*];
    };
}

rules! {
    // Framing
    STDOUT_NOISE: "stdout-noise", Error, Server, ALL, "2026-07-28/basic/transports/stdio#receiving-messages",
        "Text on stdout that is not a message",
        "Write logs to stderr. In Node, use console.error rather than console.log.";
    MESSAGE_INVALID: "message-invalid", Error, Sender, ALL, "2026-07-28/basic#messages",
        "A message is not valid JSON-RPC",
        "Send one JSON-RPC 2.0 object per line, with a string or integer id, and either a result or an error.";
    ENCODING_INVALID: "encoding-invalid", Error, Sender, ALL, "2026-07-28/basic/transports",
        "A message is not UTF-8",
        "Write UTF-8 whatever the system's locale is, or escape all but ASCII.";
    BYTE_ORDER_MARK: "byte-order-mark", Error, Sender, ALL, "2026-07-28/basic/transports/stdio#receiving-messages",
        "A byte order mark before a message",
        "Write UTF-8 without one, as with `new UTF8Encoding(false)` in .NET. The TypeScript SDK drops the message.";
    SURROGATE_UNPAIRED: "surrogate-unpaired", Warning, Sender, ALL, "2026-07-28/basic/transports",
        "A string has half of a surrogate pair",
        "Cut text between characters, not between UTF-16 units. Strict JSON parsers and model APIs refuse the half.";
    MEMBER_TYPE: "member-type", Error, Sender, ALL, "2026-07-28/schema",
        "A member is null or has the wrong type",
        "Give it the type that the specification names, or leave it out if it is optional. Receivers reject the whole message, even for a null.";
    MEMBER_MISSING: "member-missing", Error, Sender, ALL, "2026-07-28/schema",
        "A required member is missing",
        "Send every member that the specification requires of this message.";
    MEMBER_FORMAT: "member-format", Warning, Sender, ALL, "2026-07-28/schema",
        "A URI or a time is malformed",
        "Give a URI its scheme, a root `file://`, and a time the form `2026-07-28T09:30:00Z`.";
    MEMBER_UNKNOWN: "member-unknown", Warning, Sender, ALL, "2026-07-28/basic#messages",
        "A message has a member that JSON-RPC does not",
        "Move it into `_meta`. The TypeScript SDK drops the whole message.";
    METHOD_MISUSED: "method-misused", Error, Sender, ALL, "2026-07-28/basic#messages",
        "A method came from the wrong side, or as the wrong kind of message",
        "Give a request an id and a notification none, and send only the methods of your own side.";
    MESSAGE_TOO_LARGE: "message-too-large", Warning, Sender, ALL, "2026-07-28/basic/transports/stdio#receiving-messages",
        "A message is larger than clients accept",
        "Keep messages under 10 MiB: page the result, or return a resource link.";
    BATCH_UNSUPPORTED: "batch-unsupported", Error, Sender, Revision::Jun2025..=LATEST, "2026-07-28/basic#messages",
        "A batch, which this revision does not have",
        "Send each message on a line of its own.";
    ID_REUSED: "id-reused", Error, Sender, ALL, "2026-07-28/basic#requests",
        "Two open requests have the same id",
        "Give each request an id and a progress token of its own, such as a counter.";
    ID_REPEATED: "id-repeated", Warning, Sender, LEGACY, "2025-11-25/basic#requests",
        "A request has the id of an earlier one",
        "Use no id twice in one session, even after its response has come.";
    REPLY_UNMATCHED: "reply-unmatched", Error, Sender, ALL, "2026-07-28/basic#responses",
        "A reply matches no request",
        "Answer each request once, with its id unchanged: 1 is not \"1\".";
    NOTIFICATION_ANSWERED: "notification-answered", Error, Sender, ALL, "2026-07-28/basic#notifications",
        "A notification was answered",
        "Send nothing in return for a message without an id, even if its method is unknown.";
    ERROR_MALFORMED: "error-malformed", Error, Sender, ALL, "2026-07-28/basic#error-responses",
        "An error lacks its code or message",
        "Give every error an integer `code` and a string `message`.";
    ERROR_CODE_RESERVED: "error-code-reserved", Error, Server, MODERN, "2026-07-28/basic#error-codes",
        "An error has a reserved code",
        "Use -32602 for a missing resource, and codes outside -32768 to -32000 for errors of your own.";

    // Staying up
    NO_ANSWER: "no-answer", Error, Server, ALL, "2026-07-28/basic/patterns/cancellation#timeouts",
        "A request was not answered in time",
        "Answer every request, with an error if need be, and flush stdout after each message.";
    START_FAILED: "start-failed", Error, Client, ALL, "2026-07-28/basic/transports/stdio",
        "The command could not be started",
        "Install it, correct its spelling, or give its full path. A client started from the desktop does not have your shell's PATH.";
    SERVER_EXITED: "server-exited", Error, Server, ALL, "2026-07-28/basic/transports/stdio#unexpected-termination",
        "The server ended while it was in use",
        "Look for the cause in its stderr. A server should catch its errors, and keep running until stdin closes.";
    FLOOD: "flood", Error, Server, ALL, "2026-07-28/server/utilities/logging#implementation-considerations",
        "The server writes without end",
        "Limit the rate of notifications, and end each message with a newline.";

    // Opening
    HANDSHAKE_FAILED: "handshake-failed", Error, Server, ALL, "2026-07-28/basic/versioning#protocol-version-negotiation",
        "No connection could be opened",
        "Answer `initialize` or `server/discover` with a version that the server supports.";
    HANDSHAKE_INVALID: "handshake-invalid", Error, Server, ALL, "2025-11-25/basic/lifecycle#initialization",
        "The handshake's result is incomplete",
        "Return `protocolVersion`, `capabilities`, and `serverInfo` with a name and a version.";
    HANDSHAKE_SKIPPED: "handshake-skipped", Warning, Client, ALL, "2025-11-25/basic/lifecycle#initialization",
        "A request came before the handshake was made",
        "Send `initialize` and `notifications/initialized` first, or name the protocol version in each request's `_meta`.";
    VERSION_UNKNOWN: "version-unknown", Warning, Server, ALL, "2025-11-25/basic/lifecycle#version-negotiation",
        "The server chose an unknown protocol version",
        "Answer with the client's version if it is supported, and otherwise with the latest published one that is.";
    DISCOVERY_INVALID: "discovery-invalid", Error, Server, ALL, "2026-07-28/server/discover#response",
        "Discovery is missing or incomplete",
        "Answer `server/discover` with `supportedVersions` and `capabilities`.";
    VERSION_UNCHECKED: "version-unchecked", Warning, Server, MODERN, "2026-07-28/basic/versioning#protocol-version-negotiation",
        "An unsupported version was not refused",
        "Check the version on every request. Refuse others with -32022, and list yours in `data.supported`.";
    META_MISSING: "meta-missing", Error, Client, MODERN, "2026-07-28/basic#_meta",
        "A request lacks required metadata",
        "Send the protocol version and the client's capabilities in the `_meta` of every request.";
    META_UNCHECKED: "meta-unchecked", Warning, Server, MODERN, "2026-07-28/basic#_meta",
        "A request without required metadata was not refused",
        "Refuse a request that lacks the client's capabilities with -32602.";
    METHOD_REMOVED: "method-removed", Error, Sender, MODERN, "2026-07-28/changelog",
        "A method that this revision does not have",
        "Use `subscriptions/listen` and `_meta` instead. A server asks for input with an `input_required` result.";
    METHOD_UNKNOWN_CODE: "method-unknown-code", Warning, Server, ALL, "2026-07-28/basic#error-codes",
        "An unknown method was not refused with -32601",
        "Answer a method that the server does not have with the error -32601.";
    PARSE_ERROR_CODE: "parse-error-code", Warning, Server, ALL, "2026-07-28/basic#error-codes",
        "Malformed JSON was not refused with -32700",
        "Answer a line that does not parse with the error -32700, so that its sender does not wait in vain.";
    RESULT_TYPE_MISSING: "result-type-missing", Error, Server, MODERN, "2026-07-28/basic#result-responses",
        "A result has no `resultType`",
        "Add `\"resultType\": \"complete\"` to every finished result.";
    RESULT_TYPE_UNKNOWN: "result-type-unknown", Error, Server, MODERN, "2026-07-28/basic#result-responses",
        "A result has an unknown `resultType`",
        "Use `complete` or `input_required`. Any other type needs an extension in `capabilities.extensions`.";
    CACHE_HINTS_MISSING: "cache-hints-missing", Error, Server, MODERN, "2026-07-28/server/utilities/caching#cacheable-results",
        "A result lacks its caching hints",
        "Add `ttlMs` (0 or more) and `cacheScope` (`public` or `private`, the same on every page).";
    INPUT_REQUIRED_INVALID: "input-required-invalid", Error, Server, MODERN, "2026-07-28/basic/patterns/mrtr#server-requirements-basic-workflow",
        "A request for input is not allowed as sent",
        "Ask only in `tools/call`, `prompts/get` or `resources/read`, with `inputRequests` or `requestState`, and only for what the client declared.";

    // Capabilities
    CAPABILITY_UNANSWERED: "capability-unanswered", Error, Sender, ALL, "2025-11-25/basic/lifecycle#capability-negotiation",
        "A declared capability does not work",
        "Implement the method, or stop declaring the capability.";
    CAPABILITY_UNDECLARED: "capability-undeclared", Error, Server, ALL, "2025-11-25/basic/lifecycle#capability-negotiation",
        "A feature works but is not declared",
        "Declare it in `capabilities`. Clients do not ask for what is not declared.";
    CAPABILITY_IGNORED: "capability-ignored", Warning, Sender, ALL, "2025-11-25/basic/lifecycle#operation",
        "A request needs a capability that the other side lacks",
        "Read the other side's capabilities, and ask only for those.";
    NOTIFICATION_UNDECLARED: "notification-undeclared", Warning, Sender, LEGACY, "2025-11-25/basic/lifecycle#capability-negotiation",
        "A change notification that was not declared",
        "Declare `listChanged` or `subscribe` in the capability. The other side may not listen otherwise.";
    FEATURE_ABSENT: "feature-absent", Info, Server, ALL, "2026-07-28/server",
        "Optional features are not offered",
        "Nothing needs fixing: each of these is optional.";
    PING_FAILED: "ping-failed", Error, Sender, LEGACY, "2025-11-25/basic/utilities/ping#behavior-requirements",
        "A ping did not get an empty result",
        "Answer `ping` with `{}`.";
    LOG_LEVEL_REFUSED: "log-level-refused", Error, Server, LEGACY, "2025-11-25/server/utilities/logging#setting-log-level",
        "A valid log level was refused",
        "Accept the eight levels from `debug` to `emergency` in `logging/setLevel`.";
    LOG_INVALID: "log-invalid", Error, Server, ALL, "2026-07-28/server/utilities/logging#log-message-notifications",
        "A log message is malformed",
        "Give it `data`, and one of the eight levels from `debug` to `emergency`.";
    LOG_UNREQUESTED: "log-unrequested", Error, Server, MODERN, "2026-07-28/server/utilities/logging#per-request-log-level",
        "A log message that nobody asked for",
        "Log only during a request that sets `logLevel` in its `_meta`, or write to stderr.";

    // Lists
    LIST_INVALID: "list-invalid", Error, Server, ALL, "2026-07-28/server/utilities/pagination#response-format",
        "A list is malformed",
        "Return an array whose items have their required fields.";
    PAGINATION_LOOP: "pagination-loop", Error, Server, ALL, "2026-07-28/server/utilities/pagination#pagination-flow",
        "A list's pages go round in a circle",
        "Advance the cursor on each page, and leave `nextCursor` out of the last.";
    PAGINATION_ENDLESS: "pagination-endless", Warning, Server, ALL, "2026-07-28/server/utilities/pagination#pagination-flow",
        "A list does not end",
        "Leave `nextCursor` out of the last page, or use larger pages.";
    CURSOR_UNCHECKED: "cursor-unchecked", Warning, Server, ALL, "2026-07-28/server/utilities/pagination#error-handling",
        "An invalid cursor was not refused with -32602",
        "Refuse a cursor that the server did not issue with the error -32602.";

    // Tool definitions
    TOOL_NAME: "tool-name", Warning, Server, ALL, "2026-07-28/server/tools#tool-names",
        "A tool's name is not portable",
        "Use 1 to 128 ASCII letters, digits, `_`, `-` and `.`.";
    TOOL_NAME_DUPLICATE: "tool-name-duplicate", Warning, Server, ALL, "2026-07-28/server/tools#tool-names",
        "Two tools have the same name",
        "Rename one. A client can call only one of them.";
    TOOL_UNDESCRIBED: "tool-undescribed", Info, Server, ALL, "2026-07-28/server/tools#tool",
        "A tool has no description",
        "Say what it does and when to use it. A model chooses tools by their descriptions.";
    SCHEMA_ROOT: "schema-root", Error, Server, ALL, "2026-07-28/server/tools#tool",
        "A tool's schema is not an object schema",
        "Give the schema `\"type\": \"object\"` at its root. One such tool can make a client drop them all.";
    SCHEMA_INVALID: "schema-invalid", Error, Server, ALL, "2026-07-28/basic#schema-validation",
        "A tool's schema is not valid JSON Schema",
        "Correct the keyword, or name the dialect that it belongs to in `$schema`.";
    SCHEMA_UNPORTABLE: "schema-unportable", Warning, Server, ALL, "2026-07-28/basic#json-schema-usage",
        "A schema that some clients refuse",
        "Use JSON Schema 2020-12, plain property names with an object as each schema, an object as `items` on each array, and no `anyOf`, `oneOf` or `allOf` at the root.";
    SCHEMA_EXTERNAL_REF: "schema-external-ref", Warning, Server, ALL, "2026-07-28/basic#ref-resolution",
        "A schema refers to another document",
        "Move the definition into `$defs`. Clients do not fetch references, and neither does Scry.";
    SCHEMA_RECURSIVE: "schema-recursive", Info, Server, ALL, "2026-07-28/basic#composition-keyword-resource-use",
        "A schema refers to itself",
        "This is allowed, but a client that inlines references cannot use it. Prefer a fixed depth.";
    SCHEMA_TOO_COMPLEX: "schema-too-complex", Warning, Server, ALL, "2026-07-28/basic#composition-keyword-resource-use",
        "A schema is too large or deep to validate",
        "Flatten it, or split the tool. Clients may refuse a schema that is costly to validate.";
    HEADER_ANNOTATION: "header-annotation", Error, Server, MODERN, "2026-07-28/server/tools#x-mcp-header",
        "An `x-mcp-header` annotation is invalid",
        "Use a unique header token, on a string, integer or boolean reached through `properties` alone. HTTP clients drop the tool otherwise.";

    // Tool calls
    ARGUMENTS_INVALID: "arguments-invalid", Warning, Client, ALL, "2026-07-28/server/tools#calling-tools",
        "Arguments do not match the tool's schema",
        "Send what `inputSchema` asks for. If a model keeps getting it wrong, describe the argument better.";
    ARGUMENTS_UNCHECKED: "arguments-unchecked", Warning, Server, ALL, "2026-07-28/server/tools#security-considerations",
        "A tool accepted arguments that its schema forbids",
        "Validate the arguments and fail with `isError`, or make the schema say what the tool accepts.";
    TOOL_UNKNOWN_CODE: "tool-unknown-code", Warning, Server, ALL, "2026-07-28/server/tools#error-handling",
        "An unknown tool was not refused with -32602",
        "Answer a call of a tool that does not exist with the JSON-RPC error -32602.";
    CALL_FAILED: "call-failed", Error, Sender, ALL, "2026-07-28/server/tools#error-handling",
        "A call named with `--call` failed",
        "Look for the cause in the error and in the server's stderr. A tool that ran and failed returns a result with `isError: true`.";
    CALL_UNFINISHED: "call-unfinished", Info, Server, ALL, "2026-07-28/server/tools#tool-result",
        "A call named with `--call` gave no output to check",
        "This is allowed. To check the tool's output, give it arguments with which it succeeds at once.";
    TOOL_RESULT_INVALID: "tool-result-invalid", Error, Server, ALL, "2026-07-28/server/tools#tool-result",
        "A tool's result is malformed",
        "Return `content` as an array of blocks, each of a type that the revision has, with its fields, and binary data in base64.";
    FAILURE_UNFLAGGED: "failure-unflagged", Warning, Server, ALL, "2026-07-28/server/tools#error-handling",
        "A failure is reported as a success",
        "Set `isError: true` on the result. Without it, clients and models take the call to have worked.";
    FAILURE_AS_PROTOCOL_ERROR: "failure-as-protocol-error", Warning, Server, Revision::Nov2025..=LATEST, "2026-07-28/server/tools#error-handling",
        "Bad arguments got a protocol error",
        "Return a result with `isError: true` that says what is wrong, so that the model can correct itself.";
    STRUCTURED_CONTENT_INVALID: "structured-content-invalid", Error, Server, STRUCTURED, "2026-07-28/server/tools#output-schema",
        "`structuredContent` does not match the tool's output schema",
        "Return `structuredContent` that matches `outputSchema`, or correct the schema. Clients reject the result otherwise.";
    STRUCTURED_CONTENT_ALONE: "structured-content-alone", Warning, Server, STRUCTURED, "2026-07-28/server/tools#structured-content",
        "Structured content comes without text",
        "Repeat the JSON in a text block, for clients that read only `content`.";

    // Resources, prompts and completion
    RESOURCE_INVALID: "resource-invalid", Error, Server, ALL, "2026-07-28/server/resources#resource-contents",
        "A resource's contents are malformed",
        "Return `contents` as an array, each item with a `uri` and either `text` or a base64 `blob`.";
    RESOURCE_UNREADABLE: "resource-unreadable", Warning, Server, ALL, "2026-07-28/server/resources#reading-resources",
        "A listed resource cannot be read",
        "List only resources that `resources/read` returns.";
    RESOURCE_MISSING_CODE: "resource-missing-code", Warning, Server, ALL, "2026-07-28/server/resources#error-handling",
        "A missing resource was not refused as one",
        "Answer with the error -32602, or -32002 before revision 2026-07-28, and never with empty contents.";
    SUBSCRIBE_REFUSED: "subscribe-refused", Error, Server, LEGACY, "2025-11-25/server/resources#subscriptions",
        "A listed resource cannot be subscribed to",
        "Accept `resources/subscribe` and `resources/unsubscribe`, or stop declaring `subscribe`.";
    SUBSCRIPTION_UNACKNOWLEDGED: "subscription-unacknowledged", Error, Server, MODERN, "2026-07-28/basic/patterns/subscriptions#acknowledgment",
        "A subscription was not acknowledged",
        "Send `notifications/subscriptions/acknowledged` first, with the request's id as `subscriptionId`.";
    NOTIFICATION_UNREQUESTED: "notification-unrequested", Error, Server, MODERN, "2026-07-28/basic/patterns/subscriptions#receiving-notifications",
        "A change notification that nobody subscribed to",
        "Send it only on a subscription that asked for it, with that `subscriptionId` in `_meta`.";
    PROMPT_INVALID: "prompt-invalid", Error, Server, ALL, "2026-07-28/server/prompts#promptmessage",
        "A prompt's messages are malformed",
        "Return `messages`, each with the role `user` or `assistant` and one content block.";
    PROMPT_FAILED: "prompt-failed", Warning, Server, ALL, "2026-07-28/server/prompts#getting-a-prompt",
        "A listed prompt cannot be fetched",
        "List only prompts that `prompts/get` returns, and mark the arguments that they need as `required`.";
    PROMPT_ARGUMENTS_UNCHECKED: "prompt-arguments-unchecked", Warning, Server, ALL, "2026-07-28/server/prompts#error-handling",
        "A missing prompt argument was not refused with -32602",
        "Refuse a request that lacks a required argument with the error -32602.";
    COMPLETION_INVALID: "completion-invalid", Error, Server, ALL, "2026-07-28/server/utilities/completion#completion-results",
        "A completion's result is malformed",
        "Return at most 100 strings in `completion.values`, and set `hasMore` for the rest.";
    COMPLETION_FAILED: "completion-failed", Warning, Server, ALL, "2026-07-28/server/utilities/completion#error-handling",
        "A listed prompt's argument cannot be completed",
        "Return empty `completion.values` when there is nothing to suggest.";
    COMPLETION_REFERENCE: "completion-reference", Error, Client, ALL, "2026-07-28/server/utilities/completion#reference-types",
        "A completion names an unknown kind of reference",
        "Use `ref/prompt` or `ref/resource` as the reference's type.";

    // Sampling
    SAMPLING_INVALID: "sampling-invalid", Error, Server, Revision::Nov2025..=LATEST, "2025-11-25/client/sampling#message-content-constraints",
        "Tool uses and their results do not pair up",
        "Follow each message that uses tools with one that holds a result for each of them, and nothing else.";

    // Progress and cancellation
    CANCELLATION_INVALID: "cancellation-invalid", Warning, Sender, ALL, "2026-07-28/basic/patterns/cancellation#behavior-requirements",
        "A request was cancelled that may not be",
        "Never cancel `initialize`. From revision 2026-07-28 on, a server cancels only subscriptions.";
    PROGRESS_TOKEN: "progress-token", Error, Sender, ALL, "2026-07-28/basic/patterns/progress#behavior-requirements",
        "Progress for no open request",
        "Use the request's own `progressToken`, and stop before sending the result.";
    PROGRESS_NOT_INCREASING: "progress-not-increasing", Error, Sender, ALL, "2026-07-28/basic/patterns/progress#progress-flow",
        "Progress does not increase",
        "Send a larger number as `progress` each time.";

    // HTTP
    HTTP_CONTENT_TYPE: "http-content-type", Error, Server, ALL, "2026-07-28/basic/transports/streamable-http#sending-messages",
        "A response has the wrong content type",
        "Answer a request with `Content-Type: application/json` or `text/event-stream`.";
    HTTP_REPLY_MISSING: "http-reply-missing", Error, Server, ALL, "2026-07-28/basic/transports/streamable-http#sending-messages",
        "A response lacks the reply to its request",
        "Send the reply in the response to the POST that asked, as its body or as an event. 202 is for notifications.";
    HTTP_NOTIFICATION_STATUS: "http-notification-status", Warning, Server, ALL, "2026-07-28/basic/transports/streamable-http#sending-messages",
        "A notification was not accepted with 202",
        "Answer a POST that holds no request with 202 and no body.";
    HTTP_ERROR_STATUS: "http-error-status", Warning, Server, MODERN, "2026-07-28/basic/transports/streamable-http",
        "An error has the wrong HTTP status",
        "Send -32020, -32021 and -32022 with 400, and -32601 with 404. Clients tell the protocol versions apart by them.";
    HTTP_GET_STATUS: "http-get-status", Warning, Server, ALL, "2025-11-25/basic/transports#listening-for-messages-from-the-server",
        "A GET got neither a stream nor 405",
        "Answer a GET on the endpoint with an event stream, or with 405 if the server offers none.";
    HTTP_CHALLENGE_MISSING: "http-challenge-missing", Warning, Server, ALL, "2026-07-28/basic/authorization",
        "A 401 does not say how to sign in",
        "Send `WWW-Authenticate: Bearer`, with `resource_metadata` if the server uses OAuth.";
    HTTP_ORIGIN_UNCHECKED: "http-origin-unchecked", Warning, Server, ALL, "2026-07-28/basic/transports/streamable-http",
        "A request from a foreign web page was served",
        "Refuse an `Origin` that you do not know with 403, and on loopback a foreign `Host` too. Otherwise any page can reach the server by DNS rebinding.";
    HTTP_SESSION_UNCHECKED: "http-session-unchecked", Warning, Server, LEGACY, "2025-11-25/basic/transports#session-management",
        "An unknown session was not refused",
        "Answer an `Mcp-Session-Id` that has ended or was never issued with 404, so that the client starts a new one.";
    HTTP_SESSION_REMOVED: "http-session-removed", Warning, Server, MODERN, "2026-07-28/basic/transports/streamable-http",
        "A session, which this revision does not have",
        "Set `Mcp-Session-Id` only in the response to `initialize`.";
    HTTP_VERSION_UNCHECKED: "http-version-unchecked", Warning, Server, VERSION_HEADER, "2025-11-25/basic/transports#protocol-version-header",
        "An unsupported version header was not refused",
        "Answer an `MCP-Protocol-Version` that the server does not speak with 400.";
    HTTP_HEADERS_UNCHECKED: "http-headers-unchecked", Warning, Server, MODERN, "2026-07-28/basic/transports/streamable-http",
        "Headers that differ from the body were not refused",
        "Compare `MCP-Protocol-Version`, `Mcp-Method` and `Mcp-Name` with the body, and refuse a difference with 400 and -32020. Gateways route and authorize by them.";
    HTTP_HEADERS_WRONG: "http-headers-wrong", Error, Client, MODERN, "2026-07-28/basic/transports/streamable-http",
        "A request's headers are missing or differ from its body",
        "Repeat the version, the method and the name or URI in `MCP-Protocol-Version`, `Mcp-Method` and `Mcp-Name`.";
    HTTP_VERSION_MISSING: "http-version-missing", Warning, Client, VERSION_HEADER, "2025-11-25/basic/transports#protocol-version-header",
        "A request has no version header",
        "Send the agreed version in `MCP-Protocol-Version` with every request after `initialize`.";
    HTTP_ACCEPT: "http-accept", Warning, Client, ALL, "2026-07-28/basic/transports/streamable-http#sending-messages",
        "A request does not accept both kinds of response",
        "Send `Accept: application/json, text/event-stream`.";
}
