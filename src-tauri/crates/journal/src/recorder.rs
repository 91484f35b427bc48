//! Recording that cannot fail: what the journal refuses becomes a gap.

use std::{
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use scry_home::DataDir;

use crate::{Event, Exchange, Header, Http, Moment, Stream, WriteError, Writer, missed::Missed, wall_us};

static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);

const SEAL_AFTER_PAUSE: Duration = Duration::from_secs(1);
const SEAL_AT_AGE: Duration = Duration::from_secs(10);
/// While nothing is indexed, as under a bad redaction rule, a file for each call would soon reach the journal's cap.
const SEAL_AT_AGE_WHEN_BEHIND: Duration = Duration::from_secs(600);
const RETRY_AFTER: Duration = Duration::from_secs(1);
const COPIED_BYTES: usize = 64 << 10;

/// Records one connection from any number of threads, and seals its segments in good time.
#[derive(Clone)]
pub struct Recorder(Arc<Shared>);

struct Shared {
    /// `None` with nowhere to record, and after [`Recorder::finish`].
    recording: Mutex<Option<Recording>>,
    wake_sealer: Condvar,
    exchanges: AtomicU64,
}

struct Recording {
    data: DataDir,
    writer: Writer,
    last_ns: u64,
    as_of: Option<Instant>,
    mid_line: [bool; 3],
    gap: Option<Gap>,
    wants_index: bool,
    on_gap: Box<dyn Fn(&WriteError) + Send>,
}

struct Gap {
    since: i64,
    cause: String,
    lost_bytes: u64,
    retry_ns: u64,
    told: bool,
    note: Option<Missed>,
}

impl Recorder {
    /// `on_gap` runs when recording stops, and must not block.
    /// `on_seal` runs on a thread of its own when the journal has work for the indexer.
    pub fn start(
        data: &DataDir,
        header: Header,
        on_gap: impl Fn(&WriteError) + Send + 'static,
        on_seal: impl Fn() + Send + 'static,
    ) -> Self {
        if IS_FORBIDDEN.load(Relaxed) {
            return Self::off();
        }
        let recorder = Self::with(Some(Recording::begin(data, header, Box::new(on_gap))));
        let sealer = recorder.clone();
        if let Err(cause) =
            thread::Builder::new().name("sealer".into()).spawn(move || sealer.seal_when_due(on_seal))
        {
            tracing::error!("segments are sealed only by size and at the end: {cause}");
        }
        recorder
    }

    /// From now on this process records nothing, whichever way it carries its traffic.
    pub fn forbid() {
        IS_FORBIDDEN.store(true, Relaxed);
    }

    /// Records nothing.
    pub fn off() -> Self {
        Self::with(None)
    }

    pub fn data(&self, stream: Stream, bytes: &[u8]) {
        let Some(last) = bytes.last() else { return };
        self.change(|recording| {
            recording.record(bytes.len() as u64, |writer, at| writer.append_data(at, stream, bytes));
            recording.mid_line[stream as usize] = *last != b'\n';
        });
    }

    pub fn event(&self, event: &Event) {
        self.change(|recording| recording.record(0, |writer, at| writer.append_at(at, event)));
    }

    /// A whole message that belongs to no exchange, made one line. No other thread's bytes come between its own.
    pub fn line(&self, stream: Stream, message: &[u8]) {
        self.marked_line(None, stream, &scry_wire::json::one_line(message));
    }

    /// Begins an HTTP exchange; [`Http::own_ids`] explains the flag.
    pub fn exchange(&self, method: &str, own_ids: bool) -> Exchange {
        let exchange = self.0.exchanges.fetch_add(1, Relaxed) + 1;
        Exchange::new(self.clone(), Http { exchange, method: method.into(), own_ids, ..Http::default() })
    }

    pub(crate) fn marked_line(&self, mark: Option<&Event>, stream: Stream, line: &[u8]) {
        // Only its end is copied, since a message may be very large.
        let (start, end) = line.split_at(line.len().saturating_sub(COPIED_BYTES));
        let end = [end, b"\n"].concat();
        self.change(|recording| {
            recording.record(line.len() as u64 + 1, |writer, at| {
                mark.map_or(Ok(()), |mark| writer.append_at(at, mark))?;
                writer.append_data(at, stream, start)?;
                writer.append_data(at, stream, &end)
            });
        });
    }

    /// Dates the events that follow, for a caller that records behind the traffic.
    pub fn as_of(&self, seen: Instant) {
        self.change(|recording| {
            recording.writer.reach_back_to(seen);
            recording.as_of = Some(seen);
        });
    }

