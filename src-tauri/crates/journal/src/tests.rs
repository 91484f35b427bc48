use std::{fs, path::PathBuf};

use proptest::{prelude::*, test_runner::RngSeed};
use scry_home::DataDir;

use crate::{
    format::{HEAD_LEN, Head},
    missed::Missed,
    *,
};

struct Scratch {
    root: tempfile::TempDir,
    data: DataDir,
}

impl Scratch {
    fn new() -> (Self, Writer) {
        let root = tempfile::tempdir().unwrap();
        let data = DataDir::at(root.path().join("data"));
        let writer = Writer::create(&data, Header::new("files")).unwrap();
        (Self { root, data }, writer)
    }

    fn files(&self) -> ConnectionFiles {
        let [files] = connections(&self.data).unwrap().try_into().unwrap();
        files
    }

    /// The events from `position` on, with `None` for damage.
    fn read(&self, position: Position) -> Vec<Option<Event>> {
        let event = |item: Result<(Position, Record), ReadError>| match item {
            Ok((_, record)) => Some(record.event),
            Err(ReadError::Damaged { .. }) => None,
            Err(error) => panic!("{error}"),
        };
        self.files().read_from(position).map(event).collect()
    }

    fn end(&self) -> Position {
        let mut reader = self.files().read_from(Position::default());
        reader.by_ref().for_each(drop);
        reader.position()
    }

    fn segment(&self, number: u64) -> PathBuf {
        self.files().segment_path(number)
    }

    fn edit(&self, number: u64, change: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = fs::read(self.segment(number)).unwrap();
        change(&mut bytes);
        fs::write(self.segment(number), bytes).unwrap();
    }
}

fn data(text: &str) -> Event {
    Event::Data { stream: Stream::Client, bytes: text.into() }
}

#[test]
fn every_event_reads_back_with_its_time_and_from_its_position() {
    let (scratch, mut writer) = Scratch::new();
    let events = [
        data("a"),
        Event::Data { stream: Stream::Server, bytes: vec![0xc3, 0x28] },
        Event::Data { stream: Stream::Stderr, bytes: vec![0] },
        Event::Gap { since: -1, cause: "full".into(), lost_bytes: 9, mid_line: vec![Stream::Server] },
        Event::StartFailed {
            message: "not found".into(),
            exit_code: 127,
            cause: Some(scry_wire::StartCause::NotFound),
        },
        Event::StopRequested { signal: Some(2) },
        Event::Exit { code: None, signal: Some(9) },
    ];
    let at = |i: usize| Moment { wall_us: 100 - i as i64, mono_ns: i as u64 };
    for (i, event) in events.iter().enumerate() {
        writer.append_at(at(i), event).unwrap();
        if i % 3 == 0 {
            writer.seal().unwrap();
        }
    }
    let read: Vec<_> = scratch.files().read_from(Position::default()).map(Result::unwrap).collect();
    assert_eq!(read.len(), events.len());
    for (i, (position, record)) in read.into_iter().enumerate() {
        assert_eq!(record, Record { at: at(i), event: events[i].clone() });
        assert_eq!(scratch.read(position), events[i..].iter().cloned().map(Some).collect::<Vec<_>>());
    }
}

#[test]
fn a_writer_is_alive_until_dropped_however_many_readers_probe() {
    let (scratch, writer) = Scratch::new();
    assert!(!scratch.files().writer_gone());
    let lock = format::lock_path(&scratch.data.journal(), &writer.header().connection);
    drop(writer);
    let other_reader = fs::File::open(lock).unwrap();
    other_reader.lock_shared().unwrap();
    assert!(scratch.files().writer_gone());
    scratch.files().remove_all().unwrap();
    assert_eq!(fs::read_dir(scratch.data.journal()).unwrap().count(), 0);
}

#[test]
fn a_connection_seen_as_gone_is_complete() {
    let (scratch, first) = Scratch::new();
    drop(first);
    scratch.files().remove_all().unwrap();
    let write = || {
        for _ in 0..100 {
            let mut writer = Writer::create(&scratch.data, Header::new("files")).unwrap();
            for _ in 0..3 {
                writer.append(&data("x")).and_then(|()| writer.seal()).unwrap();
            }
        }
    };
    std::thread::scope(|scope| {
        let (writers, mut seen) = (scope.spawn(write), 0);
        loop {
            let last_round = writers.is_finished();
            for files in connections(&scratch.data).unwrap().iter().filter(|files| files.writer_gone()) {
                assert_eq!(files.read_from(Position::default()).map(Result::unwrap).count(), 3);
                files.remove_all().unwrap();
                seen += 1;
            }
            if last_round {
                break assert_eq!(seen, 100);
            }
        }
    });
}

