//! Reading a response's body, whatever it is compressed with.

use bytes::Bytes;
use reqwest::Response;
use scry_http::root_cause;

use crate::{
    Failure,
    decode::{Decoder, encodings},
    failure::Cause,
    remote::place,
};

pub(crate) struct Body {
    pub response: Response,
    /// Absent too for an unknown encoding. That is mostly a wrong label, so `fetch` passes such a body on.
    decoder: Option<Decoder>,
    limit: usize,
}

impl Body {
    /// One chunk may expand to `limit` bytes.
    pub fn new(response: Response, limit: usize) -> Self {
        let is_encoded = !encodings(response.headers()).is_empty();
        let decoder = is_encoded.then(|| Decoder::of(response.headers(), limit + 1));
        Self { decoder: decoder.filter(|decoder| !decoder.has_failed()), response, limit }
    }

    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let chunk = self.response.chunk().await;
        let url = self.response.url();
        let chunk = chunk.map_err(|error| Failure::lost(url, &root_cause(&error.without_url())))?;
        let (Some(decoder), Some(packed)) = (&mut self.decoder, &chunk) else { return Ok(chunk) };
        decoder.push(packed);
        let decoded = decoder.take();
        if decoded.len() > self.limit {
            let (place, most) = (place(url), self.limit >> 20);
            return Err(Failure::new(
                Cause::TooLarge,
                format!("the response of {place} expands to over {most} MiB"),
            ));
        }
        if decoder.has_failed() && decoded.is_empty() {
            let names = encodings(self.response.headers()).join(", ");
            let message =
                format!("the response of {} is not in the encoding that it names, `{names}`", place(url));
            return Err(Failure::new(Cause::BadAnswer, message));
        }
        Ok(Some(decoded.into()))
    }

    /// At most a little more than the limit. `on_growth` is told each new length, and may refuse it.
    pub async fn read(
        mut self,
        mut on_growth: impl FnMut(usize) -> Result<(), Failure>,
    ) -> Result<Vec<u8>, Failure> {
        let mut body = Vec::new();
        while body.len() <= self.limit
            && let Some(chunk) = self.chunk().await?
        {
            on_growth(body.len() + chunk.len())?;
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }
}
