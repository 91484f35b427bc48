//! Saving the collector's form, which may have been open while the settings changed.

use scry_home::{DataDir, merge};

use super::{Collector, CollectorChange, Open, turn_on};
use crate::{Error, Header};

/// Saves what the user changed in a form that showed `shown`, and keeps what was changed elsewhere.
pub fn save_form(
    data: &DataDir,
    open: Open,
    shown: Option<&Collector>,
    change: CollectorChange,
) -> Result<(), Error> {
    let change = match (shown, Collector::load(data)?) {
        (None, None) => change,
        (Some(shown), Some(current)) if shown.shares_origin(&current.endpoint) => {
            let headers = change.headers.map(|typed| {
                let names = Vec::from_iter(typed.iter().map(|header| header.name.clone()));
                let header = |name: String| {
                    let typed = typed.iter().rfind(|header| header.name == name).cloned();
                    typed.unwrap_or(Header { name, value: String::new() })
                };
                merge(&shown.headers, names, &current.headers).into_iter().map(header).collect()
            });
            CollectorChange {
                endpoint: merge(&shown.endpoint, change.endpoint, &current.endpoint),
                payloads: merge(&shown.payloads, change.payloads, &current.payloads),
                headers,
                ..change
            }
        }
        // Merging could send calls, or a typed header, to an address that the user has not seen.
        _ => {
            let problem = "the collector was changed elsewhere meanwhile. Check the form, and save again";
            return Err(Error::BadInput(problem.to_owned()));
        }
    };
    turn_on(data, open, change)
}
