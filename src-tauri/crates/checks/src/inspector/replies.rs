use scry_wire::{
    Body, Direction, Role,
    json::{Json, Object},
};

use super::{
    Features, Inspector, MAX_ANSWERED, Observed, Open, Verdict, content, is_integer, key, lists, members,
    methods, sampling, shapes,
};
use crate::{Catalog, Revision, finding::Notes, rules::*};

const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;

impl Inspector {
    pub(super) fn reply(
        &mut self,
        seen: &Observed,
        catalog: &mut Catalog,
        notes: &mut Notes,
        verdict: &mut Verdict,
    ) {
        if seen.link.role == Role::Unmatched {
            return self.unmatched(seen, notes);
        }
        // The request may be sent again after a sign-in, so it stays open.
        if seen.http_context.refused && seen.message.id.is_none() {
            return;
        }
        let id = seen.message.id.map(|id| key(id, seen.from.reversed(), seen.http_context));
        let (poll, open) = (id.and_then(|id| self.polls.remove(&id)), self.answered(seen.link));
        if seen.cut {
            self.knows_tools &= open.is_none_or(|open| open.method != "tools/list");
            return;
        }
        if let (Some(poll), Body::Result(result)) = (&poll, &seen.message.body) {
            methods::check_result(poll, result, notes);
        }
        let is_servers = seen.from == Direction::ServerToClient;
        // A client may make what it likes of a request that it should not have been sent.
        let Some(open) = open.filter(|open| is_servers || !open.faulty) else { return };
        notes.revision = if is_servers { self.binding_the_server(open.revision) } else { open.revision };
        match (&seen.message.body, poll.as_deref()) {
            (Body::Error(error), None) if open.id.is_some() => self.error(&open, error, seen, notes),
            (Body::Result(result), None) if open.id.is_some() => {
                if !notes.is_modern() {
                    self.answered.extend(open.id);
                    self.answered.drain(..self.answered.len().saturating_sub(MAX_ANSWERED));
                }
                match open.as_task && result.has("task") && !notes.is_modern() {
                    true => methods::check_result_as(&open.method, result, shapes::TASK_CREATED, notes),
                    false => self.result(&open, result, catalog, notes, verdict),
                }
            }
            (Body::Result(result), Some("tasks/result")) => {
                self.result(&open, result, catalog, notes, verdict)
            }
            // In the newer era, a task's last state holds its result.
            (Body::Result(task), Some(_)) if open.tool.is_some() && task.get("result").is_some() => {
                self.tool_result(&open, &task.object("result"), catalog, notes);
            }
            _ => {}
        }
    }

    fn unmatched(&self, seen: &Observed, notes: &mut Notes) {
        if self.blind || seen.cut || seen.http_context.refused || self.garbled[seen.from.reversed() as usize]
        {
            return;
        }
        match seen.message.id {
            Some(_) => notes.add(&REPLY_UNMATCHED, "A reply has an id that no open request has"),
            None => {
                notes.add(&NOTIFICATION_ANSWERED, "A reply has no id, although every request was readable")
            }
        }
    }

    fn error(&mut self, open: &Open, error: &Object, seen: &Observed, notes: &mut Notes) {
        let Some(code) = error.get("code").and_then(Json::number).map(|code| code as i64) else { return };
        let (method, refused) = (open.method.as_str(), seen.http_context.refused);
        let data = match code {
            -32021 if notes.is_modern() => shapes::CAPABILITY_NEEDED,
            // The revision that it refuses may be one that nobody knows.
            -32022 if method != "initialize" && notes.revision.is_none_or(Revision::is_modern) => {
                shapes::VERSION_REFUSED
            }
            -32042 if notes.revision == Some(Revision::Nov2025) => shapes::VISIT_NEEDED,
            _ => shapes::NOTHING,
        };
        members::check(format_args!("the error {code}"), error, data, notes);
        if method == "server/discover" {
            self.discovery_refused = code == METHOD_NOT_FOUND;
            return;
        }
        if code == -32002 || (-32099..=-32023).contains(&code) {
            notes.add(&ERROR_CODE_RESERVED, format!("`{method}` failed with the code {code}"));
        }
        if refused && code != METHOD_NOT_FOUND {
            return;
        }
        if open.faulty {
            if open.tool.is_some() && code == INVALID_PARAMS {
                let tool = open.tool.as_deref().unwrap_or_default();
                notes.add(&FAILURE_AS_PROTOCOL_ERROR, format!("`{tool}` refused its arguments with -32602"));
            }
            return;
        }
        // Some servers say this of an unknown tool or prompt, and templates need not be offered at all.
        let ambiguous = matches!(method, "tools/call" | "prompts/get" | "resources/templates/list");
        let declared = if seen.from == Direction::ServerToClient { self.server } else { self.client };
        match declared.and_then(|declared| declared.offering(method)) {
            Some(name) if code == METHOD_NOT_FOUND && !ambiguous => {
                notes.add(
                    &CAPABILITY_UNANSWERED,
                    format!("`{name}` is declared, but `{method}` is not found"),
                );
            }
            Some(_) if method == "logging/setLevel" => {
                notes.add(&LOG_LEVEL_REFUSED, format!("`{method}` failed with the code {code}"));
            }
            _ if method == "ping" => notes.add(&PING_FAILED, format!("`ping` failed with the code {code}")),
            _ => {}
        }
    }

