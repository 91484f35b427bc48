//! Recording one HTTP request and its response, beside any number of others.

use std::collections::BTreeMap;

use scry_redact::MASK;
use scry_wire::{BridgeFailure, json};

use crate::{Event, Http, Recorder, Stream};

/// The only headers that are recorded, and how much of each. Any other may hold a credential.
const HEADERS: &[(&str, Kept)] = &[
    ("accept", Kept::Value),
    ("content-type", Kept::Value),
    ("last-event-id", Kept::Presence),
    ("mcp-method", Kept::Value),
    ("mcp-name", Kept::Presence),
    ("mcp-protocol-version", Kept::Value),
    ("mcp-session-id", Kept::Presence),
    ("retry-after", Kept::Value),
    ("www-authenticate", Kept::FirstWord),
];
const MAX_VALUE_BYTES: usize = 200;

#[derive(Clone, Copy)]
enum Kept {
    Value,
    FirstWord,
    Presence,
}

/// Made by [`Recorder::exchange`]. Dropping it records the end.
pub struct Exchange {
    recorder: Recorder,
    /// What every record of the exchange repeats.
    facts: Http,
    error: Option<String>,
}

impl Exchange {
    pub(crate) fn new(recorder: Recorder, facts: Http) -> Self {
        Self { recorder, facts, error: None }
    }

    /// The request's headers and its body, which may be empty.
    pub fn request<N: AsRef<str>, V: AsRef<[u8]>>(
        &self,
        headers: impl IntoIterator<Item = (N, V)>,
        body: &[u8],
    ) {
        self.record(kept(headers), Stream::Client, body);
    }

    /// The response's head. It may come again, when the request is repeated after signing in.
    pub fn response<N: AsRef<str>, V: AsRef<[u8]>>(
        &mut self,
        status: u16,
        headers: impl IntoIterator<Item = (N, V)>,
    ) {
        self.facts.status = Some(status);
        self.record(kept(headers), Stream::Server, &[]);
    }

    /// The response's body, or the data of one of its events.
    pub fn message(&self, body: &[u8]) {
        if !body.trim_ascii().is_empty() {
            self.record(BTreeMap::new(), Stream::Server, body);
        }
    }

    /// Why no response came, or why it broke off. It goes into the last record.
    pub fn fail(&mut self, cause: impl ToString) {
        self.error = Some(cause.to_string());
    }

    /// Marks any further message as the bridge's own.
    pub fn answer_for_server(&mut self, failure: BridgeFailure) {
        self.facts.failure = Some(failure);
    }

    /// Ends it because the client hung up, which cancels a call that has no session.
    pub fn abandon(mut self) {
        self.facts.client_left = true;
    }

    fn record(&self, headers: BTreeMap<String, String>, stream: Stream, body: &[u8]) {
        let body = json::one_line(body);
        let line = (!body.is_empty()).then_some(stream);
        let event = Event::Http(Http { headers, line, ..self.facts.clone() });
        match line {
            Some(stream) => self.recorder.marked_line(Some(&event), stream, &body),
            None => self.recorder.event(&event),
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.recorder.event(&Event::Http(Http {
            ended: true,
            error: self.error.take(),
            ..self.facts.clone()
        }));
    }
}

fn kept<N: AsRef<str>, V: AsRef<[u8]>>(
    headers: impl IntoIterator<Item = (N, V)>,
) -> BTreeMap<String, String> {
    let keep = |(name, value): (N, V)| {
        let (name, kept) = HEADERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.as_ref()))?;
        let value = json::lossy(value.as_ref());
        let value = match kept {
            Kept::Value => &value,
            Kept::FirstWord => value.split([' ', ',', '=']).next().unwrap_or_default(),
            Kept::Presence => MASK,
        };
        Some(((*name).to_owned(), value[..value.floor_char_boundary(MAX_VALUE_BYTES)].to_owned()))
    };
    headers.into_iter().filter_map(keep).collect()
}

#[cfg(test)]
mod tests {
    use scry_home::DataDir;

    use super::*;
    use crate::{Header, Position, connections};

    #[test]
    fn each_line_follows_the_record_of_its_exchange_and_no_credential_is_kept() {
        let root = tempfile::tempdir().unwrap();
        let data = DataDir::at(root.path());
        let recorder = Recorder::start(&data, Header::new("web"), |cause| panic!("{cause}"), || {});
        let (mut first, second) = (recorder.exchange("POST", true), recorder.exchange("POST", true));
        let headers = [("Authorization", "Bearer x"), ("Mcp-Session-Id", "s1"), ("Mcp-Method", "ping")];
        first.request(headers, b"{\r\n\"id\":1.0}\n");
        second.request(headers, b"{}");
        first.response(401, [("www-authenticate", "Bearer realm=\"inner\"")]);
        first.message(b"{}");
        first.fail("cut");
        drop(first);

        let [files] = connections(&data).unwrap().try_into().unwrap();
        let mut written = String::new();
        for record in files.read_from(Position::default()) {
            match record.unwrap().1.event {
                Event::Data { bytes, .. } => written += &json::lossy(&bytes),
                event => written += &format!("{}\n", serde_json::to_string(&event).unwrap()),
            }
        }
        let expected = r#"{"http":{"exchange":1,"method":"POST","ownIds":true,"headers":{"mcp-method":"ping","mcp-session-id":"[REDACTED]"},"line":"client"}}
{  "id":1.0}
{"http":{"exchange":2,"method":"POST","ownIds":true,"headers":{"mcp-method":"ping","mcp-session-id":"[REDACTED]"},"line":"client"}}
{}
{"http":{"exchange":1,"method":"POST","ownIds":true,"status":401,"headers":{"www-authenticate":"Bearer"}}}
{"http":{"exchange":1,"method":"POST","ownIds":true,"status":401,"line":"server"}}
{}
{"http":{"exchange":1,"method":"POST","ownIds":true,"status":401,"ended":true,"error":"cut"}}
"#;
        assert_eq!(written, expected);
    }
}
