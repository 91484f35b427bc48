//! Getting a batch to an endpoint, so that a span which it refuses holds up no other.
//!
//! A refused request goes again in halves. The same statuses may also mean a wrong key or an outage, so a span is
//! dropped only once the endpoint has refused it alone and has shown that it takes other requests.

use std::{ops::Range, time::Duration};

use opentelemetry_proto::tonic::trace::v1::Span;

use super::{Batch, Endpoint, Receipt};
use crate::Error;

/// The answers that OTLP says to retry.
const PASSING: &[u16] = &[429, 502, 503, 504];
/// The answers that say the data is bad.
const BAD_DATA: &[u16] = &[400, 413, 422];
/// A span may have caused it. But a back end whose storage is down answers it too, and takes an empty request.
const SERVER_ERROR: u16 = 500;
/// After this many spans are refused with none taken, the endpoint is held to be at fault.
const MAX_IN_DOUBT: usize = 4;

pub struct Delivered {
    pub receipt: Receipt,
    /// For each span, whether it was taken or dropped.
    pub settled: Vec<bool>,
    /// Why some are neither.
    pub failure: Option<Error>,
}

impl Endpoint {
    pub(crate) fn deliver(&self, batch: &Batch) -> Delivered {
        Delivered::by(&batch.spans, |spans| self.send(spans))
    }

    /// Tries a collector that is busy three more times. An empty batch is sent too, which tests the address.
    pub(crate) fn send_patiently(&self, batch: &Batch) -> Result<Receipt, Error> {
        let send = |spans: &[Span]| {
            for pause in [1, 2, 4] {
                match self.send(spans) {
                    Err(Error::Send { status: Some(status), retry_after, .. })
                        if PASSING.contains(&status) =>
                    {
                        std::thread::sleep(Duration::from_secs(retry_after.unwrap_or(pause).min(30).into()));
                    }
                    outcome => return outcome,
                }
            }
            self.send(spans)
        };
        if batch.spans.is_empty() {
            return send(&[]);
        }
        let Delivered { receipt, failure, .. } = Delivered::by(&batch.spans, send);
        failure.map_or(Ok(receipt), Err)
    }
}

impl Delivered {
    fn by(spans: &[Span], send: impl Fn(&[Span]) -> Result<Receipt, Error>) -> Self {
        let mut delivered =
            Self { receipt: Receipt::default(), settled: vec![false; spans.len()], failure: None };
        delivered.failure = delivered.in_halves(spans, send).err();
        delivered
    }

    fn in_halves(
        &mut self,
        spans: &[Span],
        send: impl Fn(&[Span]) -> Result<Receipt, Error>,
    ) -> Result<(), Error> {
        let mut parts = Vec::from_iter(Some(0..spans.len()).filter(|all| !all.is_empty()));
        let mut in_doubt: Vec<(Range<usize>, Error)> = Vec::new();
        while let Some(part) = parts.pop() {
            match send(&spans[part.clone()]) {
                Ok(receipt) => {
                    self.settle(part, receipt);
                    // It works now. It may not have when it refused these.
                    for (span, _) in in_doubt.drain(..) {
                        match send(&spans[span.clone()]) {
                            Err(error) if may_be_a_spans_fault(&error) => self.reject(span, &error),
                            outcome => self.settle(span, outcome?),
                        }
                    }
                }
                Err(error) if !may_be_a_spans_fault(&error) => return Err(error),
                Err(_) if part.len() > 1 => {
                    let middle = part.start + part.len() / 2;
                    parts.extend([middle..part.end, part.start..middle]);
                }
                Err(error) if status(&error) != Some(SERVER_ERROR) && send(&[]).is_ok() => {
                    self.reject(part, &error)
                }
                Err(error) if in_doubt.len() == MAX_IN_DOUBT => return Err(error),
                Err(error) => {
                    in_doubt.push((part, error));
                    // The last try is for the newest span, since bad ones tend to come in a row.
                    if let Some(newest) =
                        parts.first_mut().filter(|it| in_doubt.len() == MAX_IN_DOUBT && it.len() > 1)
                    {
                        newest.end -= 1;
                        let last = newest.end..newest.end + 1;
                        parts.push(last);
                    }
                }
            }
        }
        in_doubt.pop().map_or(Ok(()), |(_, error)| Err(error))
    }

    fn settle(&mut self, spans: Range<usize>, receipt: Receipt) {
        self.settled[spans].fill(true);
        self.receipt.add(receipt);
    }

    fn reject(&mut self, span: Range<usize>, error: &Error) {
        self.settle(span, Receipt { spans: 0, rejected: 1, rejection: Some(error.to_string()) });
    }
}

fn status(error: &Error) -> Option<u16> {
    if let Error::Send { status, .. } = error { *status } else { None }
}

fn may_be_a_spans_fault(error: &Error) -> bool {
    status(error).is_some_and(|status| status == SERVER_ERROR || BAD_DATA.contains(&status))
}
