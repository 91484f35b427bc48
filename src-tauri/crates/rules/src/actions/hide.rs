//! A hidden tool is left out of lists, and a call to it gets the error that the protocol has for an unknown tool.

use scry_wire::describe::shorten;

use super::Reply;

const INVALID_PARAMS: i32 = -32602;

/// `is_listed` if the rule refuses only some calls of the tool.
pub fn message(tool: &str, is_listed: bool) -> String {
    let tool = shorten(tool, 256);
    match is_listed {
        true => format!("This call of {tool} was not sent: a rule in Scry refuses it."),
        false => format!("Unknown tool: {tool}. A rule in Scry hides it."),
    }
}

pub fn refuse(tool: &str, is_listed: bool) -> Reply {
    Reply::Error { code: INVALID_PARAMS, message: message(tool, is_listed) }
}
