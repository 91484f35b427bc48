//! Indexing, masking, deleting and repair, over real journals and a real database.

mod clients;
mod damage;
mod deleting;
mod faults;
mod http;
mod indexing;
mod keeping;
mod masking;
mod matching;
mod properties;
mod rules;
mod timeouts;
mod tokens;
mod transcripts;

fn capture_export(conversation: bool) -> scry_share::Export {
    scry_share::Export {
        format: scry_share::ExportFormat::Jsonl,
        payloads: true,
        conversation,
        lead_up: false,
    }
}
