//! JSON-RPC frames, pairing and redaction.
