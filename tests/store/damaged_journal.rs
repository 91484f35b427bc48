//! Segments are garbled and cut at random places.

use std::{collections::BTreeMap, fs, ops::Range};

use fastrand::Rng;
use scry_home::DataDir;
use scry_journal::{Event, Header, Stream, Writer};
use serde_json::json;

use crate::{sandbox, traffic::*};

const SEGMENTS: u32 = 3;
const CALLS_EACH: u32 = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Harm {
    FlippedBit,
    Zeroes,
    Noise,
    /// What a power cut leaves of a file that was not synced.
    CutShort,
}

#[test]
fn damage_costs_only_the_calls_that_it_touches_and_is_reported() {
    let (sandbox, mut random) = (sandbox(), Rng::with_seed(8));
    let mut expected = BTreeMap::new();
    let harms = [Harm::FlippedBit, Harm::Zeroes, Harm::Noise, Harm::CutShort];
    for (run, harm) in harms.into_iter().cycle().take(48).enumerate() {
        let name = format!("{harm:?}-{run}");
        let mut writer = Writer::create(&DataDir::at(&sandbox.data), Header::new(&name)).unwrap();
        let id = writer.header().connection.clone();
        let path = |segment: u32| sandbox.data.join(format!("journal/{id}.{segment:06}.seg"));
        let length = |segment| fs::metadata(path(segment)).unwrap().len() as usize;
        // Where each call's two records lie in its segment.
        let mut places: Vec<Range<usize>> = Vec::new();
        for number in 0..SEGMENTS * CALLS_EACH {
            let segment = number / CALLS_EACH;
            writer.append_data(writer.now(), Stream::Stderr, b"working\n").unwrap();
            let start = length(segment);
            let reply = json!({"jsonrpc": "2.0", "id": number, "result": {}});
            for (stream, message) in [(Stream::Client, numbered(number)), (Stream::Server, reply)] {
                writer.append_data(writer.now(), stream, format!("{message}\n").as_bytes()).unwrap();
            }
            places.push(start..length(segment));
            if (number + 1) % CALLS_EACH == 0 {
                writer.seal().unwrap();
            }
        }
        writer.append(&Event::Exit { code: Some(0), signal: None }).unwrap();

        let segment = random.u32(0..SEGMENTS);
        let whole = fs::read(path(segment)).unwrap();
        // Past the version, where another number means a newer Scry.
        let start = random.usize(12..whole.len());
        let (mut bytes, end) = (whole.clone(), whole.len().min(start + random.usize(1..600)));
        match harm {
            Harm::FlippedBit => bytes[start] ^= 1 << random.u8(0..8),
            Harm::Zeroes => bytes[start..end].fill(0),
            Harm::Noise => random.fill(&mut bytes[start..end]),
            Harm::CutShort => bytes.truncate(start),
        }
        fs::write(path(segment), &bytes).unwrap();
        let is_spared = |number: &u32| {
            let place = &places[*number as usize];
            number / CALLS_EACH != segment || bytes.get(place.clone()) == whole.get(place.clone())
        };
        expected.insert(name, (0..SEGMENTS * CALLS_EACH).filter(is_spared).collect::<Vec<_>>());
    }

    assert_eq!(stored(&sandbox, "status:ok"), expected);
    for run in sandbox.json(&["connections", "--limit", "0"]).as_array().unwrap() {
        assert!(run["gaps"].as_u64() > Some(0) && run["state"] == "exited", "{run}");
    }
    assert!(segments(&sandbox).is_empty());
}

#[test]
fn a_relays_journal_that_is_torn_anywhere_gives_the_calls_before_the_tear() {
    let (sandbox, mut random) = (sandbox(), Rng::with_seed(8));
    let _held = hold_background_indexing(&sandbox);
    let mut puppet = scry_sandbox::Puppet::start(&sandbox, "torn");
    for number in 0..20 {
        puppet.client(numbered(number));
        puppet.server(json!({"jsonrpc": "2.0", "id": number, "result": {"end": "of a call"}}));
    }
    puppet.finish();
    let whole: Vec<_> = segments(&sandbox).iter().map(|path| fs::read(path).unwrap()).collect();

    for _ in 0..8 {
        let copy = crate::sandbox();
        DataDir::at(&copy.data).create().unwrap();
        let mut kept = whole[..random.usize(1..=whole.len())].to_vec();
        let last = kept.last_mut().unwrap();
        last.truncate(random.usize(0..last.len()));
        for (number, bytes) in kept.iter().enumerate() {
            fs::write(copy.data.join(format!("journal/torn.{number:06}.seg")), bytes).unwrap();
        }
        let calls = String::from_utf8_lossy(&kept.concat()).matches("of a call\"}}\n").count() as u32;
        assert_eq!(stored(&copy, "status:ok").remove("torn").unwrap_or_default(), Vec::from_iter(0..calls));
        assert!(segments(&copy).is_empty());
    }
}
