//! The members of every message, after the schemas of all revisions.
//!
//! What a list, a greeting, a log message or a server's content must have is not marked as required here, and its
//! type is [`OwnRule`], because each has a rule of its own. One fault then gives one finding.

use super::members::{Shape, Type, Type::*};
use crate::Revision::{Mar2025, Nov2025};

pub(super) const LOG_LEVELS: &[&str] =
    &["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

// Parts

const OBJECT: Type = Shaped(&[]);
const NEEDS_TEXT: Type = Required(&Text);
const TEXTS: Type = Array(&Text);
const URI: Type = Formatted("a URI with a scheme", has_scheme);
const TIME: Type = Formatted("an ISO 8601 time", is_time);
const ROLE: Type = OneOf(&["user", "assistant"]);
const META: (&str, Type) = ("_meta", OBJECT);
const NAME: (&str, Type) = ("name", NEEDS_TEXT);
const TITLE: (&str, Type) = ("title", Text);
const DESCRIPTION: (&str, Type) = ("description", Text);
const MIME_TYPE: (&str, Type) = ("mimeType", Text);
const NEXT_CURSOR: (&str, Type) = ("nextCursor", Text);
const LIST_CHANGED: (&str, Type) = ("listChanged", Boolean);
const TASK_ID: (&str, Type) = ("taskId", NEEDS_TEXT);
const AS_TASK: (&str, Type) = ("task", Legacy(&Shaped(&[("ttl", Integer)])));
const ICON: Shape =
    &[("src", Required(&URI)), MIME_TYPE, ("sizes", TEXTS), ("theme", OneOf(&["light", "dark"]))];
const ICONS: (&str, Type) = ("icons", Array(&Shaped(ICON)));
const ANNOTATIONS: (&str, Type) =
    ("annotations", Shaped(&[("audience", Array(&ROLE)), ("priority", Fraction), ("lastModified", TIME)]));
const PROGRAM_OPTIONS: Shape = &[TITLE, DESCRIPTION, ICONS, ("websiteUrl", URI)];
const PROGRAM: Type = All(&[&[NAME, ("version", NEEDS_TEXT)], PROGRAM_OPTIONS]);

fn has_scheme(uri: &str) -> bool {
    uri.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    })
}

/// ISO 8601 has many forms of the time of day, so only the date is judged.
fn is_time(text: &str) -> bool {
    ["%Y-%m-%d", "%Y%m%d"].iter().any(|form| {
        chrono::NaiveDate::parse_and_remainder(text, form)
            .is_ok_and(|(_, rest)| rest.is_empty() || rest.starts_with(['T', 't']))
    })
}

// What every message may have

const RELATED_TASK: (&str, Type) = ("io.modelcontextprotocol/related-task", Legacy(&Shaped(&[TASK_ID])));
const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
const OF_A_SUBSCRIPTION: (&str, Type) = ("_meta", Required(&Shaped(&[(SUBSCRIPTION_ID, Required(&Id))])));
const REQUEST_META: Shape = &[
    ("progressToken", Id),
    RELATED_TASK,
    ("io.modelcontextprotocol/protocolVersion", Text),
    ("io.modelcontextprotocol/clientCapabilities", Modern(&CLIENT_CAPABILITIES)),
    ("io.modelcontextprotocol/clientInfo", Modern(&PROGRAM)),
    ("io.modelcontextprotocol/logLevel", Modern(&OneOf(LOG_LEVELS))),
];
pub(super) const ANY_REQUEST: Type = Shaped(&[("_meta", Shaped(REQUEST_META))]);
pub(super) const ANY_NOTIFICATION: Type =
    Shaped(&[("_meta", Shaped(&[RELATED_TASK, (SUBSCRIPTION_ID, Modern(&Id))]))]);
pub(super) const ANY_RESULT: Type =
    Shaped(&[("_meta", Shaped(&[RELATED_TASK, ("io.modelcontextprotocol/serverInfo", Modern(&PROGRAM))]))]);
