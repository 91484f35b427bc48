//! A database's pages as of its last commit, read without SQLite. See <https://sqlite.org/fileformat2.html>.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

/// SQLite's default, which Scry never changes. The header that says so may be the damaged part.
pub(crate) const PAGE: usize = 4096;
const WAL_HEADER: usize = 32;
const FRAME_HEADER: usize = 24;

pub(crate) struct Pages {
    file: File,
    wal: Option<File>,
    /// Where the latest committed copy of a page starts in the WAL.
    in_wal: HashMap<u32, u64>,
    pub count: u32,
}

impl Pages {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let count = (file.metadata()?.len() / PAGE as u64) as u32;
        let wal = match File::open(crate::with_suffix(path, "-wal")) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            wal => Some(wal?),
        };
        let mut pages = Self { file, wal, in_wal: HashMap::new(), count };
        pages.read_wal();
        Ok(pages)
    }

    /// `None` for a page that is not there, or that the disk cannot give.
    pub fn get(&self, number: u32) -> Option<Vec<u8>> {
        let (mut file, at) = match self.in_wal.get(&number) {
            _ if !(1..=self.count).contains(&number) => return None,
            Some(at) => (self.wal.as_ref()?, *at),
            None => (&self.file, u64::from(number - 1) * PAGE as u64),
        };
        let mut page = vec![0; PAGE];
        file.seek(SeekFrom::Start(at)).and_then(|_| file.read_exact(&mut page)).ok()?;
        Some(page)
    }

    /// The `user_version`, unless the header is damaged.
    pub fn version(&self) -> Option<u32> {
        number_at(&self.header()?, 60)
    }

    /// The pages of the free list, as far as it can be followed. They may still hold rows that were deleted.
    pub fn free(&self) -> HashSet<u32> {
        let mut free = HashSet::new();
        let mut next = self.header().and_then(|header| number_at(&header, 32));
        while let Some(number) = next
            && let Some(trunk) = self.get(number)
            && let Some(leaves) = number_at(&trunk, 4).filter(|leaves| *leaves as usize <= PAGE / 4 - 2)
            && free.insert(number)
        {
            free.extend((0..leaves as usize).filter_map(|leaf| number_at(&trunk, 8 + 4 * leaf)));
            next = number_at(&trunk, 0);
        }
        free
    }

    /// Whether it is one of the pages at which `auto_vacuum` notes the parents of those that follow.
    pub fn is_pointer_map(&self, number: u32) -> bool {
        number >= 2 && (number as usize - 2).is_multiple_of(PAGE / 5 + 1)
    }

    fn header(&self) -> Option<Vec<u8>> {
        self.get(1).filter(|page| page.starts_with(b"SQLite format 3\0"))
    }

    /// Takes the frames up to the last commit whose checksums hold.
    fn read_wal(&mut self) -> Option<()> {
        let mut wal = BufReader::new(self.wal.as_ref()?);
        let (mut header, mut frame) = ([0; WAL_HEADER], vec![0; FRAME_HEADER + PAGE]);
        wal.read_exact(&mut header).ok()?;
        let word = if header[3] & 1 == 1 { u32::from_be_bytes } else { u32::from_le_bytes };
        let mut sum = checksum([0, 0], &header[..24], word);
        let (mut uncommitted, mut end) = (Vec::new(), WAL_HEADER as u64);
        while wal.read_exact(&mut frame).is_ok() && frame[8..16] == header[16..24] {
            sum = checksum(checksum(sum, &frame[..8], word), &frame[FRAME_HEADER..], word);
            if sum != [number_at(&frame, 16)?, number_at(&frame, 20)?] {
                break;
            }
            end += frame.len() as u64;
            uncommitted.push((number_at(&frame, 0)?, end - PAGE as u64));
            if let count @ 1.. = number_at(&frame, 4)? {
                self.count = count;
                self.in_wal.extend(uncommitted.drain(..));
            }
        }
        Some(())
    }
}

pub(super) fn number_at(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_be_bytes)
}

fn checksum(start: [u32; 2], bytes: &[u8], word: fn([u8; 4]) -> u32) -> [u32; 2] {
    let (words, _) = bytes.as_chunks::<4>();
    let (pairs, _) = words.as_chunks::<2>();
    pairs.iter().fold(start, |[first, second], [left, right]| {
        let first = first.wrapping_add(word(*left)).wrapping_add(second);
        [first, second.wrapping_add(word(*right)).wrapping_add(first)]
    })
}
