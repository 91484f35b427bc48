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

use crate::{
    Mock, miss, params,
    questions::{self, Place},
    reply::*,
};

const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
const MAX_SUBSCRIPTIONS: usize = 100;
const MAX_WAITING: usize = 1000;

#[derive(Default)]
pub struct Session {
    /// How often each request has been answered.
    played: HashMap<usize, usize>,
    /// Of the furthest call that has been answered.
    position: usize,
    /// The ids of its `subscriptions/listen` requests as JSON text, with what each was granted.
    subscriptions: Vec<(String, Value)>,
    /// A legacy client's, as JSON text.
    capabilities: String,
    /// A legacy client's calls, by the ids of the questions that they wait on.
    waiting: HashMap<String, Waiting>,
    asked: usize,
}

struct Waiting {
    /// As JSON text, like the token.
    id: String,
    method: String,
    progress_token: Option<String>,
    place: Place,
}

enum Next<'a> {
    Reply(Cow<'a, Outcome>),
    /// The recorded end of a call, with its progress.
    Finish(Place),
    Ask(Place),
}

/// What one frame from the client leads to.
#[derive(Default)]
pub struct Output {
    /// Sent before the reply.
    pub notifications: Vec<String>,
    pub reply: Option<String>,
    /// The reply's error code.
    pub code: Option<i64>,
    /// The id of a request that stays open: a subscription, or a call that waits for the client's answer.
    pub opened: Option<String>,
    /// Messages, each with the id of the open request that it belongs to.
    pub published: Vec<(String, String)>,
    /// The id of the open request that it ended.
    pub closed: Option<String>,
    /// Whether the last message is a response that follows reports of its progress.
    pub has_progress: bool,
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
            Frame::Single(message) => self.message(mock, &message, true),
            Frame::Batch(items) => {
                let (mut all, mut replies) = (Output::default(), Vec::new());
                for item in items {
                    let one = Message::parse(item.text())
                        .map_or_else(|| malformed(item.text()), |it| self.message(mock, &it, false));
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

    /// Forgets an open request.
    pub fn cancel(&mut self, id: Json) {
        let is_other = |own: &str| Json::parse(own).map(Id::of) != Some(Id::of(id));
        self.subscriptions.retain(|(own, _)| is_other(own));
        self.waiting.retain(|_, call| is_other(&call.id));
    }

    /// The reply to a batch cannot wait, so only a call that `is_alone` asks anything.
    fn message(&mut self, mock: &Mock, message: &Message, is_alone: bool) -> Output {
        let (method, params) = match &message.body {
            Body::Request { method, params } => (method, params),
            Body::Result(result) => return self.resume(mock, message.id, Some(result)),
            Body::Error(_) => return self.resume(mock, message.id, None),
        };
        let Some(id) = message.id else {
            if let Some(id) = params.get("requestId").filter(|_| method == "notifications/cancelled") {
                self.cancel(id);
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
        let meta = params.object("_meta");
        if method == INITIALIZE {
            self.capabilities = params.get("capabilities").map_or("{}", Json::text).into();
        }
        let capabilities = match meta.get(CAPABILITIES_KEY) {
            Some(own) if is_modern => own.text().to_owned(),
            _ if is_alone && self.waiting.len() < MAX_WAITING => self.capabilities.clone(),
            _ => String::new(),
        };
        let capabilities = Object::parse(&capabilities).unwrap_or_default();
        let next = match self.answer(mock, method, params, is_modern) {
            Some(outcome) => Next::Reply(outcome),
            None => self.play(mock, method, params, &capabilities),
        };
        let next = match next {
            Next::Ask(place) if is_modern => {
                return Output::of(&place.input_required(&mock.recording, &capabilities), Some(id));
            }
            next => next,
        };
        self.go_on(mock, next, (id, method, meta.get("progressToken")), is_modern)
    }

    /// A legacy client has answered a question. What follows belongs to the call that asked it.
    fn resume(&mut self, mock: &Mock, question: Option<Json>, answer: Option<&Object>) -> Output {
        let waiting = question.and_then(Json::string).and_then(|id| self.waiting.remove(&*id));
        let Some(Waiting { id, method, progress_token, place }) = waiting else { return Output::default() };
        let next = match place.after(&mock.recording, answer) {
            Some(place) => {
                match place.next(&mock.recording, &Object::parse(&self.capabilities).unwrap_or_default()) {
                    Some((place, _)) => Next::Ask(place),
                    None => Next::Finish(place),
                }
            }
            None => other_answer(mock, place),
        };
        let Some(call) = Json::parse(&id) else { return Output::default() };
        let token = progress_token.as_deref().and_then(Json::parse);
        let Output { notifications, reply, has_progress, .. } =
            self.go_on(mock, next, (call, &method, token), false);
        let closed = reply.is_some().then(|| id.clone());
        let published = notifications.into_iter().chain(reply).map(|message| (id.clone(), message)).collect();
        Output { published, closed, has_progress, ..Output::default() }
    }

    /// For the call with that id, method and progress token.
    fn go_on(
        &mut self,
        mock: &Mock,
        next: Next,
        (id, method, token): (Json, &str, Option<Json>),
        is_modern: bool,
    ) -> Output {
        let place = match next {
            Next::Reply(outcome) => return Output::of(&outcome.in_era(method, is_modern), Some(id)),
            Next::Ask(place) => {
                self.asked += 1;
                let (name, id) = (format!("scry-mock-{}", self.asked), id.text().to_owned());
                let question =
                    questions::request(&name, &place.take(&mock.recording).questions[place.question]);
                let progress_token = token.map(|token| token.text().into());
                self.waiting
                    .insert(name, Waiting { id: id.clone(), method: method.into(), progress_token, place });
                return Output { notifications: vec![question], opened: Some(id), ..Output::default() };
            }
            Next::Finish(place) => place,
        };
        let (take, before) = (place.take(&mock.recording), self.position);
        self.position = before.max(take.position);
        let outcome = take.outcome.as_ref().map(Cow::Borrowed).unwrap_or_else(|why| {
            mock.warn(|| {
                format!("recorded without a whole answer: {}, line {}", shorten(method, 100), take.line)
            });
            Cow::Owned(miss::unanswered(take.line, why))
        });
        let mut output = Output::of(&outcome.in_era(method, is_modern), Some(id));
        output
            .notifications
            .extend(token.iter().flat_map(|token| take.progress.iter().map(|it| progress(it, *token))));
        output.has_progress = !output.notifications.is_empty();
        self.announce(mock, before, is_modern, &mut output);
        output
    }

    /// `None` for a request that is looked up among the calls.
    fn answer<'a>(
        &self,
        mock: &'a Mock,
        method: &str,
        params: &Object,
        is_modern: bool,
    ) -> Option<Cow<'a, Outcome>> {
        let recording = &mock.recording;
        let greeting = &recording.greeting;
        let done = || Outcome::result(json!({}));
        Some(Cow::Owned(match (method, is_modern) {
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
                    Some(page) => return Some(Cow::Borrowed(page)),
                    None => Outcome::refusal(INVALID_PARAMS, "No recorded page has that cursor."),
                }
            }
            _ => recording.names(method)?,
        }))
    }

