//! What the client sends. A request is passed as it is, or answered without the server.

use std::{sync::Arc, time::Duration};

use scry_filter::Value;
use scry_journal::Edit;
use scry_wire::{
    AppliedAction, AppliedRule, Body, Caller, Id, Message, clients,
    describe::shorten,
    handshake::{self, CLIENT_KEY, VERSION_KEY},
    json::{Json, Object},
};

use super::{
    Active, Editor, Turn, batch_of, edit_by,
    listeners::List,
    pending::{Call, Request},
};
use crate::{
    Action, ActionKind, Line, Problem, READER,
    actions::{Reply, cap::reader, delay::HeldAnswer, fail, hide},
    splice::Source,
    step::applied,
    when::{AnswerFacts, CallFacts},
};

/// What is remembered of a name, and of a request that `body:` will look at.
const MAX_NAME: usize = 256;
const MAX_REQUEST: usize = 16 << 10;

impl Editor {
    pub(super) fn client_message(&mut self, source: &Source, message: &Message, turn: &mut Turn) -> Line {
        let Body::Request { method, params } = &message.body else { return Line::Pass };
        if !self.missed_start {
            self.listeners.saw_start();
        }
        self.learn(method, params, message.id, false);
        let mut line = Line::Pass;
        let request = match method.as_ref() {
            "tools/call" => {
                self.call(source, message, params, turn).map_err(|()| line = Line::Drop).ok().flatten()
            }
            "tools/list" => {
                let is_first_page = params.get("cursor").is_none();
                if is_first_page {
                    self.listeners.listed(List::Tools);
                }
                Some(Request::List { is_first_page })
            }
            "subscriptions/listen" => Some(Request::Listen),
            "tasks/get" | "tasks/result" | "tasks/update" => {
                let call = params.string("taskId").and_then(|task| self.pending.task(&task));
                call.map(|call| Request::Task { call, is_state: method != "tasks/result" })
            }
            "notifications/cancelled" => {
                if let Some(id) = params.get("requestId").map(Id::of) {
                    self.pending.take(&id);
                    self.held.take(|held| held.request == id);
                }
                None
            }
            method => handshake::is_opening(method).then_some(Request::Opening),
        };
        if let (Some(id), Some(request)) = (message.id, request) {
            self.pending.add(Id::of(id), request);
        }
        self.listeners.pay(&mut turn.step);
        line
    }

    pub(super) fn learn(&mut self, method: &str, params: &Object, id: Option<Json>, recalled: bool) {
        let meta = params.object("_meta");
        self.listeners.learn(method, params, id, meta.has(VERSION_KEY), recalled);
        let info = meta
            .get(CLIENT_KEY)
            .or_else(|| params.get("clientInfo").filter(|_| method == handshake::INITIALIZE));
        if let Some(name) = info.and_then(|info| info.object().string("name")) {
            self.client = Some(clients::one_name(shorten(&name, MAX_NAME)));
        }
    }

    /// An error if the call is not to be sent.
    fn call(
        &mut self,
        source: &Source,
        message: &Message,
        params: &Object,
        turn: &mut Turn,
    ) -> Result<Option<Request>, ()> {
        let Some(tool) = params.string("name") else { return Ok(None) };
        if let Some((reply, edit)) = self.read_on(&tool, params) {
            self.reply(source, message, reply, edit, None, turn);
            return Err(());
        }
        let caller = Caller::of(&params.object("_meta"));
        let session = caller.session.clone();
        let rules = self.pick(&tool, params, caller, turn);
        let first = |kind| rules.iter().find(|it| it.kind() == kind);
        if let Some(hiding) = first(ActionKind::Hide) {
            let reply = hide::refuse(&tool, !hiding.when.is_about_tool);
            self.reply(source, message, reply, edit_by(vec![hiding.rule.applied()]), None, turn);
            return Err(());
        }
        if let Some(failing) = first(ActionKind::Fail) {
            let text = failing.rule.action.text().unwrap_or_default();
            let facts = AnswerFacts {
                status: scry_wire::Status::ToolError,
                error_type: Some("tool_error"),
                duration: Duration::ZERO,
                request: message.text,
                answer: text,
                tokens: scry_wire::tokens::estimate(text).into(),
            };
            let rules: Vec<_> =
                rules.iter().filter(|it| it.when.picks_answer(&facts)).map(|it| &**it).collect();
            let (mut used, hints) = hints(&rules);
            used.insert(0, failing.rule.applied());
            let reply = fail::reply(text, &hints, params.get("task").is_some());
            self.reply(source, message, reply, edit_by(used), longest_delay(&rules), turn);
            return Err(());
        }
        let kept = if rules.iter().any(|it| it.when.reads_request()) { MAX_REQUEST } else { 0 };
        Ok(message.id.map(|id| {
            Request::Call(Arc::new(Call {
                id: id.text().into(),
                tool: shorten(&tool, MAX_NAME),
                session,
                rules,
                sent: turn.now.steady,
                request: message.text[..message.text.floor_char_boundary(kept)].into(),
            }))
        }))
    }

