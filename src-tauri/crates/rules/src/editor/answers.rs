//! What the server sends.

use std::sync::Arc;

use scry_wire::{
    Body, Id, Message, Status,
    json::{Json, Object},
};

use super::{
    Active, Editor, Turn, announcement,
    listeners::{ACKNOWLEDGED, List, SUBSCRIPTION_KEY},
    pending::{Call, Request},
    requests::{hints, longest_delay},
};
use crate::{
    Action, ActionKind, Edit, EditKind, Line, Problem,
    actions::{
        cap::{self, Cap},
        hint,
    },
    splice::{Source, Splice},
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
                let edits = Vec::from_iter((!splice.is_empty()).then(|| announcement(&rules)));
                turn.edited(&splice, message, id.text(), edits)
            }
            (Request::List { is_first_page }, Some(result)) => {
                let edits = self.edit_list(&mut splice, result, is_first_page);
                turn.edited(&splice, message, id.text(), edits)
            }
            (Request::Listen, _) => {
                let Some(acknowledgement) = self.listeners.take_over(&key) else { return Line::Pass };
                let edit = announcement(&self.changing_lists().0);
                turn.step.edits.push(Edit {
                    request: Some(id.text().into()),
                    got: acknowledgement.clone(),
                    ..edit
                });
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
        // A restarted server acknowledges the subscription again.
        if !self.listeners.acknowledge(&mut splice, &Id::of(id), whole, lists) && lists == List::ALL {
            return Line::Drop;
        }
        let edits = Vec::from_iter((!splice.is_empty()).then(|| announcement(&rules)));
        let line = turn.edited(&splice, message, id.text(), edits);
        self.listeners.pay(&mut turn.step);
        line
    }

    /// The rules that can change a list under the client, and those lists.
    fn changing_lists(&self) -> (Vec<u32>, &'static [List]) {
        let rules = self.ids(|kind| kind.changes_lists() || kind == ActionKind::KeepAlive);
        let restarts = self.rules.iter().any(|it| it.kind() == ActionKind::KeepAlive);
        let lists = if restarts { &List::ALL[..] } else { &List::ALL[..rules.len().min(1)] };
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
        let edits = match task {
            Some(task) => {
                self.pending.add_task(task.into(), call.clone());
                result.map(|state| self.edit_outcome(&mut splice, state, &call, &rules, turn))
            }
            None if rules.is_empty() => None,
            None => {
                Object::parse(message.text).map(|it| self.edit_outcome(&mut splice, &it, &call, &rules, turn))
            }
        };
        let line = turn.edited(&splice, message, &call.id, edits.unwrap_or_default());
        let answer =
            if let Line::Replace(bytes) = &line { bytes } else { splice.source.bytes_of(message.text) };
        let Some(edit) = longest_delay(&rules).and_then(|delay| self.hold(id, answer, delay, turn)) else {
            return line;
        };
        turn.step.edits.push(Edit { request: Some(call.id.clone()), ..edit });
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
        let edits = self.edit_outcome(&mut splice, &holder, call, &rules, turn);
        turn.edited(&splice, message, &call.id, edits)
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
    ) -> Vec<Edit> {
        let (mut hinting, mut hints) = hints(rules);
        let mut edits = Vec::new();
        let is_hinted = match (holder.get("error"), holder.get("result")) {
            (Some(error), _) if hints.is_empty() || !hint::is_for_model(error) => return edits,
            (Some(error), _) => hint::add_to_error(splice, error, &hints),
            (None, Some(result)) => {
                if !hints.is_empty() && !result.object().is_true("isError") {
                    (hinting, hints) = Default::default();
                }
                edits.extend(self.cap(splice, result, call, rules, &hints, turn));
                hints.is_empty() || !edits.is_empty() || hint::add_to_result(splice, result, &hints)
            }
            (None, None) => return edits,
        };
        if !is_hinted {
            let problem =
                |rule: &u32| Problem::of(*rule, "a failure has no message or content to add the hint to");
            turn.step.problems.extend(hinting.iter().map(problem));
        } else if !hinting.is_empty() {
            edits.insert(0, Edit::new(EditKind::Hint, hinting));
        }
        edits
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
        let lacks_reader = !self.listed.has_reader && (self.listed.has_list || self.missed_start);
        let cap = Cap {
            rule,
            tokens: tokens.into(),
            reader: &self.listed.reader,
            stand_in: lacks_reader.then_some(&call.tool),
            needs_structured: self.listed.has_schema(&call.tool).unwrap_or(self.missed_start),
            hints,
        };
        let capped = cap::apply(splice, result, &cap, &mut self.kept);
        let capped = capped.map_err(|cause| turn.step.problems.push(Problem::of(rule, cause))).ok()??;
        Some(Edit { part: Some(capped.part), ..Edit::new(EditKind::Cap, vec![rule]) })
    }
}
