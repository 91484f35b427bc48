use scry_wire::{
    BridgeCause, BridgeFailure,
    json::{Json, Object},
};

/// The frame that answered a request, as it was sent.
pub(super) struct Reply(pub String);

impl Reply {
    pub fn result(&self) -> Option<Object<'_>> {
        Object::parse(&self.0)?.get("result").map(Json::object)
    }

    pub fn code(&self) -> Option<i64> {
        Some(Object::parse(&self.0)?.object("error").get("code")?.number()? as i64)
    }

    /// The server wants a capability or an elicitation, and the probe offers none.
    pub fn needs_more_of_client(&self) -> bool {
        matches!(self.code(), Some(-32021 | -32042))
    }

    /// Why the bridge to a remote server has answered in its place, and its words.
    fn bridge_failure(&self) -> Option<(BridgeFailure, String)> {
        BridgeFailure::read(Object::parse(&self.0)?.get("error")?.text())
    }

    /// If the bridge did not get the request through, or the answer back: its words, and the fix.
    pub fn out_of_reach(&self) -> Option<(String, &'static str)> {
        let (failure, words) = self.bridge_failure()?;
        let fix = match failure.cause {
            BridgeCause::Unreachable => "Check the URL, and that the server is running.",
            BridgeCause::Unauthorized => "Give its key in a header, or sign in with `scry login`.",
            BridgeCause::Refused if failure.http_status < Some(400) => "Check the URL.",
            BridgeCause::TooLarge => "Have the server send less at once.",
            _ => return None,
        };
        Some((words, fix))
    }

    /// What the server did, to follow the request's description.
    pub fn outcome(&self) -> String {
        if let Some((_, words)) = self.bridge_failure() {
            return format!("failed: {words}");
        }
        match (self.code(), self.result()) {
            (Some(code), _) => format!("got the error {code}"),
            (_, Some(result)) if result.is_true("isError") => "got a result with `isError`".to_owned(),
            (_, Some(_)) => "succeeded".to_owned(),
            (_, None) => "got an error without a code".to_owned(),
        }
    }
}
