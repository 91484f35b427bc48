//! One client's way through the recording. No I/O.

use std::{borrow::Cow, collections::HashMap};

use scry_checks::Revision;
use scry_wire::{
    Body, Frame, Id, Message,
    describe::shorten,
    handshake::{
        self, CAPABILITIES_KEY, DISCOVER, INITIALIZE, LEGACY_VERSION, LISTS, MODERN_VERSION, VERSION_KEY,
    },
    json::{Json, Object},
};
use serde_json::{Map, Value, json};

use crate::{Mock, miss, params, reply::*};

const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
const MAX_SUBSCRIPTIONS: usize = 100;

#[derive(Default)]
pub struct Session {
    /// How often each request has been answered.
    played: HashMap<usize, usize>,
    /// Of the furthest call that has been answered.
    position: usize,
    /// The ids of its `subscriptions/listen` requests as JSON text, with what each was granted.
    subscriptions: Vec<(String, Value)>,
}

/// What one frame from the client leads to.
#[derive(Default)]
pub struct Output {
    /// Sent before the reply.
    pub notifications: Vec<String>,
    pub reply: Option<String>,
    /// The reply's error code.
    pub code: Option<i64>,
    /// The id of the subscription that it opened, which gets no reply.
    pub subscribed: Option<String>,
    /// Notifications, each with the id of its subscription.
    pub published: Vec<(String, String)>,
}

impl Output {
    pub fn of(outcome: &Outcome, id: Option<Json>) -> Self {
        Self { reply: Some(outcome.message(id)), code: outcome.code(), ..Self::default() }
    }
}

/// The version that a request names for itself, unless it is a legacy one.
pub fn modern_version<'a>(params: &Object<'a>) -> Option<Cow<'a, str>> {
    params.object("_meta").string(VERSION_KEY).filter(|version| !is_legacy(version))
}

pub fn is_legacy(version: &str) -> bool {
    Revision::parse(version).is_some_and(|revision| !revision.is_modern())
}

impl Session {
    pub fn receive(&mut self, mock: &Mock, text: &str) -> Output {
        match Frame::parse(text) {
            Frame::Single(message) => self.message(mock, &message),
            Frame::Batch(items) => {
                let (mut all, mut replies) = (Output::default(), Vec::new());
                for item in items {
                    let one = Message::parse(item.text())
                        .map_or_else(|| malformed(item.text()), |it| self.message(mock, &it));
                    replies.extend(one.reply);
                    all.notifications.extend(one.notifications);
                    all.published.extend(one.published);
                }
                Output { reply: (!replies.is_empty()).then(|| format!("[{}]", replies.join(","))), ..all }
            }
            Frame::Noise => malformed(text),
        }
    }

    /// Back to the start of the recording.
    pub fn rewind(&mut self) {
        (self.played, self.position) = Default::default();
    }

    pub fn unsubscribe(&mut self, id: Json) {
        self.subscriptions.retain(|(own, _)| Json::parse(own).map(Id::of) != Some(Id::of(id)));
    }

    fn message(&mut self, mock: &Mock, message: &Message) -> Output {
        let Body::Request { method, params } = &message.body else { return Output::default() };
        let Some(id) = message.id else {
            if let Some(id) = params.get("requestId").filter(|_| method == "notifications/cancelled") {
                self.unsubscribe(id);
            }
            return Output::default();
        };
        if !matches!(id.type_name(), "string" | "number") {
            return Output::of(
                &Outcome::refusal(INVALID_REQUEST, "An id must be a string or a number."),
                None,
            );
        }
        let version = modern_version(params).filter(|_| method != INITIALIZE);
        let is_modern = version.is_some() || method == DISCOVER;
        if let Some(refusal) = is_modern.then(|| refuse_modern(version.as_deref(), params)).flatten() {
            return Output::of(&refusal, Some(id));
        }
        if is_modern && method == "subscriptions/listen" {
            return self.subscribe(mock, id, &params.object("notifications"));
        }
        let before = self.position;
        let outcome = self.answer(mock, method, params, is_modern);
        let mut output = Output::of(&outcome.in_era(method, is_modern), Some(id));
        self.announce(mock, before, is_modern, &mut output);
        output
    }

