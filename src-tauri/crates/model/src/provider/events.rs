//! Posting a request, and reading the events that answer it.

use std::time::Duration;

use scry_http::sse;
use serde_json::Value;
use tokio::time::timeout;

use super::{
    Model, SILENCE_LIMIT,
    failure::Failure,
    reply::{CLOSED_EARLY, ReplyWriter, TOO_LONG},
};

/// The last event of a Responses stream repeats the tools' definitions.
const MAX_EVENT: usize = 16 << 20;
/// How long the token counts may take to follow a reply's end.
const USAGE_LIMIT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Progress {
    Going,
    /// The reply is whole, and only its token counts may follow.
    Finished,
    Ended,
}

pub(super) trait Decoder {
    /// The error is the endpoint's own object.
    fn read(&mut self, event: Value, writer: &mut ReplyWriter) -> Result<Progress, Value>;

    fn end(self, writer: &mut ReplyWriter) -> Result<(), &'static str>;
}

impl Model {
    pub(super) async fn post(
        &self,
        path: &str,
        body: Value,
        mut decoder: impl Decoder,
        writer: &mut ReplyWriter<'_>,
    ) -> Result<(), Failure> {
        let request = self.signed(self.http.post(format!("{}{path}", self.base))).json(&body);
        let sent = timeout(SILENCE_LIMIT, request.send()).await.map_err(|_| self.silent())?;
        let mut response = sent.map_err(|cause| self.of_transport(&cause))?;
        tracing::debug!(origin = self.origin(), path, status = %response.status(), "asked the model");
        if !response.status().is_success() {
            let (status, headers) = (response.status(), response.headers().clone());
            let body = timeout(USAGE_LIMIT, response.text()).await.ok().and_then(Result::ok);
            return Err(self.of_status(status, &headers, &body.unwrap_or_default()));
        }
        let (mut reader, mut progress) = (sse::Reader::new(MAX_EVENT), None);
        while progress != Some(Progress::Ended) {
            let is_whole = progress == Some(Progress::Finished);
            let chunk =
                match timeout(if is_whole { USAGE_LIMIT } else { SILENCE_LIMIT }, response.chunk()).await {
                    Ok(Ok(chunk)) => chunk,
                    _ if is_whole => None,
                    Ok(Err(cause)) => return Err(self.of_transport(&cause).into()),
                    Err(_) => return Err(self.silent().into()),
                };
            // The last event may lack its blank line.
            for event in reader.push(chunk.as_deref().unwrap_or(b"\n\n")) {
                let data = String::from_utf8_lossy(event.data.trim_ascii());
                progress = match serde_json::from_str(&data) {
                    _ if data.is_empty() || progress == Some(Progress::Ended) => continue,
                    _ if data == "[DONE]" => Some(Progress::Ended),
                    Ok(event) => Some(decoder.read(event, writer).map_err(|error| self.of_event(&error))?),
                    Err(_) if chunk.is_none() => continue,
                    Err(_) => return Err(self.foreign().into()),
                };
            }
            if writer.is_too_long() || reader.is_overflowing() {
                return Err(self.broken_off(TOO_LONG).into());
            }
            match (chunk, progress) {
                (Some(_), _) => {}
                (None, None) => return Err(self.foreign().into()),
                (None, Some(Progress::Going)) => return Err(self.broken_off(CLOSED_EARLY).into()),
                (None, Some(_)) => break,
            }
        }
        decoder.end(writer).map_err(|cause| self.broken_off(cause).into())
    }
}

/// The text of a member that may be missing or null.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
