//! OTLP: calls and turns as [`spans`], gathered in batches for a file or for [`delivery`] to an [`endpoint`].

mod attributes;
mod delivery;
mod endpoint;
mod spans;

use std::collections::BTreeMap;

use opentelemetry_proto::tonic::{
    collector::trace::v1::ExportTraceServiceRequest,
    common::v1::InstrumentationScope,
    resource::v1::Resource,
    trace::v1::{ResourceSpans, ScopeSpans, Span},
};
use prost::Message;

use attributes::Attributes;
pub use endpoint::{Endpoint, Header, Receipt, traces_url};
pub use spans::Spans;

pub const BATCH_SPANS: u32 = 512;
/// Far below what collectors take, in a request or in a line of a file.
const BATCH_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Batch {
    spans: Vec<Span>,
    bytes: usize,
}

impl Batch {
    pub fn extend(&mut self, spans: Vec<Span>) {
        self.bytes += spans.iter().map(Span::encoded_len).sum::<usize>();
        self.spans.extend(spans);
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_full(&self) -> bool {
        self.len() >= BATCH_SPANS as usize || self.bytes >= BATCH_BYTES
    }

    pub fn request(&self, resource: &BTreeMap<String, String>) -> ExportTraceServiceRequest {
        request(&self.spans, resource)
    }
}

fn request(spans: &[Span], resource: &BTreeMap<String, String>) -> ExportTraceServiceRequest {
    let version = env!("CARGO_PKG_VERSION");
    let mut named = BTreeMap::from([("service.name", "scry"), ("service.version", version)]);
    named.extend(resource.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    let attributes =
        named.into_iter().fold(Attributes::default(), |all, (key, value)| all.text(key, Some(value)));
    let scope = InstrumentationScope { name: "scry".into(), version: version.into(), ..Default::default() };
    ExportTraceServiceRequest {
        resource_spans: vec![ResourceSpans {
            resource: Some(Resource { attributes: attributes.into(), ..Default::default() }),
            scope_spans: vec![ScopeSpans { scope: Some(scope), spans: spans.to_vec(), ..Default::default() }],
            ..Default::default()
        }],
    }
}