#[test]
fn only_sealed_segments_before_the_position_are_removed() {
    let (scratch, mut writer) = Scratch::new();
    writer.append(&data("a")).and_then(|()| writer.seal()).unwrap();
    writer.append(&data("b")).unwrap();
    let before_seal = scratch.end();
    scratch.files().remove_before(before_seal).unwrap();
    assert_eq!(scratch.read(Position::default()), [Some(data("b"))]);
    assert_eq!(scratch.files().header().unwrap().as_ref(), Some(writer.header()));

    writer.seal().unwrap();
    // The seal came between a reader's last record and its clearing up.
    scratch.files().remove_before(before_seal).unwrap();
    assert!(scratch.segment(1).exists());
    let end = scratch.end();
    assert!(end > before_seal);
    scratch.files().remove_before(end).unwrap();
    assert_eq!(scratch.files().header().unwrap(), None);

    writer.append(&data("c")).unwrap();
    assert_eq!(scratch.read(end), [Some(data("c"))]);
}

#[test]
fn a_torn_record_is_ignored_until_it_is_whole() {
    let (scratch, mut writer) = Scratch::new();
    writer.append(&data("first")).unwrap();
    let first_end = scratch.end().offset as usize;
    writer.append(&data("second")).unwrap();
    let whole = fs::read(scratch.segment(0)).unwrap();
    for len in 0..whole.len() {
        scratch.edit(0, |bytes| bytes.truncate(len));
        let (read, end) = (scratch.read(Position::default()), scratch.end());
        assert_eq!(read.len(), usize::from(len >= first_end));
        fs::write(scratch.segment(0), &whole).unwrap();
        assert_eq!([read, scratch.read(end)].concat(), [Some(data("first")), Some(data("second"))]);
    }
}

#[test]
fn a_garbled_byte_costs_only_its_record() {
    let (scratch, mut writer) = Scratch::new();
    writer.append(&data("a")).unwrap();
    let start = scratch.end().offset as usize;
    writer.append(&data("bbb")).and_then(|()| writer.append(&data("c"))).unwrap();
    for at in start..start + HEAD_LEN + 3 {
        scratch.edit(0, |bytes| bytes[at] ^= 0xff);
        assert_eq!(scratch.read(Position::default()), [Some(data("a")), None, Some(data("c"))]);
        scratch.edit(0, |bytes| bytes[at] ^= 0xff);
    }
}

#[test]
fn a_segment_that_vanished_is_damage() {
    let (scratch, mut writer) = Scratch::new();
    for text in ["a", "b", "c"] {
        writer.append(&data(text)).and_then(|()| writer.seal()).unwrap();
    }
    fs::remove_file(scratch.segment(1)).unwrap();
    assert_eq!(scratch.read(Position::default()), [Some(data("a")), None, Some(data("c"))]);
}

#[test]
fn a_segment_without_its_end_is_damage_unless_the_writer_told_of_a_gap() {
    let gap = Event::Gap { since: 0, cause: "full".into(), lost_bytes: 1, mid_line: Vec::new() };
    for (next, expected) in [(data("c"), vec![None, Some(data("c"))]), (gap.clone(), vec![Some(gap)])] {
        let (scratch, mut writer) = Scratch::new();
        writer.append(&data("torn")).and_then(|()| writer.seal()).unwrap();
        writer.append(&next).unwrap();
        scratch.edit(0, |bytes| bytes.truncate(bytes.len() - HEAD_LEN - 1));
        assert_eq!(scratch.read(Position::default()), expected);
    }
}

#[test]
fn a_garbled_header_is_taken_from_the_next_segment() {
    let (scratch, mut writer) = Scratch::new();
    writer.append(&data("a")).and_then(|()| writer.seal()).unwrap();
    scratch.edit(0, |bytes| bytes[50] ^= 1);
    assert!(matches!(scratch.files().header(), Err(ReadError::Damaged { .. })));
    writer.append(&data("b")).unwrap();
    assert_eq!(scratch.files().header().unwrap().as_ref(), Some(writer.header()));
}