    /// A request's answers come in their order, and the last one stays.
    fn play(&mut self, mock: &Mock, method: &str, params: &Object, capabilities: &Object) -> Next<'static> {
        let recording = &mock.recording;
        let (subject, sent) = (params::subject(method, params), params::relevant(params));
        let Some(request) = recording.find(method, &subject, &sent) else {
            // Not the arguments, which may hold a secret.
            mock.warn(|| format!("not recorded: {}", shorten(format!("{method} {subject}").trim_end(), 100)));
            return Next::Reply(Cow::Owned(miss::unrecorded(recording, method, &subject, &sent)));
        };
        let retried = params.string("requestState").and_then(|state| Place::read(recording, request, &state));
        let mut place = retried.unwrap_or_else(|| {
            let played = self.played.entry(request).or_default();
            let take = (*played).min(recording.requests[request].takes.len() - 1);
            *played += 1;
            Place { request, take, question: 0 }
        });
        let given = params.object("inputResponses");
        while let Some((asked, question)) = place.next(recording, capabilities) {
            let Some(answer) = given.get(&asked.key(question)) else { return Next::Ask(asked) };
            let Some(after) = asked.after(recording, Some(&answer.object())) else {
                return other_answer(mock, asked);
            };
            place = after;
            // The next round may ask under the same key.
            if let Some((next, _)) =
                place.next(recording, capabilities).filter(|(_, it)| it.round != question.round)
            {
                return Next::Ask(next);
            }
        }
        Next::Finish(place)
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
        Output { notifications: vec![acknowledged], opened: Some(id), ..Output::default() }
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

fn other_answer(mock: &Mock, place: Place) -> Next<'static> {
    let take = place.take(&mock.recording);
    mock.warn(|| format!("not recorded: this answer to the question of the call in line {}", take.line));
    Next::Reply(Cow::Owned(miss::other_answer(take.line, &take.questions[place.question])))
}

/// A recorded report, under this client's token.
fn progress(recorded: &str, token: Json) -> String {
    let recorded = Object::parse(recorded).unwrap_or_default();
    let others = recorded.members().filter(|(name, _)| !["progressToken", "_meta"].contains(name));
    let params =
        object([("progressToken", token)].into_iter().chain(others).map(|(name, it)| (name, it.text())));
    format!(r#"{{"jsonrpc":"2.0","method":"notifications/progress","params":{params}}}"#)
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
