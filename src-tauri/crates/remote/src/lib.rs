//! The bridge from stdio to remote servers, and the recording reverse proxy.
//!
//! A [`Remote`] says where a server is and what it is to be sent. A [`Bridge`] carries this process's stdio
//! to one, and signs in through an [`Account`] when it is asked to.

mod body;
mod bridge;
mod decode;
mod excerpt;
mod failure;
mod oauth;
pub mod proxy;
mod raw;
mod redirect;
mod remote;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use bridge::Bridge;
pub use failure::Failure;
pub use oauth::{Account, SignInEvent};
pub use raw::{RawClient, RawResponse};
pub use remote::{BadRemote, OAuthOptions, Remote, Transport};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
