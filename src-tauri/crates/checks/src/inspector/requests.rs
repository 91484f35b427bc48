use scry_wire::{
    Direction, Role,
    json::{Json, Object},
};

use super::{
    Features, Inspector, Lacks, MAX_OPEN, Observed, Open, hash, key, methods, notifications::Subscription,
    sampling,
};
use crate::{Catalog, Revision, Side, finding::Notes, rules::*};

impl Inspector {
    pub(super) fn request(
        &mut self,
        seen: &Observed,
        id: Json,
        method: &str,
        params: &Object,
        catalog: &mut Catalog,
        notes: &mut Notes,
    ) {
        let Some(call) = seen.link.call else { return };
        let id = key(id, seen.from, seen.http_context);
        let mut open = Open { method: notes.safe(method), revision: self.revision, ..Open::default() };
        if seen.cut {
            open.faulty = true;
        } else {
            if seen.from == Direction::ClientToServer {
                self.introduce_client(method, params, &mut open, notes);
            }
            open.faulty |= !methods::check_call(seen.from, method, true, params, notes);
            if !open.faulty
                && let Some(name) = self.undeclared(seen.from.reversed(), method, params)
            {
                let receiver = Side::sending(seen.from.reversed()).word();
                notes.add(
                    &CAPABILITY_IGNORED,
                    format!("`{method}` was sent to a {receiver} without `{name}`"),
                );
            }
            self.read_params(method, params, &mut open, catalog, notes);
        }
        if seen.link.role == Role::Poll {
            if self.polls.len() < MAX_OPEN {
                self.polls.insert(id, open.method);
            }
            return;
        }
        if self.answered.contains(&id) {
            notes.add(&ID_REPEATED, "A request has the id of an earlier one");
        }
        open.token =
            params.object("_meta").get("progressToken").map(|token| key(token, seen.from, seen.http_context));
        if open.token.is_some()
            && self.open.values().any(|other| other.token == open.token && other.id.is_some())
        {
            notes.add(&ID_REUSED, "A request has the progress token of one that is still open");
        }
        if self.ids.insert(id) {
            open.id = Some(id);
        } else {
            notes.add(&ID_REUSED, "A request has the id of one that is still open");
            // Nothing says which of the two a reply belongs to, so neither is judged by it.
            let twin = self.open.iter().find(|(_, twin)| twin.id == Some(id)).map(|(call, _)| *call);
            twin.and_then(|twin| self.forget(twin));
            return;
        }
        self.remember(call, open);
    }

    /// The capability that `receiver` would have had to declare to be asked this.
    pub(super) fn undeclared(
        &self,
        receiver: Direction,
        method: &str,
        params: &Object,
    ) -> Option<&'static str> {
        let features = if receiver == Direction::ClientToServer { self.client } else { self.server };
        let whole = features.and_then(|features| features.lacking(method, self.revision));
        whole.or_else(|| self.lacks[receiver as usize].needed_by(method, params, self.revision))
    }

    fn declare_client(&mut self, capabilities: Option<Object>) {
        self.client = capabilities.as_ref().map(Features::of);
        self.lacks[Direction::ClientToServer as usize] =
            capabilities.as_ref().map(Lacks::of).unwrap_or_default();
    }

    fn introduce_client(&mut self, method: &str, params: &Object, open: &mut Open, notes: &mut Notes) {
        let meta = params.object("_meta");
        let version = meta.string("io.modelcontextprotocol/protocolVersion");
        if method == "initialize" {
            (self.revision, open.revision) = (None, None);
            self.declare_client(Some(params.object("capabilities")));
            self.owes_initialized = true;
            self.answered.clear();
        } else if let Some(version) = &version {
            open.revision = Revision::parse(version);
            // A client may try discovery on any server, so that settles nothing until it is answered.
            if method != "server/discover" && open.revision.is_some_and(Revision::is_modern) {
                self.revision = open.revision;
            }
        } else if !self.greeted && !self.blind && !matches!(method, "ping" | "server/discover") {
            notes.add(&HANDSHAKE_SKIPPED, format!("{} came before `initialize`", notes.quote(method)));
        } else if method != "ping" && self.revision.is_some() && std::mem::take(&mut self.owes_initialized) {
            let message = format!("{} came before `notifications/initialized`", notes.quote(method));
            notes.add(&HANDSHAKE_SKIPPED, message);
        }
        self.greeted |= method != "ping";
        notes.revision = open.revision;
        if notes.is_modern() {
            let capabilities = meta.get("io.modelcontextprotocol/clientCapabilities");
            self.declare_client(capabilities.map(Json::object));
            self.owes_initialized = false;
            open.wants_logs = meta.has("io.modelcontextprotocol/logLevel");
            if version.is_none() || capabilities.is_none() {
                let missing = if version.is_none() { "protocolVersion" } else { "clientCapabilities" };
                notes.add(&META_MISSING, format!("A request has no `{missing}` in its `_meta`"));
                open.faulty = true;
            }
        }
    }

    fn read_params(
        &self,
        method: &str,
        params: &Object,
        open: &mut Open,
        catalog: &mut Catalog,
        notes: &mut Notes,
    ) {
        open.as_task = params.get("task").is_some();
        open.cursor = params.string("cursor").map(|cursor| hash(&cursor));
        match method {
            "tools/call" => self.tool_call(params, open, catalog, notes),
            "subscriptions/listen" => open.subscription = Some(Subscription::of(params)),
            "sampling/createMessage" if !open.faulty => sampling::check(params, notes),
            "completion/complete" => {
                let kind = params.object("ref").string("type").unwrap_or_default();
                if !matches!(&*kind, "ref/prompt" | "ref/resource") {
                    notes.add(
                        &COMPLETION_REFERENCE,
                        format!("A reference has the type {}", notes.quote(&kind)),
                    );
                    open.faulty = true;
                }
            }
            _ => {}
        }
    }
}
