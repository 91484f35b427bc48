//! What the server sends.

use std::sync::Arc;

use scry_journal::Edit;
use scry_wire::{
    AppliedAction, AppliedRule, Body, Id, Message, Status,
    json::{Json, Object},
};

use super::{
    Active, Editor, Turn, edit_by,
    listeners::{ACKNOWLEDGED, List, SUBSCRIPTION_KEY},
    pending::{Call, Request},
    requests::{hints, longest_delay},
};
use crate::{
    Action, ActionKind, Line, Problem,
    actions::{
        cap::{self, Cap},
        hint,
    },
    splice::{Source, Splice},
    step::applied,
    when::AnswerFacts,
};

impl Editor {
    pub(super) fn server_message(&mut self, source: &Source, message: &Message, turn: &mut Turn) -> Line {
        let mut splice = Splice::new(source);
        let (result, id) = match (&message.body, message.id) {
            (Body::Request { method, params }, None) => {
                return self.notification(splice, message, method, params, turn);
            }
            (Body::Request { .. }, _) | (_, None) => return Line::Pass,
            (Body::Result(result), Some(id)) => (Some(result), id),
            (Body::Error(_), Some(id)) => (None, id),
        };
        let Some((key, request)) = self.pending.take(&Id::of(id)) else {
            self.listeners.end(&Id::of(id));
            return Line::Pass;
        };
        match (request, result) {
            (Request::Opening, Some(result)) => {
                let (rules, lists) = self.changing_lists();
                self.listeners.promise(&mut splice, result, lists);
                turn.edited(&splice, message, id.text(), edit_by(rules))
            }
            (Request::List { is_first_page }, Some(result)) => {
                let rules = self.edit_list(&mut splice, result, is_first_page);
                turn.edited(&splice, message, id.text(), edit_by(rules))
            }
            (Request::Listen, _) => {
                let rules = self.applied(|kind| kind == ActionKind::KeepAlive);
                if !rules.is_empty() && self.listeners.interrupt(&key, &rules) {
                    self.pending.add(key, Request::Listen);
                    return Line::Drop;
                }
                let Some(acknowledgement) = self.listeners.take_over(&key) else { return Line::Pass };
                let (request, edit) = (Some(id.text().into()), edit_by(self.changing_lists().0));
                turn.step.edits.push(Edit { request, message: acknowledgement.clone(), ..edit });
                turn.step.to_client.extend(acknowledgement.map(Vec::from));
                self.listeners.pay(&mut turn.step);
                Line::Drop
            }
            (Request::Call(call), result) => self.answer(splice, message, key, call, result, turn),
            (Request::Task { call, is_state: false }, _) => {
                self.task_result(splice, message, &call, None, turn)
            }
            (Request::Task { call, .. }, Some(state)) => {
                self.task_result(splice, message, &call, Some(state), turn)
            }
            (_, None) => Line::Pass,
        }
    }

    fn notification(
        &mut self,
        mut splice: Splice,
        message: &Message,
        method: &str,
        params: &Object,
        turn: &mut Turn,
    ) -> Line {
        if method == "notifications/tasks"
            && let Some(call) = params.string("taskId").and_then(|task| self.pending.task(&task))
        {
            return self.task_result(splice, message, &call, Some(params), turn);
        }
        if method == "notifications/cancelled"
            && let Some(id) = params.get("requestId").filter(|_| self.listeners.is_modern())
        {
            self.listeners.end(&Id::of(id));
        }
        if method != ACKNOWLEDGED {
            return Line::Pass;
        }
        let whole = Object::parse(message.text).and_then(|it| it.get("params"));
        let (Some(id), Some(whole)) = (params.object("_meta").get(SUBSCRIPTION_KEY), whole) else {
            return Line::Pass;
        };
        let (rules, lists) = self.changing_lists();
        let line = match self.listeners.acknowledge(&mut splice, &Id::of(id), whole, lists) {
            // A restarted server acknowledges the subscription again.
            false if self.keeps_alive() => Line::Drop,
            _ => turn.edited(&splice, message, id.text(), edit_by(rules)),
        };
        self.listeners.pay(&mut turn.step);
        line
    }

    /// The rules that can change a list under the client, and those lists.
    fn changing_lists(&self) -> (Vec<AppliedRule>, &'static [List]) {
        let rules = self.applied(|kind| kind.changes_lists() || kind == ActionKind::KeepAlive);
        let lists = if self.keeps_alive() { &List::ALL[..] } else { &List::ALL[..rules.len().min(1)] };
        (rules, lists)
    }

