use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use scry_wire::json::Json;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A longer line is passed over, which bounds memory.
pub const MAX_LINE: usize = 24 << 20;
/// How many bytes at the file's start, and before the bookmark, show that it is still the same file.
const SAMPLE: u64 = 256;
const BUFFER: usize = 128 << 10;

/// How far a file has been read. The default is its start.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub offset: u64,
    sample: u64,
}

impl Bookmark {
    pub(crate) fn at(offset: u64) -> Self {
        Self { offset, sample: 0 }
    }
}

/// Reads the whole lines that follow a bookmark.
pub struct Tail {
    input: Box<dyn BufRead>,
    /// `None` if it is compressed. Such a file is complete, and offsets count its bytes after decompression.
    plain: Option<File>,
    offset: u64,
    line: Vec<u8>,
}

impl Tail {
    /// Starts at the bookmark, or at the beginning if the file has been rewritten since.
    pub fn open(path: &Path, bookmark: Bookmark) -> io::Result<Self> {
        let mut file = File::open(path)?;
        if path.extension().is_some_and(|extension| extension == "zst") {
            let mut input = Box::new(BufReader::with_capacity(BUFFER, zstd::Decoder::new(file)?));
            let offset = io::copy(&mut input.by_ref().take(bookmark.offset), &mut io::sink())?;
            return Ok(Self { input, plain: None, offset, line: Vec::new() });
        }
        let unchanged = bookmark.offset > 0 && sample(&mut file, bookmark.offset)? == bookmark.sample;
        let offset = if unchanged { bookmark.offset } else { 0 };
        if bookmark.offset > 0 {
            file.seek(SeekFrom::Start(offset))?;
        }
        let input = Box::new(BufReader::with_capacity(BUFFER, file.try_clone()?));
        Ok(Self { input, plain: Some(file), offset, line: Vec::new() })
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The next line, cut at [`MAX_LINE`]. A half-written last line is left for later.
    pub fn line(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        let (mut read, mut ended) = (0, false);
        while !ended {
            let bytes = self.input.fill_buf()?;
            if bytes.is_empty() {
                break;
            }
            let newline = memchr::memchr(b'\n', bytes);
            let taken = newline.map_or(bytes.len(), |at| at + 1);
            self.line.extend_from_slice(&bytes[..taken.min(MAX_LINE - self.line.len())]);
            self.input.consume(taken);
            read += taken as u64;
            ended = newline.is_some();
        }
        // An editor may have dropped the final newline. No beginning of an object is itself valid.
        let is_whole = || {
            self.line.ends_with(b"}") && std::str::from_utf8(&self.line).ok().and_then(Json::parse).is_some()
        };
        // Lines that end in a bare carriage return will never get their newline.
        if !ended && !is_whole() && memchr::memmem::find(&self.line, b"}\r{").is_none() {
            return Ok(None);
        }
        self.offset += read;
        Ok(Some(&self.line))
    }

    pub fn bookmark(self) -> io::Result<Bookmark> {
        let sample = self.plain.map(|mut file| sample(&mut file, self.offset)).transpose()?;
        Ok(Bookmark { offset: self.offset, sample: sample.unwrap_or(0) })
    }
}

fn sample(file: &mut File, offset: u64) -> io::Result<u64> {
    let (length, mut bytes) = (offset.min(SAMPLE), Vec::with_capacity(2 * SAMPLE as usize));
    for start in [0, offset - length] {
        file.seek(SeekFrom::Start(start))?;
        file.take(length).read_to_end(&mut bytes)?;
    }
    Ok(xxh3_64(&bytes))
}