    /// The rules for a call.
    fn pick(&mut self, tool: &str, params: &Object, caller: Caller, turn: &mut Turn) -> Vec<Arc<Active>> {
        let named = |tool: &str| format!("{}/{tool}", self.server);
        let (mut succeeded, mut running) = (Vec::new(), Vec::new());
        if self.rules.iter().any(|it| it.when.reads_history()) {
            succeeded.extend(self.history.succeeded(&caller.session).map(named));
            running.extend(
                self.pending.running().filter(|it| it.session == caller.session).map(|it| named(&it.tool)),
            );
        }
        let [succeeded, running] =
            [&succeeded, &running].map(|names| Vec::from_iter(names.iter().map(String::as_str)));
        let is_retry = params.has("inputResponses") || params.has("requestState");
        let knows_order = !self.missed_start || self.history.knows_order();
        let previous = self.history.called(caller, &shorten(tool, MAX_NAME), is_retry, turn.now.steady);
        let previous = previous.as_deref().map(named);
        let mut facts = CallFacts {
            arguments: Some(params.get("arguments").map_or("{}", Json::text)),
            previous: knows_order.then(|| previous.as_deref().map_or(Value::Missing, Value::Text)),
            succeeded: Some(&succeeded),
            running: Some(&running),
            ..self.facts(tool)
        };
        let mut picked = Vec::new();
        for active in self.rules.iter().filter(|it| !it.rule.has_ended(turn.now.wall)) {
            // A hint too many does no harm. A call that is wrongly refused does.
            facts.missed_start = self.missed_start && !active.kind().acts_on_answers();
            match active.picks(&facts) {
                _ if matches!(active.kind(), ActionKind::Note | ActionKind::KeepAlive) => {}
                Some(true) => picked.push(active.clone()),
                Some(false) => {}
                None => turn.step.problems.push(Problem::of(
                    active.rule.id,
                    "a call passed, since its arguments are no object or the filter asks about the time before the rule was added",
                )),
            }
        }
        picked
    }

    /// Answers a call of the reader, or of a tool that stands in for it.
    fn read_on(&mut self, tool: &str, params: &Object) -> Option<(Reply, Edit)> {
        let is_offered = self.listed.has_reader || !self.kept.is_unused();
        if !is_offered && !self.rules.iter().any(|it| it.kind() == ActionKind::Cap) {
            return None;
        }
        let arguments = params.object("arguments");
        if tool == self.listed.reader && (is_offered || arguments.has("handle")) {
            return Some(self.read(&arguments, None));
        }
        // Models quote an object at times.
        let inner = arguments.get(READER)?;
        let inner = inner.string().unwrap_or(inner.text().into());
        let (inner, tool) = (Object::parse(&inner).unwrap_or_default(), shorten(tool, MAX_NAME));
        Some(self.read(&inner, Some(&tool)))
    }

    /// A handle that leads nowhere is put down to the first cap, so that the record says who answered.
    fn read(&mut self, arguments: &Object, stand_in: Option<&str>) -> (Reply, Edit) {
        let (reply, mut edit) =
            reader::read(&mut self.kept, arguments, reader::Way { reader: &self.listed.reader, stand_in });
        if edit.rules.is_empty() {
            let cap = self.rules.iter().find(|it| it.kind() == ActionKind::Cap);
            edit.rules.push(applied(cap.map_or(0, |it| it.rule.id), AppliedAction::ReadOn));
        }
        (reply, edit)
    }

    fn reply(
        &mut self,
        source: &Source,
        to: &Message,
        reply: Reply,
        mut edit: Edit,
        delay: Option<(u32, u32)>,
        turn: &mut Turn,
    ) {
        let Some(id) = to.id else { return };
        let Body::Request { params, .. } = &to.body else { return };
        let is_modern =
            params.object("_meta").string(VERSION_KEY).is_some_and(|it| handshake::is_modern(&it));
        let written = reply.to(source.bytes_of(id.text()), is_modern);
        let (request, message) = (Some(id.text().into()), Some(written.text()));
        match delay.and_then(|delay| self.hold(Id::of(id), &written.bytes, delay, turn)) {
            Some(delay) => edit.rules.push(delay),
            None => turn.replies.push(written.bytes),
        }
        turn.step.edits.push(Edit { request, message, quotes: written.quotes, answered: true, ..edit });
    }

    /// `None` if there is no room, and the answer must go now.
    pub(super) fn hold(
        &mut self,
        request: Id,
        answer: &[u8],
        (rule, ms): (u32, u32),
        turn: &mut Turn,
    ) -> Option<AppliedRule> {
        if !self.held.has_room(answer.len()) {
            turn.step
                .problems
                .push(Problem::of(rule, "an answer went at once, since too much is being delayed"));
            return None;
        }
        let line = if turn.in_batch { batch_of(answer) } else { answer.into() };
        self.held.hold(HeldAnswer {
            request,
            rule,
            due: turn.now.steady + Duration::from_millis(ms.into()),
            line,
        });
        Some(applied(rule, AppliedAction::Delay))
    }
}

/// The hints among `rules`, and their texts. The same text is given once.
pub(super) fn hints<'a>(rules: &[&'a Active]) -> (Vec<AppliedRule>, Vec<&'a str>) {
    let (mut used, mut texts) = (Vec::new(), Vec::new());
    for active in rules {
        if let Action::Hint { text } = &active.rule.action {
            used.push(active.rule.applied());
            texts.extend(Some(text.as_str()).filter(|text| !texts.contains(text)));
        }
    }
    (used, texts)
}

/// Its rule, and its milliseconds.
pub(super) fn longest_delay(rules: &[&Active]) -> Option<(u32, u32)> {
    let delays = rules.iter().filter_map(|it| match it.rule.action {
        Action::Delay { ms } => Some((it.rule.id, ms)),
        _ => None,
    });
    delays.max_by_key(|(_, ms)| *ms)
}
