//! `scry mock` on a capture of 100,000 calls, beside a server that gives one fixed answer and looks nothing up.
//!
//! A client waits for each answer before it sends the next call, and checks it. `SCRY_BENCH_BINARY` names another
//! `scry` than this build's.

use std::{
    env,
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, ExitCode, Stdio},
    time::{Duration, Instant},
};

use scry_sandbox::{Sandbox, peak_memory_kib};
use serde_json::{Value, json};

const RECORDED: usize = 100_000;
/// Of each kind, spread over the whole capture.
const SENT: usize = 10_000;
/// Calls a second.
const TARGET: f64 = 2000.0;
const BASELINE: &str = "--baseline";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Masked,
    Miss,
}

struct Client {
    server: Child,
    to: Box<dyn Write>,
    from: BufReader<Box<dyn Read>>,
    is_http: bool,
    start_up: Duration,
}

fn main() -> ExitCode {
    if env::args().any(|word| word == BASELINE) {
        baseline(env::args().any(|word| word == "--http"));
        return ExitCode::SUCCESS;
    }
    let other = env::var_os("SCRY_BENCH_BINARY").and_then(|path| std::path::absolute(path).ok());
    let sandbox = Sandbox::new(other.unwrap_or(env!("CARGO_BIN_EXE_scry").into()));
    let capture = sandbox.project.join("shop.jsonl");
    write_capture(&capture);
    let parsing = time_to_parse(&capture);
    let megabytes = capture.metadata().unwrap().len() as f64 / 1e6;
    println!(
        "{RECORDED} calls in {megabytes:.0} MB, whose lines serde_json parses in {} ms.\n",
        parsing.as_millis()
    );
    println!(
        "| Transport | Calls | Mock, a second | Fixed answer, a second | Ratio | Slowest |\n|---|---|--:|--:|--:|--:|"
    );
    let (mut slowest, mut costs) = (f64::MAX, String::new());
    for (transport, flags) in [("stdio", &[][..]), ("HTTP", &["--http"][..])] {
        let mut mock = Client::start(sandbox.scry(&["mock", "shop.jsonl"]), flags);
        let mut bare = sandbox.command(env::current_exe().unwrap());
        bare.arg(BASELINE);
        let mut bare = Client::start(bare, flags);
        for (name, kind) in [
            ("Recorded", Kind::Plain),
            ("With a masked argument", Kind::Masked),
            ("Not recorded", Kind::Miss),
        ] {
            let ((rate, worst), (fixed, _)) = (mock.measure(kind, true), bare.measure(kind, false));
            let worst = worst.as_secs_f64() * 1e3;
            println!(
                "| {transport} | {name} | {rate:.0} | {fixed:.0} | {:.2}× | {worst:.1} ms |",
                rate / fixed
            );
            slowest = slowest.min(rate);
        }
        let memory = peak_memory_kib(mock.server.id()).unwrap_or_default() as f64 * 1024.0 / 1e6;
        costs += &format!(
            "| {transport} | {} ms | {:.1}× | {memory:.0} MB | {:.1}× |\n",
            mock.start_up.as_millis(),
            mock.start_up.div_duration_f64(parsing),
            memory / megabytes
        );
    }
    println!(
        "\n| Transport | To the first answer | Over parsing | Peak memory | Over the file |\n|---|--:|--:|--:|--:|\n{costs}"
    );
    println!("The lowest rate is {slowest:.0} a second, and the target {TARGET}.");
    ExitCode::from(u8::from(slowest < TARGET))
}

/// All calls are of one tool, which is the hardest case for finding the nearest. Every tenth has a secret.
fn call(number: usize, token: &str, limit: usize) -> Value {
    let mut arguments =
        json!({ "path": format!("/srv/shop/orders/{number}.json"), "limit": limit, "tags": ["open", "eu"] });
    if number.is_multiple_of(10) {
        arguments["token"] = token.into();
    }
    json!({ "jsonrpc": "2.0", "id": number, "method": "tools/call", "params": { "name": "read", "arguments": arguments } })
}

fn answer(number: usize) -> Value {
    let text = format!("order {number}: {}", "a teapot and two cups, ".repeat(8));
    json!({ "jsonrpc": "2.0", "id": number, "result": { "content": [{ "type": "text", "text": text }] } })
}

