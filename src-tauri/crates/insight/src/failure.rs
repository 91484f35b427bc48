//! Why one call failed.

use chrono::TimeDelta;
use scry_db::{Call, ConnectionState, Db, Error, edit, exchange::STDERR_MARGIN_US};
use scry_query::{
    calls, connections,
    frames::{self, OutputLine},
};
use scry_wire::{Direction, Status, describe::shorten, json::Object};
use serde::Serialize;

use crate::diagnosis::{how_it_ended, last_words, plain};

const MAX_MESSAGE: usize = 300;
const STACK_LINES: usize = 200;
/// A server that dies this soon after its last response has probably died of that call.
const JUST_AFTER: TimeDelta = TimeDelta::seconds(1);

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Crash {
    pub message: String,
    /// What the server wrote from the call's start to its own end.
    pub stderr: Vec<OutputLine>,
    /// There was more, and these are the last lines.
    pub stderr_cut: bool,
}

/// On one line. `None` if the call did not fail.
pub fn message(db: &Db, call: &Call) -> Result<Option<String>, Error> {
    if !call.status.is_error() {
        return Ok(None);
    }
    let said = call.error_message.as_deref().map(inner_message).filter(|said| !said.trim().is_empty());
    let message = match said {
        Some(said) => said,
        None if is_cut_off(call) => match crash(db, call)? {
            Some(Crash { message, stderr, .. }) => {
                let stderr = Vec::from_iter(stderr.into_iter().map(|line| line.text)).join("\n");
                last_words(&stderr).map_or(message, |words| format!("The server crashed: {words}"))
            }
            None => calls::unexplained(call).to_owned(),
        },
        None => calls::unexplained(call).to_owned(),
    };
    Ok(Some(shorten(&Vec::from_iter(plain(&message).split_whitespace()).join(" "), MAX_MESSAGE)))
}

/// If the server died during the call, or just after it and before any other.
pub fn crash(db: &Db, call: &Call) -> Result<Option<Crash>, Error> {
    let was_sent =
        call.edit.as_ref().is_none_or(|edit| edit.intervention != Some(edit::Intervention::Answered));
    let Some(id) = call.connection_id.filter(|_| was_sent && call.direction == Direction::ClientToServer)
    else {
        return Ok(None);
    };
    let run = connections::get(db, id)?;
    let ended_at =
        call.started_at + TimeDelta::microseconds((call.duration_ms.unwrap_or(0.0) * 1000.0) as i64);
    let when = match run.state {
        ConnectionState::Crashed | ConnectionState::Exited if is_cut_off(call) => "during",
        ConnectionState::Crashed
            if run.ended_at.is_some_and(|at| at - ended_at < JUST_AFTER)
                && calls::at_edge(db, id, "DESC", 1)?.iter().any(|last| last.id == call.id) =>
        {
            "just after"
        }
        _ => return Ok(None),
    };
    let since = frames::stderr().and("at >= ?", call.started_at.timestamp_micros() - STDERR_MARGIN_US);
    let (mut stderr, mut stderr_cut) = frames::output_tail(db, id, since, STACK_LINES)?;
    // The margin is for a server that said nothing later. Otherwise it would only put older lines above the stack.
    if let Some(first @ 1..) = stderr.iter().position(|line| line.at >= call.started_at) {
        stderr.drain(..first);
        stderr_cut = false;
    }
    let message = format!("The server {} {when} this call.", how_it_ended(&run));
    Ok(Some(Crash { message, stderr, stderr_cut }))
}

fn is_cut_off(call: &Call) -> bool {
    call.status == Status::Lost && call.error_type.as_deref() == Some("connection_ended")
}

/// Many servers pass on an API's error as JSON, in which the sentence comes after much else.
fn inner_message(text: &str) -> String {
    let inner = Object::parse(text).and_then(|object| {
        let parts =
            [object.string("message"), object.string("error"), object.object("error").string("message")];
        let mut parts = Vec::from_iter(parts.into_iter().flatten().map(String::from));
        parts.dedup();
        (!parts.is_empty()).then(|| parts.join(": "))
    });
    inner.unwrap_or_else(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use scry_journal::{Event, Stream};
    use scry_recorder::{Recorder, Store, failure, request, text};
    use serde_json::json;

    const STACK: &str =
        "\u{1b}[31mTypeError: cart is undefined\u{1b}[0m\n    at total (cart.js:4)\n\nNode.js v24\n";

    fn messages(store: &Store) -> Vec<String> {
        let db = store.indexed();
        store.calls("").iter().map(|call| super::message(&db, call).unwrap().unwrap_or_default()).collect()
    }

    fn die(mut server: Recorder) {
        server.pass_ms(5);
        server.bytes(Stream::Stderr, STACK);
        server.event(Event::Exit { code: Some(1), signal: None });
    }

    #[test]
    fn a_failure_reads_as_one_line_and_a_success_has_none() {
        let store = Store::new();
        let mut server = store.record("shop");
        let json = r#"{"status":400,"code":"bad","message":"No such\npage"}"#;
        for result in [text("fine"), failure("one\n  two"), failure(json), failure("{\"a\":1}"), failure("")]
        {
            server.call("tool", json!({}), 1, result);
        }
        assert_eq!(
            messages(&store),
            ["", "one two", "No such page", "{\"a\":1}", "The error has no message."]
        );
    }

    #[test]
    fn only_the_call_that_a_server_died_in_has_its_stack() {
        let store = Store::new();
        let mut server = store.record("shop");
        server.bytes(Stream::Stderr, "listening\n");
        server.call("list", json!({}), 1, text("fine"));
        server.client(request(1, "total", json!({})));
        die(server);
        assert_eq!(messages(&store), ["", "The server crashed: TypeError: cart is undefined"]);
        let (db, calls) = (store.indexed(), store.calls(""));
        assert_eq!(super::crash(&db, &calls[0]).unwrap(), None);
        let crash = super::crash(&db, &calls[1]).unwrap().unwrap();
        assert_eq!(crash.message, "The server exited with code 1 during this call.");
        assert!(crash.stderr[0].text.contains("TypeError") && crash.stderr[1].text.contains("cart.js:4"));
    }

    #[test]
    fn a_crash_long_after_the_last_call_is_not_that_calls() {
        for (pause, message) in
            [(0, Some("The server exited with code 1 just after this call.")), (5000, None)]
        {
            let store = Store::new();
            let mut server = store.record("shop");
            server.call("list", json!({}), 1, text("fine"));
            server.pass_ms(pause);
            die(server);
            let crash = super::crash(&store.indexed(), &store.calls("")[0]).unwrap();
            assert_eq!(crash.map(|crash| crash.message).as_deref(), message);
        }
    }
}
