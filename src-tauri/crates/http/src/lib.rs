//! What Scry's HTTP clients and servers share.
//!
//! Every client is made by [`client`], and trusts what [`tls`] does. Every server asks [`guard`] whether a request
//! comes from this machine, and runs until [`stop_signal`]. Both read event streams with [`sse`].

mod client;
pub mod guard;
pub mod sse;
pub mod tls;

pub use client::{client, http1_client, root_cause};

/// The handlers are in place when this returns, and so before a server says that it is ready.
#[cfg(unix)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