#[test]
fn kinds_and_fields_from_a_newer_writer_are_skipped() {
    let (scratch, _writer) = Scratch::new();
    scratch.edit(0, |bytes| {
        let exit = br#"{"exit":{"code":3,"httpStatus":200}}"#;
        for (kind, body) in [(200, &b"new"[..]), (format::kind::EXIT, exit)] {
            bytes.extend(Head::of(kind, Moment::default(), body).encode(bytes.len() as u64));
            bytes.extend(body);
        }
    });
    assert_eq!(scratch.read(Position::default()), [Some(Event::Exit { code: Some(3), signal: None })]);
    assert_eq!(serde_json::from_str::<Header>(r#"{"server":"a","url":"b"}"#).unwrap().server, "a");
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let (scratch, _writer) = Scratch::new();
    scratch.edit(0, |bytes| bytes[8] = 2);
    assert!(matches!(scratch.files().header(), Err(ReadError::NewerFormat { version: 2, .. })));
    let read: Vec<_> = scratch.files().read_from(Position::default()).collect();
    assert!(matches!(read[..], [Err(ReadError::NewerFormat { version: 2, .. })]));
}

#[test]
fn a_deleted_directory_is_reported_once_and_made_again() {
    let (scratch, mut writer) = Scratch::new();
    writer.append(&data("lost")).unwrap();
    fs::remove_dir_all(scratch.data.root()).unwrap();
    assert!(matches!(writer.seal(), Err(WriteError::Deleted { lost_bytes: 4, .. })));
    writer.append(&data("kept")).unwrap();
    assert!(!scratch.files().writer_gone());
    assert_eq!(scratch.read(Position::default()), [Some(data("kept"))]);
}

#[test]
fn the_last_of_a_disk_is_left_alone_whatever_its_size() {
    let nearly_full = |free_mib: u64, total_mib: u64| writer::is_nearly_full(free_mib << 20, total_mib << 20);
    assert!(nearly_full(63, 500_000) && !nearly_full(64, 500_000));
    assert!(nearly_full(1, 40) && !nearly_full(3, 40));
    // Some network drives report no size at all.
    assert!(!nearly_full(0, 0));
    let (free, total) = disk::disk_space(&std::env::temp_dir()).unwrap();
    assert!(0 < free && free <= total);
}

#[cfg(unix)]
#[test]
fn files_are_for_the_owner_only() {
    use std::os::unix::fs::PermissionsExt;
    let (scratch, _writer) = Scratch::new();
    let entries = fs::read_dir(scratch.data.journal()).unwrap();
    let modes: Vec<_> =
        entries.map(|entry| entry.unwrap().metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600, 0o600]);
}

#[test]
fn missed_notes_belong_to_one_data_directory_and_do_not_pile_up() {
    let (scratch, _writer) = Scratch::new();
    let home = scratch.root.path();
    for i in 0..120 {
        let header = Header { connection: format!("c{i:03}"), ..Header::new("files") };
        Missed::new(home, &scratch.data, &header, i, "full".into()).save().unwrap();
    }
    let notes = missed::list_under(home, &scratch.data);
    assert_eq!(notes.iter().map(|note| note.since).collect::<Vec<_>>(), (20..120).collect::<Vec<_>>());
    assert_eq!(missed::list_under(home, &DataDir::at(home.join("other"))), []);
    notes.iter().try_for_each(Missed::remove).unwrap();
    assert_eq!(missed::list_under(home, &scratch.data), []);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_garbling_yields_only_records_that_were_written(
        garbling in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..40),
    ) {
        let (scratch, mut writer) = Scratch::new();
        let written: Vec<_> = (0..30).map(|i| data(&"x".repeat(i + 1))).collect();
        written.iter().try_for_each(|event| writer.append(event)).unwrap();
        scratch.edit(0, |bytes| {
            for (at, byte) in &garbling {
                *at.get_mut(&mut bytes[format::PREAMBLE_LEN..]) = *byte;
            }
        });
        let read = scratch.read(Position::default());
        let mut rest = written.iter();
        prop_assert!(read.iter().flatten().all(|event| rest.any(|original| original == event)));
        prop_assert!(read.len() == written.len() || read.contains(&None));
    }
}
