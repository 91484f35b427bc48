use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::PathBuf,
};

use crate::{
    ConnectionFiles, Header, Position, ReadError, Record,
    format::{self, HEAD_LEN, Head, PREAMBLE_LEN, kind},
};

/// Streams a connection's records, each with the position at which it starts.
///
/// It goes on after [`ReadError::Damaged`], and ends after any other error.
pub struct Reader {
    files: ConnectionFiles,
    position: Position,
    input: Option<BufReader<File>>,
    ended: bool,
}

type RawRecord = (Position, Head, Vec<u8>);

/// What lies at the reader's position.
enum Found {
    Record(Head, Vec<u8>),
    Damage,
    /// Nothing, or a record that is torn or still being written.
    End,
    Missing,
    Newer(u32),
}

impl Reader {
    pub(crate) fn new(files: ConnectionFiles, position: Position) -> Self {
        Self { files, position, input: None, ended: false }
    }

    /// Where a later reader should go on. Once a segment's seal is read, that is the next segment.
    pub fn position(&self) -> Position {
        self.position
    }

    /// The first sound header from here on.
    pub(crate) fn header(mut self) -> Result<Option<Header>, ReadError> {
        let mut damage = None;
        while let Some(found) = self.next_raw() {
            match found {
                Ok((at, head, body)) if head.kind == kind::HEADER => match serde_json::from_slice(&body) {
                    Ok(header) => return Ok(Some(header)),
                    Err(_) => damage = Some(self.damaged(at)),
                },
                Ok((at, ..)) => self.enter(at.segment + 1),
                Err(error @ ReadError::Damaged { .. }) => damage = Some(error),
                Err(error) => return Err(error),
            }
        }
        damage.map_or(Ok(None), Err)
    }

    fn next_raw(&mut self) -> Option<Result<RawRecord, ReadError>> {
        let last = *self.files.segments.last()?;
        while !self.ended && self.position.segment <= last {
            let mut at = self.position;
            match self.find(&mut at) {
                Ok(Found::Record(head, _)) if head.kind == kind::SEAL => self.enter(at.segment + 1),
                Ok(Found::Record(head, body)) => return Some(Ok((at, head, body))),
                Ok(Found::Damage) => return Some(Err(self.damaged(at))),
                // The writer had left this segment before the listing, so its end is final.
                Ok(Found::End) if at.segment < last => {
                    self.enter(at.segment + 1);
                    if self.goes_on_without_gap() {
                        return Some(Err(self.damaged(at)));
                    }
                }
                Ok(Found::End) => self.ended = true,
                Ok(Found::Missing) => {
                    self.enter(*self.files.segments.iter().find(|number| **number > at.segment)?);
                    if at != Position::default() {
                        return Some(Err(self.damaged(at)));
                    }
                }
                Ok(Found::Newer(version)) => {
                    self.ended = true;
                    return Some(Err(ReadError::NewerFormat { path: self.path(at), version }));
                }
                Err(cause) => {
                    self.ended = true;
                    return Some(Err(ReadError::Io { path: self.path(at), cause }));
                }
            }
        }
        None
    }

    /// A writer that leaves a segment unsealed begins the next with a gap. If it did not, the end was lost later.
    fn goes_on_without_gap(&self) -> bool {
        let mut ahead = Self::new(self.files.clone(), self.position);
        loop {
            match ahead.find(&mut ahead.position()) {
                Ok(Found::Record(head, _)) if head.kind == kind::HEADER => {}
                Ok(Found::Record(head, _)) => return head.kind != kind::GAP,
                _ => return false,
            }
        }
    }

    /// Reads what is at the position and moves past it. `at` becomes where it began.
    fn find(&mut self, at: &mut Position) -> io::Result<Found> {
        let input = match &mut self.input {
            Some(input) => input,
            None => {
                // By name and not from the listing, which can skip a file created while it ran.
                let mut file = match File::open(self.path(*at)) {
                    Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Found::Missing),
                    file => file?,
                };
                let Some(preamble) = read_array::<PREAMBLE_LEN>(&mut file)? else { return Ok(Found::End) };
                let [magic @ .., a, b, c, d] = preamble;
                let version = u32::from_le_bytes([a, b, c, d]);
                if magic == *format::MAGIC && version > format::VERSION {
                    return Ok(Found::Newer(version));
                }
                // A garbled magic loses nothing: the records have their own checksums.
                at.offset = at.offset.max(PREAMBLE_LEN as u64);
                self.position = *at;
                file.seek(SeekFrom::Start(at.offset))?;
                self.input.insert(BufReader::with_capacity(64 << 10, file))
            }
        };
        let Some(bytes) = read_array(input)? else { return Ok(Found::End) };
        let Some(head) = Head::decode(&bytes, at.offset) else {
            self.position.offset = skip_damage(input, bytes, at.offset)?;
            return Ok(Found::Damage);
        };
        let mut body = Vec::with_capacity(head.len as usize);
        if input.take(head.len.into()).read_to_end(&mut body)? < head.len as usize {
            return Ok(Found::End);
        }
        self.position.offset += (HEAD_LEN + body.len()) as u64;
        Ok(if crc32fast::hash(&body) == head.body_crc { Found::Record(head, body) } else { Found::Damage })
    }

    fn enter(&mut self, segment: u64) {
        self.position = Position { segment, offset: 0 };
        self.input = None;
    }

    fn path(&self, at: Position) -> PathBuf {
        self.files.segment_path(at.segment)
    }

    fn damaged(&self, at: Position) -> ReadError {
        ReadError::Damaged { path: self.path(at), at }
    }
}

impl Iterator for Reader {
    type Item = Result<(Position, Record), ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (at, head, body) = match self.next_raw()? {
                Ok(raw) => raw,
                Err(error) => return Some(Err(error)),
            };
            if let Some(event) = format::decode_event(head.kind, body) {
                let record = event.map(|event| (at, Record { at: head.at, event }));
                return Some(record.map_err(|_| self.damaged(at)));
            }
        }
    }
}

/// Moves to the next sound head after the bad one at `offset`, or to the end, and says where that is.
fn skip_damage(input: &mut BufReader<File>, mut window: [u8; HEAD_LEN], mut offset: u64) -> io::Result<u64> {
    while let Some([byte]) = read_array(input)? {
        window.copy_within(1.., 0);
        window[HEAD_LEN - 1] = byte;
        offset += 1;
        if Head::decode(&window, offset).is_some() {
            input.seek_relative(-(HEAD_LEN as i64))?;
            return Ok(offset);
        }
    }
    Ok(offset + HEAD_LEN as u64)
}

/// `None` if the input ends first.
fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<Option<[u8; N]>> {
    let mut bytes = [0; N];
    match input.read_exact(&mut bytes) {
        Ok(()) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        Err(cause) => Err(cause),
    }
}