pub(super) const NOTHING: Type = OBJECT;

// Opening

const EXTENSIBLE: Shape = &[("experimental", Map(&OBJECT)), ("extensions", Map(&OBJECT))];
const TASK_METHODS: Shape = &[("list", OBJECT), ("cancel", OBJECT)];
const SERVER_TASKS: Shape = &[("requests", Shaped(&[("tools", Shaped(&[("call", OBJECT)]))]))];
const SERVER_FEATURES: Shape = &[
    ("tools", Shaped(&[LIST_CHANGED])),
    ("prompts", Shaped(&[LIST_CHANGED])),
    ("resources", Shaped(&[LIST_CHANGED, ("subscribe", Boolean)])),
    ("logging", OBJECT),
    ("completions", OBJECT),
    ("tasks", All(&[TASK_METHODS, SERVER_TASKS])),
];
const CLIENT_TASKS: Shape =
    &[("sampling", Shaped(&[("createMessage", OBJECT)])), ("elicitation", Shaped(&[("create", OBJECT)]))];
const CLIENT_FEATURES: Shape = &[
    ("roots", Shaped(&[LIST_CHANGED])),
    ("sampling", Shaped(&[("context", OBJECT), ("tools", OBJECT)])),
    ("elicitation", Shaped(&[("form", OBJECT), ("url", OBJECT)])),
    ("tasks", All(&[TASK_METHODS, &[("requests", Shaped(CLIENT_TASKS))]])),
];
const CLIENT_CAPABILITIES: Type = All(&[CLIENT_FEATURES, EXTENSIBLE]);
pub(super) const INITIALIZE: Type = Shaped(&[
    ("protocolVersion", NEEDS_TEXT),
    ("capabilities", Required(&CLIENT_CAPABILITIES)),
    ("clientInfo", Required(&PROGRAM)),
]);
pub(super) const GREETING: Type = Shaped(&[
    ("capabilities", OwnRule(&All(&[SERVER_FEATURES, EXTENSIBLE]))),
    ("serverInfo", OwnRule(&Shaped(PROGRAM_OPTIONS))),
    ("supportedVersions", OwnRule(&TEXTS)),
    ("instructions", Text),
]);

// Tools, prompts and resources

const HINTS: Shape = &[
    TITLE,
    ("readOnlyHint", Boolean),
    ("destructiveHint", Boolean),
    ("idempotentHint", Boolean),
    ("openWorldHint", Boolean),
];
pub(super) const TOOL: Shape = &[
    META,
    TITLE,
    DESCRIPTION,
    ICONS,
    ("outputSchema", OBJECT),
    ("annotations", Shaped(HINTS)),
    ("execution", Shaped(&[("taskSupport", OneOf(&["forbidden", "optional", "required"]))])),
];
const ARGUMENT: Shape = &[("name", Text), TITLE, DESCRIPTION, ("required", Boolean)];
const PROMPT: Shape = &[META, TITLE, DESCRIPTION, ICONS, ("arguments", Array(&Shaped(ARGUMENT)))];
const TEMPLATE: Shape = &[META, TITLE, DESCRIPTION, ICONS, MIME_TYPE, ANNOTATIONS];
const RESOURCE: Type = All(&[TEMPLATE, &[("uri", OwnRule(&URI)), ("size", Integer)]]);
const CONTENTS: Type = Shaped(&[META, MIME_TYPE, ("uri", OwnRule(&URI))]);
/// A content block, less what [`super::content`] requires of it.
pub(super) const BLOCK_OPTIONS: Type = Switch(
    "type",
    &[
        ("resource_link", RESOURCE),
        ("resource", Shaped(&[META, ANNOTATIONS, ("resource", OwnRule(&CONTENTS))])),
    ],
    &Shaped(&[META, ANNOTATIONS]),
);

