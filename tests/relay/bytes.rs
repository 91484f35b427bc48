//! Whatever the bytes are, they pass and are recorded unchanged.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    net::Shutdown,
    os::{fd::OwnedFd, unix::net::UnixStream},
    thread,
};

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use scry_journal::{Event, Stream};

use crate::rig::*;

/// Repeats stdin on both stdout and stderr.
const TEE: &[&str] = &["tee", "/dev/stderr"];

fn assert_passes(chunks: &[impl AsRef<[u8]> + Sync]) {
    let rig = Rig::new();
    let sent = chunks.iter().map(AsRef::as_ref).collect::<Vec<_>>().concat();
    let output = exchange(&mut rig.relay(TEE), chunks);
    assert!(output.status.success() && output.stdout == sent && output.stderr == sent);
    assert!(Stream::ALL.into_iter().all(|stream| rig.recorded(stream) == sent));
    assert_eq!(rig.marks(), [STDIN_CLOSED, exited(0)]);
}

fn chunk() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        4 => vec(any::<u8>(), 0..200),
        2 => vec(prop::sample::select(&b"\n\r\0{}\"\\\xc3\x04\x1a"[..]), 1..8),
        // Around the size of a pipe and of the relay's buffer.
        1 => (vec(any::<u8>(), 1..50), 65_530..65_542_usize)
            .prop_map(|(pattern, len)| pattern.into_iter().cycle().take(len).collect()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_chunking_of_any_bytes_is_relayed_and_recorded_unchanged(chunks in vec(chunk(), 0..16), in_step: bool) {
        if !in_step {
            assert_passes(&chunks);
            return Ok(());
        }
        // Waiting for each chunk keeps the pipe from joining them, and shows that none is held back.
        let rig = Rig::new();
        let mut client = Client::start(&mut rig.relay(&["cat"]));
        for chunk in &chunks {
            client.send(chunk);
            let mut back = vec![0; chunk.len()];
            client.stdout.as_mut().unwrap().read_exact(&mut back).unwrap();
            prop_assert_eq!(&back, chunk);
        }
        prop_assert!(client.finish().0.success());
        prop_assert_eq!(rig.recorded(Stream::Client), chunks.concat());
        prop_assert_eq!(rig.recorded(Stream::Server), chunks.concat());
    }
}

#[test]
fn a_word_before_the_first_reply_passes() {
    let output = exchange(&mut Rig::new().shell("echo Starting; exec cat"), &["{\"id\":1}\n"]);
    assert_eq!(output.stdout, b"Starting\n{\"id\":1}\n");
}

#[test]
fn invalid_utf8_and_a_missing_final_newline_pass() {
    assert_passes(&[b"\xef\xbb\xbf{\"result\":\"\xc3\x28\"}\r\n\n{\"id\":"]);
}

#[test]
fn a_two_mebibyte_result_passes() {
    assert_passes(&[format!("{{\"id\":1,\"result\":\"{}\"}}\n", "x".repeat(2 << 20))]);
}

#[test]
fn repeated_ids_progress_tokens_and_late_replies_pass() {
    assert_passes(&[
        "{\"id\":1,\"method\":\"tools/call\",\"params\":{\"_meta\":{\"progressToken\":1.0}}}\n",
        "{\"id\":1,\"method\":\"tools/call\"}\n{\"id\":\"1\",\"method\":\"ping\"}\n",
        "{\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}\n",
        "{\"id\":1,\"result\":{\"tools\":[{\"inputSchema\":{\"anyOf\":[]}}]}}\n",
    ]);
}

#[test]
fn a_server_can_ask_the_client_in_mid_call_and_the_journal_keeps_the_order() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.shell("read call; echo elicit; read answer; echo $call $answer"));
    client.send("call\n");
    assert_eq!(client.line(), "elicit");
    client.send("yes\n");
    assert_eq!(client.line(), "call yes");
    client.status();
    let data = |stream, text: &str| Event::Data { stream, bytes: text.into() };
    let (from_client, from_server) = (|text| data(Stream::Client, text), |text| data(Stream::Server, text));
    assert_eq!(
        rig.events(),
        [
            from_client("call\n"),
            from_server("elicit\n"),
            from_client("yes\n"),
            from_server("call yes\n"),
            exited(0)
        ]
    );
}

#[test]
fn a_line_of_100_mebibytes_passes_each_way_in_flat_memory_and_is_recorded_whole() {
    let rig = Rig::new();
    let mut client = Client::start(&mut rig.relay(&["cat"]));
    client.echo("x");
    let peak_kib = |client: &Client| {
        status_field(client.relay.id(), "VmHWM").unwrap().trim_end_matches(" kB").parse::<u64>().unwrap()
    };
    let before = peak_kib(&client);
    let (line, mut back) = (vec![b'x'; 100 << 20], vec![0; 100 << 20]);
    thread::scope(|scope| {
        scope.spawn(|| client.stdin.as_mut().unwrap().write_all(&line).unwrap());
        client.stdout.as_mut().unwrap().read_exact(&mut back).unwrap();
    });
    assert!(back == line);
    assert!(peak_kib(&client) < before + 2048);
    assert!(client.finish().0.success());
    assert!(rig.recorded(Stream::Client)[1..] == line && rig.recorded(Stream::Server)[1..] == line);
}

#[test]
fn non_blocking_socket_pairs_work_as_stdio() {
    let rig = Rig::new();
    let [(mut stdin, their_stdin), (mut stdout, their_stdout)] = [(); 2].map(|()| {
        let (ours, theirs) = UnixStream::pair().unwrap();
        theirs.set_nonblocking(true).unwrap();
        (ours, OwnedFd::from(theirs))
    });
    let mut client = Client::start(rig.relay(&["cat"]).stdin(their_stdin).stdout(their_stdout));
    // After this round trip the relay has met an empty socket; the rest meets a full one.
    stdin.write_all(b"a").and_then(|()| stdout.read_exact(&mut [0])).unwrap();
    let sent = "0123456789".repeat(400_000);
    thread::scope(|scope| {
        scope.spawn(|| {
            stdin.write_all(sent.as_bytes()).and_then(|()| stdin.shutdown(Shutdown::Write)).unwrap()
        });
        let mut back = Vec::<u8>::new();
        let mut sip = [0; 512];
        while let read @ 1.. = stdout.read(&mut sip).unwrap() {
            back.extend(&sip[..read]);
        }
        assert!(back == sent.as_bytes());
    });
    assert!(client.status().success());
}

#[test]
fn files_work_as_stdio() {
    let rig = Rig::new();
    let (input, output) = (rig.sandbox.project.join("in"), rig.sandbox.project.join("out"));
    let sent = "line\n".repeat(100_000);
    fs::write(&input, &sent).unwrap();
    let mut relay = rig.relay(&["cat"]);
    relay.stdin(File::open(input).unwrap()).stdout(File::create(&output).unwrap());
    assert!(relay.status().unwrap().success());
    assert!(io::read_to_string(File::open(output).unwrap()).unwrap() == sent);
}
