//! Standing in front of an HTTP server and recording its traffic. [`Proxy::run`] is all there is to it.

pub use scry_remote::proxy::{Listen, Proxy, Target};
