//! What the bytes between an MCP client and a server mean. Nothing here does I/O.
//!
//! A [`Splitter`] cuts a stream into frames, [`Frame::parse`] finds the JSON-RPC [`Message`]s in one, and
//! [`Pairing`] joins messages into calls in both protocol eras. [`describe`] reads the facts that lists show.

mod bridge;
mod caller;
pub mod clients;
pub mod describe;
pub mod handshake;
mod id;
pub mod json;
mod message;
mod outline;
mod pairing;
mod rule;
mod split;
mod start;
pub mod tokens;
pub mod words;

pub use bridge::{BridgeCause, BridgeFailure, unwrap_command};
pub use caller::Caller;
pub use id::Id;
pub use message::{Body, Direction, Frame, Message, PROBE_ID_PREFIX};
pub use pairing::{CallEnd, CallId, Link, Pairing, Role, Status, TIMEOUT, is_timeout};
pub use rule::{AppliedAction, AppliedRule, RestartCause};
pub use split::{MAX_FRAME, Oversize, Piece, Splitter};
pub use start::StartCause;
