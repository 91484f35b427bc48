//! The bridge from stdio to remote servers, and the recording reverse proxy.
//!
//! A [`Remote`] says where a server is and what it is to be sent. A [`Bridge`] carries this process's stdio
//! to one, and signs in through an [`Account`] when it is asked to. It connects with [`http_client`].
//! Like the [`proxy`], it reads event streams with [`sse`].

mod bare;
mod body;
mod bridge;
mod decode;
mod failure;
mod gist;
mod http_client;
mod oauth;
pub mod proxy;
mod redirect;
mod remote;
mod secrets;
pub mod sse;
mod tls;

pub use bare::{Bare, Heard};
pub use bridge::Bridge;
pub use failure::Failure;
pub use http_client::http_client;
pub use oauth::{Account, SignInNews};
pub use remote::{BadRemote, OAuthOptions, Remote, Transport};
