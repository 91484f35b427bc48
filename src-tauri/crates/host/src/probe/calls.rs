//! The calls that the user asked for. The inspector judges a result; this says when there was none to judge.

use scry_checks::rules::*;
use serde_json::Value;

use super::{exchange::Exchange, reply::Reply};

/// `listed` holds the first of the server's tools.
pub(super) async fn make(exchange: &mut Exchange<'_>, listed: &[Value], tool: &str, arguments: &Value) {
    let mistakes = exchange.count(&ARGUMENTS_INVALID);
    let Some(reply) = exchange.call(tool, arguments).await else { return };
    let failed = reply.result().is_none_or(|result| result.is_true("isError"));
    let needs_task =
        listed.iter().any(|found| found["name"] == tool && found["execution"]["taskSupport"] == "required");
    let outcome = format!("The call of `{tool}` {}", reply.outcome());
    if failed && !exchange.lists_tool(tool) {
        let fix = "Correct the name. `scry tools` lists the server's tools.";
        let message = format!("{outcome}: the server lists no such tool");
        exchange.find_in_setup(&CALL_FAILED, &message, fix, &reply.0);
    } else if failed && needs_task {
        let fix = "Name another tool. The check does not run tasks.";
        let message = format!("{outcome}: it runs only as a task");
        exchange.find_in_setup(&CALL_FAILED, &message, fix, &reply.0);
    } else if failed && exchange.count(&ARGUMENTS_INVALID) > mistakes {
        // The arguments are reported already, and refusing them is right.
    } else if let Some(reason) = unfinished(&reply) {
        exchange.find(&CALL_UNFINISHED, format!("The call of `{tool}` {reason}"), Some(&reply));
    } else if failed {
        exchange.find(&CALL_FAILED, outcome, Some(&reply));
    }
}

/// The ways in which a correct server answers without the tool's output.
fn unfinished(reply: &Reply) -> Option<&'static str> {
    let Some(result) = reply.result() else {
        return reply.needs_more_of_client().then_some("needs a capability that the check lacks");
    };
    match result.string("resultType").as_deref() {
        Some("input_required") => Some("asked for input"),
        Some("task") => Some("became a task"),
        _ => result.is_true("isError").then_some("got a result with `isError`"),
    }
}
