//! Continuous export to a team's collector: its settings and its state. [`sending`] empties the store's outbox.

mod form;
mod outbox;
mod sending;

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
pub use form::save_form;
pub use outbox::{Delivery, Outbox, Unsent};
use scry_home::{DataDir, Settings, merge_json};
use scry_ingest::Writer;
use scry_vault::Vault;
pub use sending::{PAUSE, Urgency, send, send_in_background};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Endpoint, Error, Header, otlp::traces_url};

/// Opens the store. It is left shut while sending is off, and opened anew for each batch.
pub type Open = fn(&DataDir) -> Result<Writer, scry_ingest::Error>;

/// `collector` in `settings.json`, which is there only while sending is on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Collector {
    pub endpoint: String,
    #[serde(default)]
    pub payloads: bool,
    /// Only their names. The values are in the vault.
    #[serde(default)]
    pub headers: Vec<String>,
    /// The resource's, such as `service.name`.
    #[serde(default)]
    pub attributes: BTreeMap<String, String>,
    /// When it was turned on. Earlier calls are not sent.
    pub since: DateTime<Utc>,
}

/// What to set. A header without a value keeps the saved one, and so does a part that is `None`.
#[derive(Clone, Deserialize, specta::Type)]
pub struct CollectorChange {
    pub endpoint: String,
    pub payloads: bool,
    pub headers: Option<Vec<Header>>,
    pub attributes: Option<BTreeMap<String, String>>,
}

/// The field names are a public contract.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct CollectorState {
    /// `None` while sending is off.
    pub collector: Option<Collector>,
    pub waiting_calls: u32,
    pub waiting_turns: u32,
    #[serde(flatten)]
    pub delivery: Delivery,
}

impl Collector {
    pub fn load(data: &DataDir) -> Result<Option<Self>, Error> {
        Settings::load(data)?.collector.map(serde_json::from_value).transpose().map_err(Error::BadSettings)
    }

    /// Whether `address` is on the same host and port, so that it may have this collector's headers.
    pub fn shares_origin(&self, address: &str) -> bool {
        matches!((traces_url(&self.endpoint), traces_url(address)), (Ok(own), Ok(other)) if own.origin() == other.origin())
    }

    pub fn saved_headers(&self, data: &DataDir) -> Result<Vec<Header>, Error> {
        self.headers.iter().map(|name| self.saved_header(data, name)).collect()
    }

    fn saved_header(&self, data: &DataDir, name: &str) -> Result<Header, Error> {
        let value = vault(data).get(&self.secret_name(name))?.ok_or_else(|| {
            Error::BadInput(format!("no value of the header `{name}` is saved for this collector. Enter it"))
        })?;
        Ok(Header { name: name.to_owned(), value })
    }

    /// With the origin in it, a key never follows a changed address to another host.
    fn secret_name(&self, header: &str) -> String {
        let origin =
            traces_url(&self.endpoint).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        format!("collector {origin} {}", header.to_lowercase())
    }

    fn endpoint(&self, data: &DataDir) -> Result<Endpoint, Error> {
        Endpoint::new(data, &self.endpoint, self.saved_headers(data)?, self.attributes.clone())
    }
}

/// What a relay starts has no way to a keyring, and nobody to unlock one.
fn vault(data: &DataDir) -> Vault {
    Vault::without_keyring(data)
}

/// Turns sending on, or changes it. What was waiting goes to the new address, so a wrong one costs nothing.
pub fn turn_on(data: &DataDir, open: Open, change: CollectorChange) -> Result<(), Error> {
    let before = Collector::load(data).unwrap_or_default();
    let mut collector = Collector {
        endpoint: traces_url(&change.endpoint)?.into(),
        payloads: change.payloads,
        headers: Vec::new(),
        attributes: change.attributes.or_else(|| Some(before.clone()?.attributes)).unwrap_or_default(),
        since: before.as_ref().map_or_else(Utc::now, |before| before.since),
    };
    let mut headers = match (change.headers, &before) {
        (Some(headers), _) => headers,
        (None, Some(before)) if before.shares_origin(&collector.endpoint) => before.saved_headers(data)?,
        (None, _) => Vec::new(),
    };
    for header in &mut headers {
        if header.value.is_empty() {
            *header = collector.saved_header(data, &header.name)?;
        }
        header.checked()?;
    }
    // Saving comes last, so that an error means that no call has begun to leave.
    let db = open(data)?;
    let outbox = Outbox(&db);
    outbox.fill(collector.since)?;
    outbox
        .mark_sent(&[], &Delivery { last_error: None, failures: 0, retry_at: None, ..outbox.delivery()? })?;
    for Header { name, value } in headers {
        vault(data).set(&collector.secret_name(&name), &value)?;
        collector.headers.retain(|known| !known.eq_ignore_ascii_case(&name));
        collector.headers.push(name);
    }
    save(data, before, Some(&collector))
}

/// Forgets the collector, its headers and what was waiting for it.
pub fn turn_off(data: &DataDir, open: Open) -> Result<(), Error> {
    save(data, Collector::load(data).unwrap_or_default(), None)?;
    let db = open(data)?;
    Ok(Outbox(&db).clear()?)
}

fn save(data: &DataDir, before: Option<Collector>, now: Option<&Collector>) -> Result<(), Error> {
    Settings::update(data, |settings| {
        let stored = settings.collector.take().unwrap_or_default();
        settings.collector = now.map(|now| match before.is_some() && stored.is_object() {
            true => merge_json(&json!(before), &json!(now), &stored),
            false => json!(now),
        });
    })?;
    let secrets = |collector: &Collector| -> Vec<_> {
        collector.headers.iter().map(|name| collector.secret_name(name)).collect()
    };
    let kept = now.map(secrets).unwrap_or_default();
    for unused in before.iter().flat_map(secrets).filter(|name| !kept.contains(name)) {
        vault(data).remove(&unused)?;
    }
    Ok(())
}

pub fn state(data: &DataDir, open: Open) -> Result<CollectorState, Error> {
    let Some(collector) = Collector::load(data)? else { return Ok(CollectorState::default()) };
    let db = open(data)?;
    let (waiting_calls, waiting_turns) = Outbox(&db).waiting()?;
    Ok(CollectorState {
        collector: Some(collector),
        waiting_calls,
        waiting_turns,
        delivery: Outbox(&db).delivery()?,
    })
}