const INPUT_RESPONSE: Type =
    Either("the result of an elicitation, of sampling or of `roots/list`", &[ELICITED, SAMPLED, ROOTS]);
const RETRY: Shape = &[("inputResponses", Modern(&Map(&INPUT_RESPONSE))), ("requestState", Modern(&Text))];
const BY_URI: Shape = &[("uri", Required(&URI))];

pub(super) const PAGE: Type = Shaped(&[("cursor", Text)]);
pub(super) const TOOLS: Type = Shaped(&[NEXT_CURSOR]);
pub(super) const PROMPTS: Type =
    Shaped(&[NEXT_CURSOR, ("prompts", OwnRule(&Array(&OwnRule(&Shaped(PROMPT)))))]);
pub(super) const RESOURCES: Type =
    Shaped(&[NEXT_CURSOR, ("resources", OwnRule(&Array(&OwnRule(&RESOURCE))))]);
pub(super) const TEMPLATES: Type =
    Shaped(&[NEXT_CURSOR, ("resourceTemplates", OwnRule(&Array(&OwnRule(&Shaped(TEMPLATE)))))]);
pub(super) const CALL: Type = All(&[&[NAME, ("arguments", OBJECT), AS_TASK], RETRY]);
pub(super) const CALLED: Type = Shaped(&[("isError", Boolean)]);
pub(super) const TOOL_OUTPUT: Type = Shaped(&[("content", OwnRule(&Array(&OwnRule(&BLOCK_OPTIONS))))]);
pub(super) const STRUCTURED_OUTPUT: Type = Shaped(&[("structuredContent", Legacy(&OBJECT))]);
pub(super) const GET_PROMPT: Type = All(&[&[NAME, ("arguments", Map(&Text))], RETRY]);
pub(super) const GOT_PROMPT: Type = Shaped(&[
    DESCRIPTION,
    ("messages", OwnRule(&Array(&OwnRule(&Shaped(&[("content", OwnRule(&BLOCK_OPTIONS))]))))),
]);
pub(super) const READ: Type = All(&[BY_URI, RETRY]);
pub(super) const WAS_READ: Type = Shaped(&[("contents", OwnRule(&Array(&OwnRule(&CONTENTS))))]);
pub(super) const ONE_RESOURCE: Type = Shaped(BY_URI);
const REFERENCE: Type = Switch(
    "type",
    &[("ref/prompt", Shaped(&[NAME, TITLE])), ("ref/resource", Shaped(&[("uri", NEEDS_TEXT)]))],
    &OBJECT,
);
pub(super) const COMPLETE: Type = Shaped(&[
    ("ref", OwnRule(&REFERENCE)),
    ("argument", Required(&Shaped(&[NAME, ("value", NEEDS_TEXT)]))),
    ("context", Shaped(&[("arguments", Map(&Text))])),
]);
pub(super) const COMPLETED: Type =
    Shaped(&[("completion", OwnRule(&Shaped(&[("total", Integer), ("hasMore", Boolean)])))]);

// Logs, progress and subscriptions

pub(super) const SET_LEVEL: Type = Shaped(&[("level", Required(&OneOf(LOG_LEVELS)))]);
pub(super) const LOG: Type = Shaped(&[("logger", Text)]);
pub(super) const PROGRESS: Type = Shaped(&[
    ("progressToken", Required(&Id)),
    ("progress", Required(&Number)),
    ("total", Number),
    ("message", Text),
]);
pub(super) const CANCELLED: Type = Shaped(&[("requestId", Required(&Id)), ("reason", Text)]);
const FILTER: (&str, Type) = (
    "notifications",
    Required(&Shaped(&[
        ("toolsListChanged", Boolean),
        ("promptsListChanged", Boolean),
        ("resourcesListChanged", Boolean),
        ("resourceSubscriptions", TEXTS),
    ])),
);
pub(super) const LISTEN: Type = Shaped(&[FILTER]);
pub(super) const ACKNOWLEDGED: Type = Shaped(&[FILTER, OF_A_SUBSCRIPTION]);
pub(super) const LISTENED: Type = Shaped(&[OF_A_SUBSCRIPTION]);

