use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    time::{Duration, Instant},
};

use scry_home::{DataDir, files};

use crate::{
    Edit, Event, Header, MAX_EDITED_BYTES, Moment, Stream, WriteError,
    backlog::{Backlog, FILE_CHARGE},
    disk::disk_space,
    format::{self, HEAD_LEN, kind},
    segment::Segment,
    wall_us,
};

const SPARE_BYTES: u64 = 64 << 20;
const SEGMENT_BYTES: u64 = 16 << 20;
const DATA_RECORD_BYTES: usize = 1 << 20;
/// With this many of its own segments waiting, a writer takes the indexer to be held up.
const WAITING_SEGMENTS: u64 = 16;
/// Writes to a deleted file succeed, so the writer has to look. This keeps that off the busy path.
const DELETION_CHECK: Duration = Duration::from_millis(5);

/// One connection's end of the journal. Readers count it as gone once it is dropped.
///
/// After an error the open segment is abandoned, and the next append tries a new one.
pub struct Writer {
    dir: PathBuf,
    header: Header,
    started: Instant,
    lock: Lock,
    segment: Option<Segment>,
    next_number: u64,
    /// What may still be written before the directory is measured against the cap again.
    allowance: u64,
    backlog: Backlog,
    is_indexer_behind: bool,
}

impl Writer {
    /// Creates the data directory if need be, and the first segment.
    pub fn create(data: &DataDir, header: Header) -> Result<Self, WriteError> {
        let mut writer = Self::new(data, header);
        writer.begin()?;
        Ok(writer)
    }

    /// Touches no file until the first append.
    pub(crate) fn new(data: &DataDir, header: Header) -> Self {
        let (dir, started) = (data.journal(), Instant::now());
        Self {
            dir,
            header,
            started,
            lock: Lock(None),
            segment: None,
            next_number: 0,
            allowance: 0,
            backlog: Backlog::of(data),
            is_indexer_behind: false,
        }
    }

