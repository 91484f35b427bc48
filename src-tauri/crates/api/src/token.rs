//! The bearer token that the built-in servers ask for over HTTP.

use crate::{Context, Error, ErrorCode, Result};

/// It is made at first use. With `rotate` it is replaced first, and running servers refuse the old one at once.
pub fn get(context: &Context, rotate: bool) -> Result<String> {
    let get = if rotate { scry_serve::token::rotate } else { scry_serve::token::get };
    get(context.data()).map_err(|error| Error::new(ErrorCode::Storage, error))
}
