//! What there is to replay in a capture: for each connection, its calls, its definitions and its client's answers.

use std::collections::{BTreeSet, HashMap};

use scry_db::{
    capture::{Capture, CapturedCall, Question},
    exchange::{self, StoredAnswer},
};
use scry_host::{CallResult, Recorded, RecordedAnswer, Window};
use scry_wire::{Status, json::Json};

use super::runner::{Case, Definitions, Script};

const ROOTS: &str = "roots/list";

/// The calls that are no part of a test.
#[derive(Default)]
pub(super) struct LeftOut {
    pub from_transcripts: usize,
    pub unfinished: usize,
}

/// Each with its place among the capture's connections, in the order of their first calls.
pub(super) fn of(capture: &Capture, server: Option<&str>) -> (Vec<(usize, Script)>, LeftOut) {
    let (mut calls, mut left_out) = (vec![Vec::new(); capture.connections.len()], LeftOut::default());
    for call in capture.calls.iter().filter(|call| server.is_none_or(|server| server == call.server)) {
        let is_work = Recorded::is_work(call.direction, &call.method);
        let is_unfinished =
            matches!(call.status, Status::Cancelled | Status::Pending) && call.response().is_none();
        match call.connection {
            None => left_out.from_transcripts += usize::from(is_work),
            Some(_) if is_work && is_unfinished => left_out.unfinished += 1,
            Some(connection) => calls[connection].push(call),
        }
    }
    let questions = capture.questions();
    let scripts = calls
        .iter()
        .enumerate()
        .filter_map(|(at, calls)| Some((at, script(capture, at, calls, &questions)?)));
    let mut scripts: Vec<_> = scripts.collect();
    scripts.sort_by_key(|(_, script)| script.cases[0].recorded.ran.start);
    add_definitions(capture, &mut scripts);
    (scripts, left_out)
}

fn script(
    capture: &Capture,
    connection: usize,
    calls: &[&CapturedCall],
    questions: &HashMap<u64, Vec<Question>>,
) -> Option<Script> {
    let mut work = calls.iter().filter(|call| Recorded::is_work(call.direction, &call.method)).peekable();
    let server = work.peek()?.server.clone();
    let (handshake, connected_at) =
        (capture.handshake(connection), capture.connections[connection].started_at);
    let answers = |call: &CapturedCall| {
        let asked = questions.get(&call.line).into_iter().flatten();
        asked.map(|it| RecordedAnswer { method: it.method.clone(), result: it.result.clone() }).collect()
    };
    let cases = work.map(|call| Case {
        recorded: Recorded {
            handshake: handshake.clone(),
            connected_at,
            answers: answers(call),
            ..recorded(call)
        },
        tool: call.tool.clone().filter(|_| call.method == "tools/call").or_else(|| tool_in(call)),
        line: u32::try_from(call.line).ok(),
    });
    let mut cases: Vec<_> = cases.filter(|case| !case.recorded.is_synthetic()).collect();
    let mut listed = calls.iter().filter(|call| call.method == ROOTS).filter_map(|call| call.answer());
    let mut roots = listed.find(|it| !it.is_rpc_error).map(|it| it.value.text().to_owned());
    for case in &mut cases {
        let asked = case.recorded.answers.extract_if(.., |answer| answer.method == ROOTS).collect::<Vec<_>>();
        roots = roots.or(asked.into_iter().find_map(|answer| answer.result));
    }
    (!cases.is_empty()).then(|| Script { server, cases, roots, definitions: Vec::new() })
}

fn tool_in(call: &CapturedCall) -> Option<String> {
    call.params().filter(|_| call.method == "tools/call")?.string("name").map(String::from)
}

fn recorded(call: &CapturedCall) -> Recorded {
    let frame = call.request().filter(|frame| !frame.cut).map(|frame| frame.text.clone());
    let answer = call.response().map(|frame| StoredAnswer::of(&frame.text));
    // A late answer counts as it is, whatever its client made of the wait.
    let status = match call.answer() {
        Some(answer) if answer.is_rpc_error => Status::RpcError,
        Some(answer) if answer.value.object().is_true("isError") => Status::ToolError,
        Some(_) => Status::Ok,
        None => call.status,
    };
    let (result, error) = match answer {
        Some(StoredAnswer { text, is_rpc_error: true }) => (None, Some(text)),
        answer => (answer.map(|answer| answer.text), None),
    };
    Recorded {
        id: call.id,
        server: call.server.clone(),
        project: None,
        direction: call.direction,
        method: call.method.clone(),
        handshake: None,
        arguments: frame.as_deref().and_then(exchange::whole_arguments).unwrap_or_else(|| "{}".into()),
        frame,
        outcome: CallResult { status, result, error, message: None, duration_ms: None },
        answer_is_cut: call.response().is_some_and(|frame| frame.cut),
        is_imported: true,
        ran: Window { start: call.started_at, end: call.started_at + call.duration_us.unwrap_or_default() },
        connected_at: call.started_at,
        answers: Vec::new(),
    }
}

/// The tools on the pages of one list.
pub(super) fn tools_of<'a>(pages: &[&'a CapturedCall]) -> Vec<Json<'a>> {
    pages.iter().filter_map(|page| page.answer()?.value.object().get("tools")).flat_map(Json::items).collect()
}

pub(super) fn as_array<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}

/// A server may change its tools as it goes, so each new list is compared where it was given.
fn add_definitions(capture: &Capture, scripts: &mut [(usize, Script)]) {
    let servers: BTreeSet<_> = scripts.iter().map(|(_, it)| it.server.clone()).collect();
    for server in servers {
        let mut spare = Vec::new();
        for pages in capture.lists(&server, "tools/list") {
            let (line, tools) =
                (pages[0].line as u32, as_array(tools_of(&pages).into_iter().map(Json::text)));
            let mut listed = Definitions { before_case: 0, line, tools, came_late: false };
            let Some((_, script)) = scripts.iter_mut().find(|(at, _)| Some(*at) == pages[0].connection)
            else {
                spare.push((pages[0].connection, listed));
                continue;
            };
            listed.before_case =
                script.cases.partition_point(|case| case.recorded.ran.start < pages[0].started_at);
            match script.definitions.last_mut() {
                Some(last) if last.tools == listed.tools => {}
                Some(last) if last.before_case == listed.before_case => {
                    *last = Definitions { came_late: true, ..listed }
                }
                _ => script.definitions.push(listed),
            }
        }
        // `scry call` lists nothing, but `scry tools` beside it does.
        let mut own: Vec<_> = scripts.iter_mut().map(|(_, it)| it).filter(|it| it.server == server).collect();
        if own.iter().all(|script| script.definitions.is_empty()) {
            let handshake = own[0].cases[0].recorded.handshake.clone();
            let alike =
                spare.into_iter().rfind(|(at, _)| at.and_then(|at| capture.handshake(at)) == handshake);
            own[0].definitions.extend(alike.map(|(_, listed)| listed));
        }
    }
}
