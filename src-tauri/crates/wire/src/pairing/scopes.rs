//! Calls over HTTP, where a request can fail without a reply and clients that share no session share no ids.

use super::{CallId, Link, Pairing, Role, Status, key};
use crate::{Direction, json::Json};

impl Pairing {
    /// Until it is called again, the client's ids and progress tokens match only those of the same scope.
    /// Scope 0 is the connection's own. The server's ids have no scope: their replies come in other exchanges.
    pub fn enter_scope(&mut self, scope: u64) {
        self.scope = scope;
    }

    /// Ends a call whose request the transport did not get answered, and says whether it was still waiting.
    /// A reply that comes after all corrects a failure.
    pub fn cut_short(&mut self, id: CallId, status: Status, error_type: Option<String>, now_ns: u64) -> bool {
        if !self.awaits_reply(id) {
            return false;
        }
        if self.calls[&id].kind.may_go_unanswered() {
            self.end(id, Status::Closed, None, now_ns);
        } else {
            self.end(id, status, error_type, now_ns);
        }
        true
    }

    /// Places an error with which the bridge has answered the client's request `id` in the server's place.
    pub fn fail(&mut self, id: Option<Json>, why: &str, now_ns: u64) -> Link {
        let request = id.and_then(|id| self.take_request(self.scoped_key(Direction::ClientToServer, id)));
        let Some(request) = request else { return Link { call: None, role: Role::Unmatched } };
        let role = match self.status(request.call) {
            // A task goes on, however a request about it fares.
            _ if request.poll.is_some() => Role::Interim,
            Status::Cancelled | Status::Closed => Role::Late,
            _ => Role::Response,
        };
        if role == Role::Response {
            self.give_up(request.call, why, now_ns);
        }
        if role != Role::Interim {
            self.forget(request.call);
        }
        Link { call: Some(request.call), role }
    }

    /// Whether the request that the call was last sent as is still open.
    pub fn awaits_reply(&self, id: CallId) -> bool {
        self.calls
            .get(&id)
            .is_some_and(|call| call.end.is_none() && call.requests.contains(&call.last_request))
    }

    pub(super) fn scoped_key(&self, owner: Direction, value: Json) -> u64 {
        in_scope(self.scope, owner, value)
    }

    /// A cancellation comes in an exchange of its own, so it counts only if one call alone can be meant.
    pub(super) fn only_call_with_id(&self, from: Direction, id: Json) -> Option<CallId> {
        if self.scope == 0 {
            return None;
        }
        let calls = self.open_calls(|call| call.last_request == in_scope(call.scope, from, id));
        calls.first().copied().filter(|_| calls.len() == 1)
    }
}

fn in_scope(scope: u64, owner: Direction, value: Json) -> u64 {
    let scope = if owner == Direction::ClientToServer { scope } else { 0 };
    key(owner, value) ^ scope.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