// Sampling

const TOOL_USE: Shape = &[META, ("id", NEEDS_TEXT), NAME, ("input", Required(&OBJECT))];
const TOOL_RESULT: Shape = &[
    META,
    ("toolUseId", NEEDS_TEXT),
    ("content", Required(&Array(&Block))),
    ("isError", Boolean),
    ("structuredContent", Legacy(&OBJECT)),
];
const SAMPLING_BLOCK: Type = Tagged(
    "type",
    &[
        ("text", Block),
        ("image", Block),
        ("audio", Since(Mar2025, &Block)),
        ("tool_use", Since(Nov2025, &Shaped(TOOL_USE))),
        ("tool_result", Since(Nov2025, &Shaped(TOOL_RESULT))),
    ],
);
const SAID: Shape = &[("role", Required(&ROLE)), ("content", Required(&OneOrMany(&SAMPLING_BLOCK)))];
const PREFERENCES: Shape = &[
    ("hints", Array(&Shaped(&[("name", Text)]))),
    ("costPriority", Fraction),
    ("speedPriority", Fraction),
    ("intelligencePriority", Fraction),
];
const OF_TYPE_OBJECT: (&str, Type) = ("type", Required(&OneOf(&["object"])));
const SCHEMA: Shape =
    &[("$schema", Text), ("properties", Legacy(&Map(&OBJECT))), ("required", Legacy(&TEXTS))];
/// A server's own tools have their schemas reviewed in full instead.
const OFFERED_TOOL: Shape = &[
    NAME,
    ("inputSchema", Required(&All(&[&[OF_TYPE_OBJECT], SCHEMA]))),
    ("outputSchema", All(&[&[("type", Legacy(&OF_TYPE_OBJECT.1))], SCHEMA])),
];
pub(super) const SAMPLE: Type = Shaped(&[
    ("messages", Required(&Array(&All(&[SAID, &[META]])))),
    ("maxTokens", Required(&Integer)),
    ("systemPrompt", Text),
    ("includeContext", OneOf(&["none", "thisServer", "allServers"])),
    ("temperature", Number),
    ("stopSequences", TEXTS),
    ("metadata", OBJECT),
    ("modelPreferences", Shaped(PREFERENCES)),
    ("tools", Array(&All(&[OFFERED_TOOL, TOOL]))),
    ("toolChoice", Shaped(&[("mode", OneOf(&["auto", "none", "required"]))])),
    AS_TASK,
]);
pub(super) const SAMPLED: Type = All(&[SAID, &[META, ("model", NEEDS_TEXT), ("stopReason", Text)]]);

// Elicitation and roots

const LABELLED: Shape = &[TITLE, DESCRIPTION];
const TITLED_CHOICES: Type = Array(&Shaped(&[("const", NEEDS_TEXT), ("title", NEEDS_TEXT)]));
const TEXT_FIELD: Shape = &[
    ("default", Text),
    ("format", OneOf(&["date", "date-time", "email", "uri"])),
    ("minLength", Integer),
    ("maxLength", Integer),
    ("enum", TEXTS),
    ("enumNames", TEXTS),
    ("oneOf", Array(&Shaped(&[("const", Text), TITLE]))),
];
const NUMBER_FIELD: Type = All(&[LABELLED, &[("default", Number), ("minimum", Number), ("maximum", Number)]]);
const CHOICES: Type = Either(
    "a choice of strings, by `enum` or by `anyOf`",
    &[
        Shaped(&[("type", Required(&OneOf(&["string"]))), ("enum", Required(&TEXTS))]),
        Shaped(&[("anyOf", Required(&TITLED_CHOICES))]),
    ],
);
const CHOICES_FIELD: Shape =
    &[("items", Required(&CHOICES)), ("default", TEXTS), ("minItems", Integer), ("maxItems", Integer)];