    pub(crate) fn begin(&mut self) -> Result<(), WriteError> {
        self.segment = Some(self.open_segment(Moment { wall_us: self.header.started_at, mono_ns: 0 })?);
        Ok(())
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn now(&self) -> Moment {
        Moment { wall_us: wall_us(), mono_ns: self.started.elapsed().as_nanos() as u64 }
    }

    /// Starts the monotonic clock no later than `seen`, so that an event from then can be dated.
    pub(crate) fn reach_back_to(&mut self, seen: Instant) {
        self.started = self.started.min(seen);
    }

    pub fn append(&mut self, event: &Event) -> Result<(), WriteError> {
        self.append_at(self.now(), event)
    }

    pub fn append_at(&mut self, at: Moment, event: &Event) -> Result<(), WriteError> {
        if let Event::Data { stream, bytes } = event {
            return self.append_data(at, *stream, bytes);
        }
        if let Event::Edit(edit) = event
            && edit.message.as_ref().is_some_and(|message| message.len() > MAX_EDITED_BYTES)
        {
            let Edit { request, rules, answered, kept, .. } = edit;
            let (request, rules, kept) = (request.clone(), rules.clone(), kept.clone());
            let short = Edit { request, rules, answered: *answered, kept, ..Edit::default() };
            return self.append_at(at, &Event::Edit(short));
        }
        let body = serde_json::to_vec(event).map_err(|cause| self.failed(cause.into()))?;
        self.put(kind::of_event(event), at, &body)
    }

    /// [`Event::Data`] without the copy. Over 1 MiB becomes several records.
    pub fn append_data(&mut self, at: Moment, stream: Stream, bytes: &[u8]) -> Result<(), WriteError> {
        bytes.chunks(DATA_RECORD_BYTES).try_for_each(|piece| self.put(kind::of_stream(stream), at, piece))
    }

    /// Ends the open segment, if there is one, so that the indexer may delete it.
    pub fn seal(&mut self) -> Result<(), WriteError> {
        let Some(mut segment) = self.segment.take() else { return Ok(()) };
        // Before the seal, because afterwards the indexer may rightly delete the file.
        self.check_present(&segment)?;
        segment.put(kind::SEAL, self.now(), &[]).map_err(|cause| self.failed(cause))
    }

    /// When the open segment was begun.
    pub(crate) fn opened(&self) -> Option<Moment> {
        self.segment.as_ref().map(|segment| segment.opened)
    }

    /// Whether many segments were waiting when the open one was begun.
    pub(crate) fn is_indexer_behind(&self) -> bool {
        self.is_indexer_behind
    }

    fn put(&mut self, kind: u8, at: Moment, body: &[u8]) -> Result<(), WriteError> {
        if self.segment.as_ref().is_some_and(|segment| segment.len >= SEGMENT_BYTES) {
            self.seal()?;
        }
        let mut segment = match self.segment.take() {
            Some(segment) => segment,
            None => self.open_segment(at)?,
        };
        if at.mono_ns.abs_diff(segment.checked_ns) >= DELETION_CHECK.as_nanos() as u64 {
            self.check_present(&segment)?;
            segment.checked_ns = at.mono_ns;
        }
        segment.put(kind, at, body).map_err(|cause| self.failed(cause))?;
        self.allowance = self.allowance.saturating_sub((HEAD_LEN + body.len()) as u64);
        self.segment = Some(segment);
        Ok(())
    }

    fn check_present(&self, segment: &Segment) -> Result<(), WriteError> {
        if segment.path.exists() {
            return Ok(());
        }
        let (since, lost_bytes) = (segment.opened.wall_us, segment.data_bytes);
        Err(WriteError::Deleted { dir: self.dir.clone(), since, lost_bytes })
    }

    fn open_segment(&mut self, at: Moment) -> Result<Segment, WriteError> {
        self.hold_lock().map_err(|cause| self.failed(cause))?;
        if self.allowance == 0 {
            if let Some(backlog) = self.backlog.excess().map_err(|cause| self.failed(cause))? {
                return Err(WriteError::Full { dir: self.dir.clone(), backlog });
            }
            if disk_space(&self.dir).is_some_and(|(free, total)| is_nearly_full(free, total)) {
                return Err(WriteError::LowSpace { dir: self.dir.clone() });
            }
            self.allowance = SEGMENT_BYTES;
        }
        let path = format::segment_path(&self.dir, &self.header.connection, self.next_number);
        let segment = Segment::create(path, &self.header, at).map_err(|cause| self.failed(cause))?;
        let is_waiting = |number| format::segment_path(&self.dir, &self.header.connection, number).exists();
        self.is_indexer_behind = self.next_number.checked_sub(WAITING_SEGMENTS).is_some_and(is_waiting);
        self.next_number += 1;
        self.allowance = self.allowance.saturating_sub(FILE_CHARGE);
        Ok(segment)
    }

    /// Takes the lock, again if its file has been deleted.
    fn hold_lock(&mut self) -> io::Result<()> {
        let id = &self.header.connection;
        if !format::is_id(id) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, format!("{id:?} is no connection id")));
        }
        let path = format::lock_path(&self.dir, id);
        if self.lock.0.is_some() && path.exists() {
            return Ok(());
        }
        files::create_private_dir(&self.dir)?;
        // Locked under a name that readers ignore, so that they never find it free too early.
        let draft = path.with_extension("new");
        let locked = files::lock(&draft).and_then(|file| fs::rename(&draft, &path).map(|()| file));
        self.lock = Lock(Some(locked.inspect_err(|_| drop(fs::remove_file(&draft)))?));
        Ok(())
    }

    fn failed(&self, cause: io::Error) -> WriteError {
        WriteError::Io { dir: self.dir.clone(), cause }
    }
}

/// The last of a disk is left for the user's servers, and for the indexer to empty the journal with.
pub(crate) fn is_nearly_full(free: u64, total: u64) -> bool {
    free < SPARE_BYTES.min(total / 20)
}

struct Lock(Option<File>);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while another thread is between fork and exec with a copy.
        if let Some(file) = &self.0 {
            let _ = file.unlock();
        }
    }
}
