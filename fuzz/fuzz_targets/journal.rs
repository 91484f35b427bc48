//! Of a garbled and torn segment the reader gives exactly the sound records, reports damage, and can resume anywhere.
//!
//! Random bytes would never pass a checksum, so the input is a list of records, laid out here as the manual says.
#![no_main]

use std::fs;

use scry_home::DataDir;
use scry_journal::{self as journal, Event, Position, ReadError};

const SEAL: u8 = 2;

/// A kind, a body, and perhaps which byte to garble with which bits.
type Plan<'a> = (u8, &'a [u8], Option<(u8, u8)>);

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Plan>)| {
    let (torn, records) = input;
    let mut segment = b"SCRYJRNL\x01\0\0\0".to_vec();
    let mut laid_out = Vec::new();
    for (kind, body, garble) in records {
        let (kind, start) = (kind % 12 + 1, segment.len());
        append(&mut segment, kind, body);
        let end = segment.len();
        let garble = garble.filter(|(_, bits)| *bits != 0);
        garble.inspect(|(at, bits)| segment[start + usize::from(*at) % (end - start)] ^= bits);
        laid_out.push((start as u64, end, kind, body, garble.is_some()));
    }
    segment.truncate(segment.len().saturating_sub(torn.into()));

    let data = DataDir::at(scry_fuzz::scratch());
    data.create().unwrap();
    fs::write(data.journal().join("a.000000.seg"), &segment).unwrap();
    let [files] = journal::connections(&data).unwrap().try_into().unwrap();
    assert!(matches!(files.header(), Ok(_) | Err(ReadError::Damaged { .. })));
    let read = |from| {
        let data = |item| match item {
            Ok((Position { offset, .. }, journal::Record { event: Event::Data { bytes, .. }, .. })) => {
                Some(Some((offset, bytes)))
            }
            Ok(_) => None,
            Err(ReadError::Damaged { .. }) => Some(None),
            Err(error) => panic!("{error}"),
        };
        files.read_from(from).filter_map(data).collect::<Vec<_>>()
    };

    laid_out.retain(|(_, end, ..)| *end <= segment.len());
    let readable = laid_out.split(|(_, _, kind, _, garbled)| *kind == SEAL && !garbled).next().unwrap();
    let sound = readable.iter().filter(|(_, _, kind, _, garbled)| (3..=5).contains(kind) && !garbled);
    let expected: Vec<_> = sound.map(|(start, _, _, body, _)| (*start, body.to_vec())).collect();
    let all = read(Position::default());
    assert_eq!(all.iter().flatten().cloned().collect::<Vec<_>>(), expected);
    assert!(all.contains(&None) || !readable.iter().any(|(.., garbled)| *garbled), "unreported damage");
    if let Some(rest @ [(offset, _), ..]) = expected.get(expected.len() / 2..) {
        let resumed = read(Position { segment: 0, offset: *offset });
        assert_eq!(resumed.into_iter().flatten().collect::<Vec<_>>(), rest);
    }
});

fn append(segment: &mut Vec<u8>, kind: u8, body: &[u8]) {
    let (length, checksum) = ((body.len() as u32).to_le_bytes(), crc32fast::hash(body).to_le_bytes());
    let head = [&[kind][..], &length, &[0; 16], &checksum].concat();
    let check = crc32fast::hash(&head) ^ segment.len() as u32;
    segment.extend([&head[..], &check.to_le_bytes(), body].concat());
}
