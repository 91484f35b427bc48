//! Sending what is due. A span leaves the outbox when the collector has taken it, or when it is at fault itself.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use chrono::{TimeDelta, Utc};
use scry_db::Db;
use scry_home::{DataDir, Settings, files};
use scry_ingest::{
    index,
    transcripts::{self, Transcripts},
};

use super::{Collector, Delivery, Open, Outbox, Unsent};
use crate::{
    Endpoint, Error,
    otlp::{BATCH_SPANS, Batch, Receipt, Spans},
};

/// How long to leave something that is waiting before the next look at it.
pub const PAUSE: Duration = Duration::from_secs(3);
/// How long the process that a relay started stays for what is waiting. The next call starts another.
const STAY: Duration = Duration::from_secs(15 * 60);
const LONGEST_BACKOFF: u32 = 60;
const LONGEST_RETRY_AFTER: u32 = 600;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Keeps the pause after a failure.
    Routine,
    /// Tries now, whatever happened last.
    Asked,
    /// Also waits for no transcript, and for no turn's end.
    Everything,
}

/// Sends what is due, if sending is on, and says whether anything still waits. A failure is also kept for [`super::state`].
pub fn send(data: &DataDir, open: Open, urgency: Urgency) -> Result<bool, Error> {
    if Collector::load(data)?.is_none() {
        return Ok(false);
    }
    let mut connected: Option<(Collector, Endpoint)> = None;
    let mut met_damage = false;
    loop {
        let path = data.lock_file("collector");
        let _lock = files::lock(&path).map_err(scry_home::Error::io("lock", &path))?;
        // Turning it off, or turning payloads off, holds from the next batch on.
        let Some(collector) = Collector::load(data)? else { return Ok(false) };
        let db = open(data)?;
        let outbox = Outbox(&db);
        outbox.fill(collector.since)?;
        let delivery = outbox.delivery()?;
        let pause = delivery.retry_at.map_or(0, |at| (at - Utc::now()).num_milliseconds());
        if urgency == Urgency::Routine && (1..=i64::from(LONGEST_RETRY_AFTER) * 1000).contains(&pause) {
            return Ok(true);
        }
        let followed =
            Vec::from_iter(transcripts::followed(&Settings::load(data)?).iter().map(|it| it.client));
        let due = outbox.due(&followed, urgency == Urgency::Everything, BATCH_SPANS)?;
        if due.is_empty() {
            return Ok(outbox.waiting()? != (0, 0));
        }
        let mut attempt = || -> Result<Endpoint, Error> {
            let endpoint = match connected.take().filter(|(known, _)| *known == collector) {
                Some((_, endpoint)) => endpoint,
                None => collector.endpoint(data)?,
            };
            deliver(&db, &collector, &endpoint, &due, delivery.clone())?;
            Ok(endpoint)
        };
        match attempt() {
            Ok(endpoint) => connected = Some((collector, endpoint)),
            // Opening the store again repairs it.
            Err(Error::Db(scry_db::Error::Corrupt)) if !met_damage => met_damage = true,
            Err(error) => {
                outbox.mark_sent(&[], &after_failure(outbox.delivery()?, &error))?;
                return Err(error);
            }
        }
    }
}

/// For a process that a relay started. However many there are, one sends and at most one waits to take over.
pub fn send_in_background(data: &DataDir, open: Open) -> Result<(), Error> {
    if Collector::load(data)?.is_none() {
        return Ok(());
    }
    let (next, running) = (data.lock_file("collector-waiting"), data.lock_file("collector-background"));
    let place_is_free = || files::open_lock(&next).ok().filter(|lock| lock.try_lock().is_ok());
    let Some(place) = place_is_free() else { return Ok(()) };
    let _running = files::lock(&running).map_err(scry_home::Error::io("lock", &running))?;
    drop(place);
    let started = Instant::now();
    // Holding the place for a moment can turn a newcomer away, so a pass always follows a look at it.
    while send(data, open, Urgency::Routine).unwrap_or(true) && started.elapsed() < STAY {
        std::thread::sleep(PAUSE);
        if Collector::load(data)?.is_none() || place_is_free().is_none() {
            break;
        }
        // A transcript may have caught up. If indexing fails, what is indexed still goes.
        if let Err(error) = index::run(&mut open(data)?, &Transcripts::Recent, |_| {}) {
            tracing::warn!("cannot index before sending: {error}");
        }
    }
    Ok(())
}

fn deliver(
    db: &Db,
    collector: &Collector,
    endpoint: &Endpoint,
    due: &[Unsent],
    before: Delivery,
) -> Result<(), Error> {
    let spans = Spans::new(db, collector.payloads)?;
    let (mut batch, mut built_for, mut receipt) = (Batch::default(), Vec::new(), Receipt::default());
    for &unsent in due {
        let built = match unsent {
            Unsent::Call(id) => spans.of_call(id).map(|(span, turn)| (vec![span], turn)),
            Unsent::Attribution(id) => {
                spans.of_attribution(id).map(|(span, turn)| (Vec::from_iter(span), turn))
            }
            Unsent::Turn(id) => spans.of_turn(id).map(|spans| (spans, None)),
        };
        let (more, turn) = match built {
            Err(Error::Db(scry_db::Error::NotFound { .. })) => Default::default(),
            Err(Error::Db(error)) if error.concerns_one_item() => {
                let (what, id) = match unsent {
                    Unsent::Call(id) | Unsent::Attribution(id) => ("call", id),
                    Unsent::Turn(id) => ("turn", id),
                };
                let rejection = Some(format!("{what} {id} could not be read ({error})"));
                receipt.add(Receipt { spans: 0, rejected: 1, rejection });
                Default::default()
            }
            built => built?,
        };
        built_for.push((batch.len()..batch.len() + more.len(), (unsent, turn)));
        batch.extend(more);
        if batch.is_full() {
            break;
        }
    }
    let delivered = endpoint.deliver(&batch);
    tracing::debug!("the collector took {} of {} spans", delivered.receipt.spans, batch.len());
    receipt.add(delivered.receipt);
    let is_done = |spans: &Range<usize>| !delivered.settled[spans.clone()].contains(&false);
    let done: Vec<_> = built_for.into_iter().filter(|(spans, _)| is_done(spans)).map(|(_, it)| it).collect();
    let delivery = Delivery {
        sent_spans: before.sent_spans + receipt.spans,
        rejected_spans: before.rejected_spans + receipt.rejected,
        rejection: receipt.rejection.or(before.rejection),
        last_sent_at: (receipt.spans > 0).then(Utc::now).or(before.last_sent_at),
        failures: if delivered.failure.is_some() && receipt.spans == 0 { before.failures } else { 0 },
        ..Delivery::default()
    };
    Outbox(db).mark_sent(&done, &delivery)?;
    delivered.failure.map_or(Ok(()), Err)
}

fn after_failure(before: Delivery, error: &Error) -> Delivery {
    let asked = if let Error::Send { retry_after, .. } = error { retry_after.unwrap_or(0) } else { 0 };
    let pause = 2u32.saturating_pow(before.failures).min(LONGEST_BACKOFF).max(asked.min(LONGEST_RETRY_AFTER));
    Delivery {
        last_error: Some(error.to_string()),
        failures: before.failures.saturating_add(1),
        retry_at: Some(Utc::now() + TimeDelta::seconds(pause.into())),
        ..before
    }
}