    fn answer<'a>(
        &mut self,
        mock: &'a Mock,
        method: &str,
        params: &Object,
        is_modern: bool,
    ) -> Cow<'a, Outcome> {
        let recording = &mock.recording;
        let greeting = &recording.greeting;
        let done = || Outcome::result(json!({}));
        Cow::Owned(match (method, is_modern) {
            (INITIALIZE, _) => {
                let asked = params.string("protocolVersion").filter(|version| is_legacy(version));
                Outcome::result(greeting.initialize(asked.as_deref().unwrap_or(LEGACY_VERSION)))
            }
            (DISCOVER, _) => Outcome::result(greeting.discover()),
            ("ping", false) => done(),
            ("logging/setLevel", false) if greeting.offers("logging") => done(),
            ("resources/subscribe" | "resources/unsubscribe", false)
                if greeting.has_flag("resources", "subscribe") =>
            {
                done()
            }
            _ if recording.lists.has(method) => {
                match recording.lists.page(method, self.position, params.string("cursor").as_deref()) {
                    Some(page) => return Cow::Borrowed(page),
                    None => Outcome::refusal(INVALID_PARAMS, "No recorded page has that cursor."),
                }
            }
            _ => return self.play(mock, method, params),
        })
    }

    /// A request's answers come in their order, and the last one stays.
    fn play<'a>(&mut self, mock: &'a Mock, method: &str, params: &Object) -> Cow<'a, Outcome> {
        let recording = &mock.recording;
        let (subject, sent) = (params::subject(method, params), params::relevant(params));
        // Not the arguments, which may hold a secret.
        let title = || shorten(format!("{method} {subject}").trim_end(), 100);
        let Some(request) = recording.find(method, &subject, &sent) else {
            mock.warn(|| format!("not recorded: {}", title()));
            return Cow::Owned(miss::unrecorded(recording, method, &subject, &sent));
        };
        let (takes, played) = (&recording.requests[request].takes, self.played.entry(request).or_default());
        let take = &takes[(*played).min(takes.len() - 1)];
        *played += 1;
        self.position = self.position.max(take.position);
        take.outcome.as_ref().map(Cow::Borrowed).unwrap_or_else(|why| {
            mock.warn(|| format!("recorded without a whole answer: {}, line {}", title(), take.line));
            Cow::Owned(miss::unanswered(take.line, why))
        })
    }

    fn subscribe(&mut self, mock: &Mock, id: Json, asked: &Object) -> Output {
        if self.subscriptions.len() == MAX_SUBSCRIPTIONS {
            return Output::of(
                &Outcome::refusal(INTERNAL_ERROR, "Too many subscriptions are open."),
                Some(id),
            );
        }
        let (greeting, mut granted) = (&mock.recording.greeting, Map::new());
        for (_, _, feature) in LISTS {
            let flag = format!("{feature}ListChanged");
            if asked.is_true(&flag) && greeting.has_flag(feature, "listChanged") {
                granted.insert(flag, true.into());
            }
        }
        let uris = asked.get("resourceSubscriptions").filter(|_| greeting.has_flag("resources", "subscribe"));
        if let Some(uris) = uris {
            granted.insert(
                "resourceSubscriptions".into(),
                uris.items().into_iter().filter_map(Json::string).collect(),
            );
        }
        let (id, granted) = (id.text().to_owned(), Value::from(granted));
        let acknowledged = on_subscription("notifications/subscriptions/acknowledged", &id, Some(&granted));
        self.subscriptions.push((id.clone(), granted));
        Output { notifications: vec![acknowledged], subscribed: Some(id), ..Output::default() }
    }

    /// Tells of the lists that changed since the position `before`, if the server told of such changes.
    fn announce(&self, mock: &Mock, before: usize, is_modern: bool, output: &mut Output) {
        let (lists, greeting) = (&mock.recording.lists, &mock.recording.greeting);
        let changed = LISTS.iter().filter(|(method, _, feature)| {
            lists.version(method, before) != lists.version(method, self.position)
                && greeting.has_flag(feature, "listChanged")
        });
        let mut features: Vec<_> = changed.map(|list| list.2).collect();
        features.dedup();
        for feature in features {
            let (method, flag) =
                (format!("notifications/{feature}/list_changed"), format!("{feature}ListChanged"));
            output.notifications.extend((!is_modern).then(|| handshake::notification(&method, None)));
            for (id, _) in self.subscriptions.iter().filter(|(_, granted)| granted[&flag] == true) {
                output.published.push((id.clone(), on_subscription(&method, id, None)));
            }
        }
    }
}

fn refuse_modern(version: Option<&str>, params: &Object) -> Option<Outcome> {
    let lacking = |key| Some(Outcome::refusal(INVALID_PARAMS, &format!("`_meta` needs `{key}`.")));
    match version {
        None => lacking(VERSION_KEY),
        Some(MODERN_VERSION) if params.object("_meta").get(CAPABILITIES_KEY).is_none() => {
            lacking(CAPABILITIES_KEY)
        }
        Some(MODERN_VERSION) => None,
        Some(other) => Some(unsupported(other)),
    }
}

pub fn unsupported(version: &str) -> Outcome {
    let data = json!({ "supported": [MODERN_VERSION], "requested": version });
    Outcome::error(UNSUPPORTED_VERSION, "Unsupported protocol version.", data)
}

fn on_subscription(method: &str, id: &str, granted: Option<&Value>) -> String {
    let meta = ("_meta", object([(SUBSCRIPTION_KEY, id)]));
    let params =
        object([meta].into_iter().chain(granted.map(|granted| ("notifications", granted.to_string()))));
    format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{params}}}"#)
}

fn malformed(text: &str) -> Output {
    let Some(value) = Json::parse(text) else {
        return Output::of(&Outcome::refusal(PARSE_ERROR, "Not JSON."), None);
    };
    let id = value.object().get("id").filter(|id| matches!(id.type_name(), "string" | "number"));
    Output::of(&Outcome::refusal(INVALID_REQUEST, "Not a JSON-RPC 2.0 request."), id)
}
