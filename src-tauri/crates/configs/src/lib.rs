//! Finding, wrapping and unwrapping client configs.
