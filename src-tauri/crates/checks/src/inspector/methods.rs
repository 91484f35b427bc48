//! Every method of the protocol: who sends it, in which era, with what, and for what result.

use scry_wire::{Direction, json::Object};

use super::{
    members::{self, Type},
    shapes::*,
};
use crate::{Revision, Side, finding::Notes, rules::*};
use Era::*;
use Side::{Client, Sender as Both, Server};

#[derive(Clone, Copy, PartialEq)]
enum Era {
    Always,
    /// Revision 2026-07-28 removed it.
    Removed,
    /// Revision 2026-07-28 added it.
    Added,
    /// Revision 2025-11-25 has it. Later it is an extension's, with other shapes.
    Tasks,
}

/// A notification has no result.
struct Method(&'static str, Side, Era, Type, Option<Type>);

const METHODS: &[Method] = &[
    Method("initialize", Client, Always, INITIALIZE, Some(GREETING)),
    Method("server/discover", Client, Always, NOTHING, Some(GREETING)),
    Method("ping", Both, Removed, NOTHING, Some(NOTHING)),
    Method("tools/list", Client, Always, PAGE, Some(TOOLS)),
    Method("tools/call", Client, Always, CALL, Some(CALLED)),
    Method("prompts/list", Client, Always, PAGE, Some(PROMPTS)),
    Method("prompts/get", Client, Always, GET_PROMPT, Some(GOT_PROMPT)),
    Method("resources/list", Client, Always, PAGE, Some(RESOURCES)),
    Method("resources/templates/list", Client, Always, PAGE, Some(TEMPLATES)),
    Method("resources/read", Client, Always, READ, Some(WAS_READ)),
    Method("resources/subscribe", Client, Removed, ONE_RESOURCE, Some(NOTHING)),
    Method("resources/unsubscribe", Client, Removed, ONE_RESOURCE, Some(NOTHING)),
    Method("subscriptions/listen", Client, Added, LISTEN, Some(LISTENED)),
    Method("completion/complete", Client, Always, COMPLETE, Some(COMPLETED)),
    Method("logging/setLevel", Client, Removed, SET_LEVEL, Some(NOTHING)),
    Method("sampling/createMessage", Server, Removed, SAMPLE, Some(SAMPLED)),
    Method("elicitation/create", Server, Removed, ELICIT, Some(ELICITED)),
    Method("roots/list", Server, Removed, NOTHING, Some(ROOTS)),
    Method("tasks/get", Both, Tasks, ONE_TASK, Some(TASK)),
    Method("tasks/result", Both, Tasks, ONE_TASK, Some(NOTHING)),
    Method("tasks/cancel", Both, Tasks, ONE_TASK, Some(TASK)),
    Method("tasks/list", Both, Tasks, PAGE, Some(TASKS)),
    Method("notifications/initialized", Client, Removed, NOTHING, None),
    Method("notifications/cancelled", Both, Always, CANCELLED, None),
    Method("notifications/progress", Both, Always, PROGRESS, None),
    Method("notifications/message", Server, Always, LOG, None),
    Method("notifications/tools/list_changed", Server, Always, NOTHING, None),
    Method("notifications/prompts/list_changed", Server, Always, NOTHING, None),
    Method("notifications/resources/list_changed", Server, Always, NOTHING, None),
    Method("notifications/resources/updated", Server, Always, ONE_RESOURCE, None),
    Method("notifications/subscriptions/acknowledged", Server, Added, ACKNOWLEDGED, None),
    Method("notifications/roots/list_changed", Client, Removed, NOTHING, None),
    Method("notifications/elicitation/complete", Server, Removed, ELICITATION_OVER, None),
    Method("notifications/tasks/status", Both, Tasks, TASK, None),
];

/// `None` for a method that is not this revision's concern, such as an extension's.
fn find(name: &str, notes: &Notes) -> Option<&'static Method> {
    METHODS.iter().find(|Method(known, _, era, ..)| {
        *known == name
            && match era {
                Always | Removed => true,
                Added => notes.is_modern(),
                Tasks => notes.revision == Some(Revision::Nov2025),
            }
    })
}

/// A request or a notification. Says whether it is sound, so that refusing it would be the receiver's doing.
pub(super) fn check_call(
    from: Direction,
    name: &str,
    has_id: bool,
    params: &Object,
    notes: &mut Notes,
) -> bool {
    let (sender, method) = (Side::sending(from), find(name, notes));
    if notes.is_modern() && has_id && sender == Server {
        notes.add(&METHOD_REMOVED, format!("The server sent the request {}", notes.quote(name)));
        return false;
    }
    if let Some(Method(_, side, era, _, result)) = method {
        let misuse = match (has_id, result) {
            _ if notes.is_modern() && *era == Removed => Some((&METHOD_REMOVED, "")),
            _ if *side != Both && *side != sender => {
                Some((&METHOD_MISUSED, ", which only the other side may"))
            }
            (true, None) => Some((&METHOD_MISUSED, " with an id, although it is a notification")),
            (false, Some(_)) => Some((&METHOD_MISUSED, " without an id, although it is a request")),
            _ => None,
        };
        if let Some((rule, how)) = misuse {
            notes.add(rule, format!("The {} sent `{name}`{how}", sender.word()));
            return false;
        }
    }
    let (subject, common) = (notes.quote(name), if has_id { ANY_REQUEST } else { ANY_NOTIFICATION });
    let own = method.map_or(NOTHING, |Method(.., params, _)| *params);
    members::check(format_args!("{subject}"), params, common, notes)
        & members::check(format_args!("{subject}"), params, own, notes)
}

/// `name` is safe to repeat.
pub(super) fn check_result(name: &str, result: &Object, notes: &mut Notes) {
    let own = find(name, notes).and_then(|Method(.., result)| *result);
    check_result_as(name, result, own.unwrap_or(NOTHING), notes);
}

/// For a result that stands in for the method's own, as a task or a request for input does.
pub(super) fn check_result_as(name: &str, result: &Object, wanted: Type, notes: &mut Notes) {
    for wanted in [ANY_RESULT, wanted] {
        members::check(format_args!("the result of `{name}`"), result, wanted, notes);
    }
}