    fn answer(
        &mut self,
        mut splice: Splice,
        message: &Message,
        id: Id,
        call: Arc<Call>,
        result: Option<&Object>,
        turn: &mut Turn,
    ) -> Line {
        let task = match result.map(|result| (result, result.string("resultType"))) {
            // The call comes again with the input, and the rules apply to that.
            Some((_, Some(kind))) if kind == "input_required" => return Line::Pass,
            Some((result, Some(kind))) if kind == "task" => result.string("taskId"),
            Some((result, _)) if !result.has("content") => result.object("task").string("taskId"),
            _ => None,
        };
        let rules = self.rules_for(&call, &message.body, message.text, task.is_none(), turn);
        let edit = match task {
            Some(task) => {
                self.pending.add_task(task.into(), call.clone());
                result.map(|state| self.edit_outcome(&mut splice, state, &call, &rules, turn))
            }
            None if rules.is_empty() => None,
            None => {
                Object::parse(message.text).map(|it| self.edit_outcome(&mut splice, &it, &call, &rules, turn))
            }
        };
        let line = turn.edited(&splice, message, &call.id, edit.unwrap_or_default());
        let answer =
            if let Line::Replace(bytes) = &line { bytes } else { splice.source.bytes_of(message.text) };
        let Some(delay) = longest_delay(&rules).and_then(|delay| self.hold(id, answer, delay, turn)) else {
            return line;
        };
        match turn.step.edits.last_mut().filter(|_| line != Line::Pass) {
            Some(edit) => edit.rules.push(delay),
            None => turn.step.edits.push(Edit { request: Some(call.id.clone()), ..edit_by(vec![delay]) }),
        }
        Line::Drop
    }

    /// A task's result is in its `state`, or else is the message's own. It was its handle that a delay held.
    fn task_result(
        &mut self,
        mut splice: Splice,
        message: &Message,
        call: &Call,
        state: Option<&Object>,
        turn: &mut Turn,
    ) -> Line {
        let Some(holder) = state.cloned().or_else(|| Object::parse(message.text)) else { return Line::Pass };
        let error = holder.get("error").map(|error| Body::Error(error.object()));
        let Some(outcome) = error.or_else(|| Some(Body::Result(holder.get("result")?.object()))) else {
            return Line::Pass;
        };
        let rules = self.rules_for(call, &outcome, message.text, true, turn);
        let edit = self.edit_outcome(&mut splice, &holder, call, &rules, turn);
        turn.edited(&splice, message, &call.id, edit)
    }

    /// Those of the call's rules that still stand, and that pick its answer too.
    fn rules_for<'a>(
        &mut self,
        call: &'a Call,
        outcome: &Body,
        answer: &str,
        is_final: bool,
        turn: &Turn,
    ) -> Vec<&'a Active> {
        let (status, error_type) = match outcome {
            Body::Error(error) => (Status::RpcError, Some(error.get("code").map_or("rpc_error", Json::text))),
            Body::Result(result) if result.is_true("isError") => (Status::ToolError, Some("tool_error")),
            _ => (Status::Ok, None),
        };
        if status == Status::Ok && is_final {
            self.history.succeed(call.session.clone(), call.tool.clone());
        }
        let duration = turn.now.steady - call.sent;
        let facts = AnswerFacts {
            status,
            error_type,
            duration,
            request: &call.request,
            answer,
            tokens: Default::default(),
        };
        let stands = |rule: &&Arc<Active>| self.rules.iter().any(|it| Arc::ptr_eq(it, rule));
        let applies = |rule: &&Active| {
            (rule.kind() != ActionKind::Hint || status.is_error() || !is_final)
                && rule.when.picks_answer(&facts)
        };
        call.rules.iter().filter(stands).map(|rule| &**rule).filter(applies).collect()
    }

    /// `holder` has the call's `result` or its `error`, or as yet neither.
    fn edit_outcome(
        &mut self,
        splice: &mut Splice,
        holder: &Object,
        call: &Call,
        rules: &[&Active],
        turn: &mut Turn,
    ) -> Edit {
        let (mut hinting, mut hints) = hints(rules);
        let mut capped = None;
        let is_hinted = match (holder.get("error"), holder.get("result")) {
            (Some(error), _) if !hints.is_empty() && hint::is_for_model(error) => {
                hint::add_to_error(splice, error, &hints)
            }
            (None, Some(result)) => {
                if !hints.is_empty() && !result.object().is_true("isError") {
                    (hinting, hints) = Default::default();
                }
                capped = self.cap(splice, result, call, rules, &hints, turn);
                hints.is_empty() || capped.is_some() || hint::add_to_result(splice, result, &hints)
            }
            _ => return Edit::default(),
        };
        let mut edit = capped.unwrap_or_default();
        if is_hinted {
            edit.rules.extend(hinting);
        } else {
            let cause = "a failure has no message or content to add the hint to";
            let hinting = rules.iter().filter(|it| it.kind() == ActionKind::Hint);
            turn.step.problems.extend(hinting.map(|it| Problem::of(it.rule.id, cause)));
        }
        edit
    }

    /// The lowest cap holds.
    fn cap(
        &mut self,
        splice: &mut Splice,
        result: Json,
        call: &Call,
        rules: &[&Active],
        hints: &[&str],
        turn: &mut Turn,
    ) -> Option<Edit> {
        let caps = rules.iter().filter_map(|it| match it.rule.action {
            Action::Cap { tokens } => Some((tokens, it.rule.id)),
            _ => None,
        });
        let (tokens, rule) = caps.min()?;
        let lacks_reader = !self.listed.has_reader && self.listed.has_list;
        let cap = Cap {
            rule,
            tokens: tokens.into(),
            reader: &self.listed.reader,
            stand_in: lacks_reader.then_some(&call.tool),
            needs_structured: self.listed.may_have_schema(&call.tool),
            hints,
        };
        let capped = cap::apply(splice, result, &cap, &mut self.kept);
        let capped = capped.map_err(|cause| turn.step.problems.push(Problem::of(rule, cause))).ok()??;
        Some(Edit { kept: Some(capped.handle), ..edit_by(vec![applied(rule, AppliedAction::Cap)]) })
    }
}
