//! Progress, logs and subscriptions.

use scry_wire::{
    Direction,
    json::{Json, Object},
};
use serde::{Deserialize, Serialize};

use super::{Inspector, Observed, key, methods, shapes::LOG_LEVELS};
use crate::{finding::Notes, rules::*};

/// Each change notification, with the key that asks for it in a subscription's filter.
const CHANGES: [(&str, &str); 4] = [
    ("notifications/tools/list_changed", "toolsListChanged"),
    ("notifications/prompts/list_changed", "promptsListChanged"),
    ("notifications/resources/list_changed", "resourcesListChanged"),
    ("notifications/resources/updated", "resourceSubscriptions"),
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Subscription {
    wanted: [bool; CHANGES.len()],
    acknowledged: bool,
}

impl Subscription {
    pub fn of(params: &Object) -> Self {
        let filter = params.object("notifications");
        let wanted = CHANGES.map(|(_, key)| filter.get(key).is_some_and(|value| value.text() != "false"));
        Self { wanted, acknowledged: false }
    }
}

impl Inspector {
    pub(super) fn notification(&mut self, seen: &Observed, method: &str, params: &Object, notes: &mut Notes) {
        // A request whose id is null breaks a rule of the envelope.
        let is_request = Object::parse(seen.message.text).is_some_and(|envelope| envelope.has("id"));
        let is_sound = !is_request && methods::check_call(seen.from, method, false, params, notes);
        if is_sound
            && let Some(name) = self.lacks[seen.from as usize].needed_by(method, params, self.revision)
        {
            notes.add(&NOTIFICATION_UNDECLARED, format!("`{method}` was sent, but `{name}` is not declared"));
        }
        match method {
            "notifications/initialized" => self.owes_initialized = false,
            "notifications/progress" if is_sound => self.progress(seen, params, notes),
            "notifications/progress" => {}
            "notifications/cancelled" => self.cancelled(seen, params, notes),
            _ if seen.from == Direction::ClientToServer => {}
            "notifications/message" => self.log(params, notes),
            _ => self.change(seen, method, notes),
        }
    }

    fn cancelled(&mut self, seen: &Observed, params: &Object, notes: &mut Notes) {
        if seen.from == Direction::ServerToClient && notes.is_modern() {
            let named =
                params.get("requestId").map(|id| key(id, Direction::ClientToServer, seen.http_context));
            if named.is_some()
                && self.open.values().any(|open| open.id == named && open.subscription.is_none())
            {
                notes.add(&CANCELLATION_INVALID, "The server cancelled a request that is no subscription");
            }
        }
        // The id is free again, and whatever was already under way may still arrive.
        let Some(open) = seen.link.call.and_then(|call| self.forget(call)) else { return };
        self.logs_in_flight |= open.wants_logs;
        if open.method == "initialize" {
            notes.add(&CANCELLATION_INVALID, "`initialize` was cancelled");
        }
    }

    fn progress(&mut self, seen: &Observed, params: &Object, notes: &mut Notes) {
        let Some(call) = seen.link.call else {
            if !self.blind {
                notes.add(&PROGRESS_TOKEN, "Progress has a token that no open request has");
            }
            return;
        };
        let Some(open) = self.open.get_mut(&call) else { return };
        let progress = params.get("progress").and_then(Json::number);
        if progress <= std::mem::replace(&mut open.progress, progress) {
            let subject = open.tool.as_ref().unwrap_or(&open.method);
            notes.add(&PROGRESS_NOT_INCREASING, format!("The progress of `{subject}` did not go up"));
        }
    }

    fn log(&self, params: &Object, notes: &mut Notes) {
        let level = params.string("level").unwrap_or_default();
        if !LOG_LEVELS.contains(&&*level) {
            notes.add(&LOG_INVALID, format!("A log message has the level {}", notes.quote(&level)));
        } else if !params.has("data") {
            notes.add(&LOG_INVALID, "A log message has no `data`");
        }
        if self.server.is_some_and(|server| server.offering("notifications/message").is_none()) {
            notes.add(&CAPABILITY_UNDECLARED, "The server sends log messages, but `logging` is not declared");
        }
        if !self.blind && !self.logs_in_flight && !self.open.values().any(|open| open.wants_logs) {
            notes.add(&LOG_UNREQUESTED, "A log message came while no open request had set a log level");
        }
    }

    fn change(&mut self, seen: &Observed, method: &str, notes: &mut Notes) {
        self.knows_tools &= method != CHANGES[0].0;
        let open = seen.link.call.and_then(|call| self.open.get_mut(&call));
        let mut subscription = open.and_then(|open| open.subscription.as_mut());
        if let Some(subscription) = &mut subscription
            && !std::mem::replace(&mut subscription.acknowledged, true)
            && method != "notifications/subscriptions/acknowledged"
        {
            notes.add(&SUBSCRIPTION_UNACKNOWLEDGED, format!("{} came first", notes.quote(method)));
        }
        let Some(kind) = CHANGES.iter().position(|(change, _)| *change == method) else { return };
        // A subscription that pairing knows and this does not has just been cancelled.
        let wanted = subscription.map_or(seen.link.call.is_some() || self.blind, |asked| asked.wanted[kind]);
        if !wanted {
            notes.add(
                &NOTIFICATION_UNREQUESTED,
                format!("`{method}` belongs to no subscription that asked for it"),
            );
        }
    }
}
