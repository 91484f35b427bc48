//! The bridge from stdio to remote servers, and the recording reverse proxy.
//!
//! A [`Remote`] says where a server is and what it is to be sent. A [`Bridge`] carries this process's stdio
//! to one, and signs in through an [`Account`] when it is asked to.

mod bare;
mod body;
mod bridge;
mod decode;
mod failure;
mod gist;
mod oauth;
pub mod proxy;
mod redirect;
mod remote;
mod secrets;

pub use bare::{Bare, Heard};
pub use bridge::Bridge;
pub use failure::Failure;
pub use oauth::{Account, SignInNews};
pub use remote::{BadRemote, OAuthOptions, Remote, Transport};
pub use scry_http::{client as http_client, sse};