    /// Records the last event, seals, and lets go of the connection's lock.
    pub fn finish(&self, last: &Event) {
        self.end(last);
        self.close();
    }

    /// Records how the server ended. During a gap it tries the journal at once, as there may be no later chance.
    pub fn end(&self, event: &Event) {
        self.change(|recording| {
            if let Some(gap) = &mut recording.gap {
                gap.retry_ns = 0;
            }
            recording.record(0, |writer, at| writer.append_at(at, event));
        });
    }

    /// Seals, and lets go of the connection's lock.
    pub fn close(&self) {
        let Some(mut recording) = self.lock().take() else { return };
        self.0.wake_sealer.notify_one();
        recording.seal();
        if let Some(note) = recording.gap.as_mut().and_then(|gap| gap.note.as_mut()) {
            note.until = Some(wall_us());
            note.save().unwrap_or_else(report_note);
        }
    }

    fn with(recording: Option<Recording>) -> Self {
        Self(Arc::new(Shared {
            recording: Mutex::new(recording),
            wake_sealer: Condvar::new(),
            exchanges: AtomicU64::new(0),
        }))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Recording>> {
        self.0.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Wakes the sealer only when a segment opens or ends, so a busy stream pays nothing for it.
    fn change(&self, change: impl FnOnce(&mut Recording)) {
        let mut guard = self.lock();
        let Some(recording) = guard.as_mut() else { return };
        let before = recording.writer.opened();
        change(recording);
        let after = recording.writer.opened();
        recording.wants_index |= before.is_some() && before != after;
        if before != after || recording.wants_index {
            drop(guard);
            self.0.wake_sealer.notify_one();
        }
    }

    fn seal_when_due(&self, on_seal: impl Fn()) {
        let (mut guard, wake) = (self.lock(), &self.0.wake_sealer);
        while let Some(recording) = guard.as_mut() {
            if std::mem::take(&mut recording.wants_index) {
                drop(guard);
                on_seal();
                guard = self.lock();
                continue;
            }
            match recording.until_seal() {
                None => guard = wake.wait(guard).unwrap_or_else(PoisonError::into_inner),
                Some(Duration::ZERO) => recording.seal(),
                Some(time) => {
                    guard = wake.wait_timeout(guard, time).unwrap_or_else(PoisonError::into_inner).0
                }
            }
        }
    }
}

impl Recording {
    fn begin(data: &DataDir, header: Header, on_gap: Box<dyn Fn(&WriteError) + Send>) -> Self {
        let mut recording = Self {
            data: data.clone(),
            writer: Writer::new(data, header),
            last_ns: 0,
            as_of: None,
            mid_line: [false; 3],
            gap: None,
            wants_index: false,
            on_gap,
        };
        // The connection shows before its first byte.
        recording.record(0, |writer, _| writer.begin());
        let Header { connection, server, transport, .. } = recording.writer.header();
        tracing::info!(connection, server, transport, "recording");
        recording
    }

    fn record(&mut self, bytes: u64, append: impl Fn(&mut Writer, Moment) -> Result<(), WriteError>) {
        let mut at = self.writer.now();
        self.last_ns = at.mono_ns;
        if let Some(behind) = self.as_of.map(|seen| seen.elapsed()) {
            at.wall_us -= behind.as_micros() as i64;
            at.mono_ns = at.mono_ns.saturating_sub(behind.as_nanos() as u64);
        }
        if let Some(gap) = self.gap.as_mut().filter(|gap| at.mono_ns < gap.retry_ns) {
            gap.lost_bytes += bytes;
            return;
        }
        // A retry that gets no further than its gap record is the same outage to the user.
        let told = self.gap.as_ref().is_some_and(|gap| gap.told);
        let attempt = |this: &mut Self| this.end_gap(at).and_then(|()| append(&mut this.writer, at));
        let mut result = attempt(self);
        if let Err(deleted @ WriteError::Deleted { .. }) = &result {
            self.note_deletion(deleted);
            result = attempt(self);
        }
        if let Err(error) = result {
            self.stop(at, &error, bytes, told);
        }
    }

    fn end_gap(&mut self, at: Moment) -> Result<(), WriteError> {
        let Some(gap) = &self.gap else { return Ok(()) };
        let mid_line = Stream::ALL.into_iter().filter(|stream| self.mid_line[*stream as usize]).collect();
        let event =
            Event::Gap { since: gap.since, cause: gap.cause.clone(), lost_bytes: gap.lost_bytes, mid_line };
        self.writer.append_at(at, &event)?;
        if let Some(note) = self.gap.take().and_then(|gap| gap.note) {
            note.remove().unwrap_or_else(report_note);
        }
        Ok(())
    }

    /// Begins or extends a gap, and tells the user in the ways that need no data directory.
    fn stop(&mut self, at: Moment, error: &WriteError, bytes: u64, told: bool) {
        let gap = self.gap.get_or_insert_with(|| Gap::new(at.wall_us, error, 0));
        gap.lost_bytes += bytes;
        gap.retry_ns = at.mono_ns + RETRY_AFTER.as_nanos() as u64;
        gap.told = true;
        if let (None, Ok(home)) = (&gap.note, scry_home::user_home()) {
            let note = Missed::new(&home, &self.data, self.writer.header(), gap.since, gap.cause.clone());
            gap.note.insert(note).save().unwrap_or_else(report_note);
        }
        if !told {
            tracing::warn!("recording has stopped: {error}");
            (self.on_gap)(error);
        }
        self.wants_index |= matches!(error, WriteError::Full { .. } | WriteError::LowSpace { .. });
    }

    /// Recording goes on at the next event, so this gap needs only its record.
    fn note_deletion(&mut self, error: &WriteError) {
        if let WriteError::Deleted { since, lost_bytes: lost_bytes @ 1.., .. } = *error {
            self.gap.get_or_insert_with(|| Gap::new(since, error, lost_bytes));
        }
    }

    fn seal(&mut self) {
        // A seal that could not be written loses nothing, though a reader cannot tell and reports damage.
        if let Err(error) = self.writer.seal() {
            tracing::warn!("cannot seal a segment: {error}");
            self.note_deletion(&error);
        }
        self.wants_index = true;
    }

    /// `None` with no segment open.
    fn until_seal(&self) -> Option<Duration> {
        let opened = Duration::from_nanos(self.writer.opened()?.mono_ns);
        let due = if self.writer.is_indexer_behind() {
            opened + SEAL_AT_AGE_WHEN_BEHIND
        } else {
            (opened + SEAL_AT_AGE).min(Duration::from_nanos(self.last_ns) + SEAL_AFTER_PAUSE)
        };
        Some(due.saturating_sub(Duration::from_nanos(self.writer.now().mono_ns)))
    }
}

fn report_note(cause: std::io::Error) {
    tracing::warn!("cannot update the note about a gap: {cause}");
}

impl Gap {
    fn new(since: i64, error: &WriteError, lost_bytes: u64) -> Self {
        Self { since, cause: error.to_string(), lost_bytes, retry_ns: 0, told: false, note: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Position, connections};

    #[test]
    fn while_nothing_is_indexed_a_pause_starts_no_new_file() {
        let root = tempfile::tempdir().unwrap();
        let data = DataDir::at(root.path());
        let mut recording =
            Recording::begin(&data, Header::new("files"), Box::new(|cause| panic!("{cause}")));
        for _ in 0..100 {
            recording.record(3, |writer, at| writer.append_data(at, Stream::Client, b"{}\n"));
            if recording.until_seal().unwrap() <= SEAL_AFTER_PAUSE {
                recording.seal();
            }
        }
        let [files] = connections(&data).unwrap().try_into().unwrap();
        assert_eq!(files.read_from(Position::default()).count(), 100);
        assert!(std::fs::read_dir(data.journal()).unwrap().count() < 20);
    }

    #[test]
    fn traffic_deleted_with_the_data_directory_becomes_a_gap_without_a_notice() {
        let root = tempfile::tempdir().unwrap();
        let data = DataDir::at(root.path().join("data"));
        let header = Header::new("files");
        let started_at = header.started_at;
        // With no sealer, the first segment is certainly still open when it is deleted.
        let recorder =
            Recorder::with(Some(Recording::begin(&data, header, Box::new(|cause| panic!("{cause}")))));
        recorder.data(Stream::Server, b"half a li");
        std::fs::remove_dir_all(data.root()).unwrap();
        thread::sleep(Duration::from_millis(10));
        recorder.data(Stream::Server, b"ne\n");

        let [files] = connections(&data).unwrap().try_into().unwrap();
        let events: Vec<_> =
            files.read_from(Position::default()).map(|record| record.unwrap().1.event).collect();
        let cause = format!("{} was deleted", data.journal().display());
        let gap = Event::Gap { since: started_at, cause, lost_bytes: 9, mid_line: vec![Stream::Server] };
        assert_eq!(events, [gap, Event::Data { stream: Stream::Server, bytes: b"ne\n".into() }]);
    }
}
