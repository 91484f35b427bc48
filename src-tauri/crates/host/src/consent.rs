//! Which requests Scry may send again without asking, and the user's word for the others.

use serde_json::Value;

use crate::{Error, Item, ItemKind, Request, Session};

impl Request {
    /// Fits it to the `tools` that the server lists now. One not marked read-only there needs consent.
    pub fn approved(mut self, tools: &[Item], consent: bool) -> Result<Self, Error> {
        if self.method != "tools/call" {
            return Ok(self);
        }
        let name = self.params["name"].as_str().unwrap_or_default();
        // Nothing says which of two tools with one name a call reaches.
        let named: Vec<_> = tools.iter().filter(|tool| tool.id == name).collect();
        if !consent && (named.is_empty() || named.iter().any(|tool| !tool.read_only)) {
            return Err(Error::NotReadOnly { tool: name.into() });
        }
        if named.iter().any(|tool| tool.needs_task) {
            self.params["task"] = serde_json::json!({});
        }
        Ok(self)
    }
}

impl Session {
    /// [`Request::approved`] by this very process's list, since a new build may have changed what a tool does.
    pub async fn approve(&self, request: Request, consent: bool) -> Result<Request, Error> {
        let tools = match request.method.as_str() {
            "tools/call" => self.list_as_far_as_possible(ItemKind::Tool).await.0,
            _ => Vec::new(),
        };
        request.approved(&tools, consent)
    }
}

/// The question that the user was last asked. Its ticket is good for the request and command shown, once.
#[derive(Default)]
pub(crate) struct Consent {
    ticket: u32,
    about: Option<(String, Value)>,
}

impl Consent {
    pub fn ask(&mut self, command: &str, request: &Request) -> u32 {
        *self = Self { ticket: self.ticket + 1, about: Some((command.into(), request.params.clone())) };
        self.ticket
    }

    pub fn redeem(&mut self, ticket: Option<u32>, command: &str, request: &Request) -> bool {
        let is_the_same = |(shown, params): (String, Value)| shown == command && params == request.params;
        self.about.take().is_some_and(is_the_same) && ticket == Some(self.ticket)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Map;

    use super::*;

    fn call(tool: &str) -> Request {
        Request::call(tool, Map::new(), false)
    }

    #[test]
    fn only_a_tool_that_is_listed_as_read_only_and_nothing_else_goes_unasked() {
        let tools =
            [("read", true), ("write", false), ("twin", true), ("twin", false)].map(|(id, read_only)| Item {
                id: id.into(),
                title: None,
                description: None,
                read_only,
                needs_task: false,
                definition: String::new(),
            });
        assert!(call("read").approved(&tools, false).is_ok());
        for tool in ["write", "twin", "unlisted"] {
            assert!(matches!(call(tool).approved(&tools, false), Err(Error::NotReadOnly { .. })), "{tool}");
            assert!(call(tool).approved(&tools, true).is_ok());
        }
    }

    #[test]
    fn a_ticket_is_good_once_and_only_for_what_was_asked() {
        let mut consent = Consent::default();
        let ticket = Some(consent.ask("shop", &call("order")));
        assert!(consent.redeem(ticket, "shop", &call("order")));
        assert!(!consent.redeem(ticket, "shop", &call("order")));
        consent.ask("shop", &call("order"));
        assert!(!consent.redeem(ticket, "shop", &call("order")));
        for (command, tool) in [("shop", "refund"), ("bank", "order")] {
            let ticket = Some(consent.ask("shop", &call("order")));
            assert!(!consent.redeem(ticket, command, &call(tool)));
        }
    }
}