fn write_capture(path: &Path) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let mut line = |line: Value| writeln!(file, "{line}").unwrap();
    let time = |number: usize| chrono::DateTime::from_timestamp(1_800_000_000 + number as i64, 0).unwrap();
    line(json!({ "type": "capture", "version": 1 }));
    line(json!({
        "type": "connection", "key": "0663eb955409f2a0dbce", "server": "shop", "transport": "stdio", "command": ["shop"],
        "startedAt": time(0), "state": "stopped",
    }));
    for number in 0..RECORDED {
        let (request, response) = (call(number, "[REDACTED]", 20).to_string(), answer(number).to_string());
        line(json!({
            "type": "call", "id": number + 1, "connection": "0663eb955409f2a0dbce", "source": "wire", "startedAt": time(number),
            "project": "/srv/shop", "server": "shop", "client": "bench", "transport": "stdio", "direction": "client_to_server",
            "method": "tools/call", "tool": "read", "status": "ok", "durationUs": 900, "requestBytes": request.len(),
            "resultBytes": response.len(), "resultType": "text", "fingerprint": format!("{number:016x}"), "rounds": 1, "cut": false,
            "progressUpdates": 0, "preview": format!("path: \"/srv/shop/orders/{number}.json\", limit: 20"),
            "argumentTypes": { "path": "string", "limit": "number", "tags": "array" },
        }));
        let frames = [("client_to_server", "request", request), ("server_to_client", "response", response)];
        for (at, (direction, role, text)) in frames.into_iter().enumerate() {
            line(json!({
                "type": "frame", "id": 2 * number + at + 1, "connection": "0663eb955409f2a0dbce", "call": number + 1,
                "at": time(number), "direction": direction, "role": role, "size": text.len(), "cut": false, "batched": false,
                "text": text,
            }));
        }
    }
    line(json!({ "type": "end", "lines": 3 * RECORDED + 3 }));
}

fn time_to_parse(path: &Path) -> Duration {
    let start = Instant::now();
    for line in BufReader::new(File::open(path).unwrap()).lines() {
        std::hint::black_box(serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    }
    start.elapsed()
}

impl Client {
    fn start(mut command: Command, flags: &[&str]) -> Self {
        let (start, is_http) = (Instant::now(), !flags.is_empty());
        let mut server = command
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (mut to, mut from): (Box<dyn Write>, Box<dyn Read>) =
            (Box::new(server.stdin.take().unwrap()), Box::new(server.stdout.take().unwrap()));
        if is_http {
            let url = BufReader::new(from).lines().next().unwrap().unwrap();
            let socket = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
            (to, from) = (Box::new(socket.try_clone().unwrap()), Box::new(socket));
        }
        let mut client = Self { server, to, from: BufReader::new(from), is_http, start_up: Duration::ZERO };
        client.ask(r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#);
        client.start_up = start.elapsed();
        client
    }

    fn ask(&mut self, request: &str) -> String {
        let start = "POST /mcp HTTP/1.1\r\nhost: 127.0.0.1\r\naccept: application/json, text/event-stream";
        send(&mut self.to, self.is_http.then_some(start), request);
        receive(&mut self.from, self.is_http).unwrap()
    }

    /// Calls a second, and the slowest one. The first miss pays for the table that the others use.
    fn measure(&mut self, kind: Kind, is_checked: bool) -> (f64, Duration) {
        let number = |at: usize| at * 7919 % SENT * (RECORDED / SENT) + usize::from(kind != Kind::Masked);
        let limit = if kind == Kind::Miss { 21 } else { 20 };
        let calls = (0..SENT).map(number).map(|number| {
            let expected =
                if kind == Kind::Miss { format!("/{number}.json") } else { format!("order {number}:") };
            (call(number, "another", limit).to_string(), expected)
        });
        let (calls, start, mut worst) = (Vec::from_iter(calls), Instant::now(), Duration::ZERO);
        for (request, expected) in &calls {
            let sent = Instant::now();
            let reply = self.ask(request);
            worst = worst.max(sent.elapsed());
            let is_right = reply.contains(expected)
                && reply.contains("limit: recorded 20, sent 21") == (kind == Kind::Miss);
            assert!(is_right || !is_checked, "{request} got {reply}");
        }
        (SENT as f64 / start.elapsed().as_secs_f64(), worst)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn baseline(is_http: bool) {
    let (mut to, from): (Box<dyn Write>, Box<dyn Read>) = if is_http {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        println!("http://{}/mcp", listener.local_addr().unwrap());
        let socket = listener.accept().unwrap().0;
        (Box::new(socket.try_clone().unwrap()), Box::new(socket))
    } else {
        (Box::new(io::stdout()), Box::new(io::stdin()))
    };
    let (mut from, fixed) = (BufReader::new(from), answer(1).to_string());
    while receive(&mut from, is_http).is_some() {
        send(&mut to, is_http.then_some("HTTP/1.1 200 OK"), &fixed);
    }
}

/// `head` begins an HTTP message. Without one it is a line.
fn send(to: &mut impl Write, head: Option<&str>, message: &str) {
    let bytes = match head {
        Some(head) => format!(
            "{head}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{message}",
            message.len()
        ),
        None => format!("{message}\n"),
    };
    to.write_all(bytes.as_bytes()).unwrap();
}

fn receive(from: &mut impl BufRead, is_http: bool) -> Option<String> {
    if !is_http {
        return from.lines().next()?.ok();
    }
    let head = from.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length =
        head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).reduce(usize::max)?;
    let mut body = vec![0; length];
    from.read_exact(&mut body).ok()?;
    String::from_utf8(body).ok()
}