    fn result(
        &mut self,
        open: &Open,
        result: &Object,
        catalog: &mut Catalog,
        notes: &mut Notes,
        verdict: &mut Verdict,
    ) {
        let method = open.method.as_str();
        if matches!(method, "initialize" | "server/discover") {
            verdict.greeting = self.greeting(open, result, notes);
            if !verdict.greeting {
                return;
            }
        }
        match result.string("resultType").as_deref() {
            None => notes.add(&RESULT_TYPE_MISSING, format!("The result of `{method}` has no `resultType`")),
            Some("input_required") if notes.revision.is_none_or(Revision::is_modern) => {
                return self.input_required(method, result, notes);
            }
            Some("complete") if notes.is_modern() && std::mem::take(&mut self.discovery_refused) => {
                notes
                    .add(&DISCOVERY_INVALID, "The server speaks this revision, but has no `server/discover`");
            }
            Some("complete") => {}
            Some(_) if notes.revision.is_some() && !notes.is_modern() => {}
            // An extension's result has a shape of its own.
            Some(_) if [self.server, self.client].into_iter().flatten().any(Features::has_extensions) => {
                return;
            }
            Some(other) => {
                let message = format!("The result of `{method}` has the type {}", notes.quote(other));
                notes.add(&RESULT_TYPE_UNKNOWN, message);
            }
        }
        methods::check_result(method, result, notes);
        let list = lists::kind(method);
        if list.is_some() || matches!(method, "server/discover" | "resources/read") {
            cache_hints(method, result, notes);
        }
        let is_empty = list.is_some_and(|list| list.items(result).is_empty());
        if let Some(name) = self.server.and_then(|server| server.lacking(method, self.revision))
            && !matches!(method, "sampling/createMessage" | "elicitation/create" | "roots/list")
            && !is_empty
            && !result.is_true("isError")
            && method != "logging/setLevel"
        {
            notes.add(&CAPABILITY_UNDECLARED, format!("`{method}` works, but `{name}` is not declared"));
        }
        match (method, list) {
            (_, Some(list)) => verdict.tools_page = self.page(list, open, result, notes),
            ("tools/call", _) => self.tool_result(open, result, catalog, notes),
            ("resources/read", _) => content::resource(result, notes),
            ("prompts/get", _) => content::prompt(result, notes),
            ("completion/complete", _) => content::completion(result, notes),
            ("ping", _) if result.members().any(|(key, _)| !matches!(key, "_meta" | "resultType")) => {
                notes.add(&PING_FAILED, "The result of `ping` is not empty");
            }
            _ => {}
        }
    }

    fn input_required(&self, method: &str, result: &Object, notes: &mut Notes) {
        if !matches!(method, "tools/call" | "prompts/get" | "resources/read") {
            notes.add(&INPUT_REQUIRED_INVALID, format!("`{method}` may not ask for input"));
        }
        if result.get("inputRequests").or(result.get("requestState")).is_none() {
            notes.add(&INPUT_REQUIRED_INVALID, "A result has neither `inputRequests` nor `requestState`");
        }
        methods::check_result_as(method, result, shapes::INPUT_REQUIRED, notes);
        for request in result.object("inputRequests").members().map(|(_, request)| request.object()) {
            let (asked, params) = (request.string("method").unwrap_or_default(), request.object("params"));
            if asked == "sampling/createMessage" {
                sampling::check(&params, notes);
            }
            if let Some(name) = self.undeclared(Direction::ClientToServer, &asked, &params) {
                notes.add(
                    &INPUT_REQUIRED_INVALID,
                    format!("`{asked}` was asked of a client without `{name}`"),
                );
            }
        }
    }
}

fn cache_hints(method: &str, result: &Object, notes: &mut Notes) {
    let ttl = result.get("ttlMs");
    if !ttl.is_some_and(is_integer) || ttl.and_then(Json::number) < Some(0.0) {
        notes.add(&CACHE_HINTS_MISSING, format!("The result of `{method}` has no valid `ttlMs`"));
    } else if !matches!(result.string("cacheScope").as_deref(), Some("public" | "private")) {
        notes.add(&CACHE_HINTS_MISSING, format!("The result of `{method}` has no valid `cacheScope`"));
    }
}
