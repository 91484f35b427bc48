//! Serving a capture in its server's place. It needs no data directory.

use std::path::Path;

use scry_mock::Mock;

use crate::Result;

/// Blocks until the client leaves, or over HTTP until an interrupt. `port` 0 is a free one, and `None` is stdio.
///
/// `warn` is told what the capture lacks, and `ready` the server's name and URL.
pub fn serve(
    capture: &Path,
    server: Option<&str>,
    port: Option<u16>,
    warn: fn(&str),
    ready: impl FnOnce(&str, &str),
) -> Result<()> {
    let mock = Mock::open(capture, server, warn)?;
    let name = mock.server().to_owned();
    Ok(match port {
        Some(port) => mock.serve_http(port, |url| ready(&name, url)),
        None => mock.serve_stdio(),
    }?)
}