const FIELD: Type = Tagged(
    "type",
    &[
        ("string", All(&[LABELLED, TEXT_FIELD])),
        ("number", NUMBER_FIELD),
        ("integer", NUMBER_FIELD),
        ("boolean", All(&[LABELLED, &[("default", Boolean)]])),
        ("array", Since(Nov2025, &All(&[LABELLED, CHOICES_FIELD]))),
    ],
);
const FORM: Shape =
    &[OF_TYPE_OBJECT, ("properties", Required(&Map(&FIELD))), ("required", TEXTS), ("$schema", Text)];
const ASKING: Shape = &[("message", NEEDS_TEXT), AS_TASK];
const BY_FORM: Type = All(&[ASKING, &[("requestedSchema", Required(&Shaped(FORM)))]]);
const BY_URL: Type = All(&[ASKING, &[("url", Required(&URI)), ("elicitationId", Legacy(&NEEDS_TEXT))]]);
pub(super) const ELICIT: Type =
    Tagged("mode", &[("", BY_FORM), ("form", BY_FORM), ("url", Since(Nov2025, &BY_URL))]);
const ANSWER: Type = Either(
    "a string, a number, a boolean or a list of choices",
    &[Text, Number, Boolean, Since(Nov2025, &TEXTS)],
);
pub(super) const ELICITED: Type = Shaped(&[
    META,
    ("action", Required(&OneOf(&["accept", "decline", "cancel"]))),
    ("content", Map(&ANSWER)),
]);
pub(super) const ELICITATION_OVER: Type = Shaped(&[("elicitationId", NEEDS_TEXT)]);
const FILE_URI: Type = Formatted("a `file://` URI", |uri| uri.starts_with("file://"));
pub(super) const ROOTS: Type = Shaped(&[
    META,
    ("roots", Required(&Array(&Shaped(&[META, ("uri", Required(&FILE_URI)), ("name", Text)])))),
]);

const INPUT_REQUEST: Type = Tagged(
    "method",
    &[
        ("elicitation/create", Shaped(&[("params", Required(&ELICIT))])),
        ("sampling/createMessage", Shaped(&[("params", Required(&SAMPLE))])),
        ("roots/list", Shaped(&[("params", Shaped(&[META]))])),
    ],
);
pub(super) const INPUT_REQUIRED: Type =
    Shaped(&[("inputRequests", Map(&INPUT_REQUEST)), ("requestState", Text)]);

// Tasks, as revision 2025-11-25 has them

pub(super) const ONE_TASK: Type = Shaped(&[TASK_ID]);
pub(super) const TASK: Type = Shaped(&[
    TASK_ID,
    ("status", Required(&OneOf(&["working", "input_required", "completed", "failed", "cancelled"]))),
    ("statusMessage", Text),
    ("createdAt", Required(&TIME)),
    ("lastUpdatedAt", Required(&TIME)),
    ("ttl", Required(&Nullable(&Integer))),
    ("pollInterval", Integer),
]);
pub(super) const TASK_CREATED: Type = Shaped(&[("task", Required(&TASK))]);
pub(super) const TASKS: Type = Shaped(&[NEXT_CURSOR, ("tasks", Required(&Array(&TASK)))]);

// Errors whose `data` a client acts on

pub(super) const CAPABILITY_NEEDED: Type =
    Shaped(&[("data", Required(&Shaped(&[("requiredCapabilities", Required(&CLIENT_CAPABILITIES))])))]);
pub(super) const VERSION_REFUSED: Type =
    Shaped(&[("data", Required(&Shaped(&[("supported", Required(&TEXTS)), ("requested", NEEDS_TEXT)])))]);
pub(super) const VISIT_NEEDED: Type = Shaped(&[(
    "data",
    Required(&Shaped(&[("elicitations", Required(&Array(&Tagged("mode", &[("url", BY_URL)]))))])),
)]);
