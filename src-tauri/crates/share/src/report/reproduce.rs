//! The commands that make a call again.

use scry_db::exchange;
use scry_redact::MASK;
use scry_wire::{
    Direction, handshake,
    json::{Json, Object},
};

use super::{
    case::{Case, Exchange, WORK, strings},
    markdown::{code, count, fenced, folded},
    shell, small_capture,
};

const NAMED_MASKS: usize = 6;

/// Paragraphs whose commands take at most `limit` bytes. A command is never cut.
pub fn section(case: &Case, limit: usize) -> Vec<String> {
    let call = &case.detail.call;
    if call.direction != Direction::ClientToServer {
        return vec![
            "The server sent this request, so no command can. It followed the calls listed above.".into(),
        ];
    }
    let alone = alone(case).filter(|command| command.len() <= limit);
    let leading = if WORK.contains(&call.method.as_str()) { case.leading_up() } else { Vec::new() };
    let room = limit - alone.as_ref().map_or(0, String::len);
    // Otherwise it would say nothing that the shorter command does not. Only a replay waits for roots to be taken up,
    // and answers a question.
    let asks = !case.exchange.rounds.is_empty() || !case.asked_in(&case.exchange).is_empty();
    let is_needed = |sent: &[&Exchange]| alone.is_none() || asks || case.roots.is_some() || !sent.is_empty();
    let replay = replay(case, &leading, room).filter(|(_, sent)| is_needed(sent));
    let sent = replay.as_ref().map_or(&[][..], |(_, sent)| sent);

    let mut parts = Vec::new();
    if replay.is_some() || alone.is_some() {
        parts.push(setting(case, sent));
    }
    if let Some((command, sent)) = &replay {
        let what = match sent.len() {
            0 => "the call".to_owned(),
            earlier => format!("{} that it may depend on, and then the call", count(earlier, "earlier call")),
        };
        let compares = match case.exchange.response {
            Some(_) => {
                " It compares each result with the recorded one, so `same` means that it happened again."
            }
            None => "",
        };
        parts.push(format!("This sends {what}.{compares}"));
        parts.push(folded("The command", &fenced("sh", command)));
    }
    if let Some(command) = &alone {
        parts.extend(replay.is_some().then(|| "The call alone:".to_owned()));
        parts.push(fenced("sh", command));
    }
    if parts.is_empty() {
        parts.push(
            "There is no command: the call is too large for one, or cannot be sent as it was recorded."
                .into(),
        );
    } else {
        parts.extend(masks(case, sent));
    }
    let missing = leading.len() - sent.len() + case.earlier_count - case.earlier.len();
    if missing > 0 && WORK.contains(&call.method.as_str()) {
        parts.push(format!("*Left out: {} that it may depend on.*", count(missing, "earlier call")));
    }
    if call.connection_id.is_some() && (missing > 0 || (replay.is_none() && alone.is_none())) {
        parts.push(format!(
            "The reporter can attach it all, for `scry replay`: `scry export id:{} --lead-up --output bug.jsonl`",
            call.id
        ));
    }
    parts
}

fn setting(case: &Case, sent: &[&Exchange]) -> String {
    let place = match &case.detail.connection {
        None => "in a folder whose config has the server",
        Some(connection) if connection.transport == "stdio" => {
            "in the server's folder and with its variables"
        }
        Some(_) => "adding `--header` for any key that the server needs",
    };
    let writes = case.may_write(&case.detail.call) || sent.iter().any(|it| case.may_write(&it.call));
    let caution = if writes {
        " It calls a tool that is not marked read-only, so use data that you can lose."
    } else {
        ""
    };
    format!("Run it with Scry in a POSIX shell, {place}.{caution}")
}

/// `None` unless a command for this method can say it exactly.
fn alone(case: &Case) -> Option<String> {
    let (call, homes) = (&case.detail.call, &case.homes);
    let version = case.detail.connection.as_ref().and_then(|it| it.protocol_version.as_deref());
    let era = match version.map(handshake::is_modern) {
        _ if call.method == handshake::INITIALIZE => " --era legacy",
        _ if call.method == handshake::DISCOVER => " --era modern",
        Some(true) => " --era modern",
        Some(false) => " --era legacy",
        None => "",
    };
    let command = match call.method.as_str() {
        "tools/call" => {
            // The name in the request, since the call's own may be shortened.
            let params = Object::parse(&case.exchange.request)?.object("params");
            let tool = params.string("name").filter(|name| !name.starts_with('-'))?;
            let arguments = exchange::whole_arguments(&case.exchange.request)?;
            format!("call {} --args {}", shell::word(&tool, homes)?, shell::json(&arguments, homes)?)
        }
        method if method == "tools/list" || handshake::is_opening(method) => "tools".to_owned(),
        _ => return None,
    };
    Some(format!("scry {command}{era}{} {}", root_flags(case)?, target(case)?))
}

/// With as many of the latest of `leading` as fit, which it also gives.
fn replay<'a>(case: &Case, leading: &[&'a Exchange], limit: usize) -> Option<(String, Vec<&'a Exchange>)> {
    let connection = case.detail.connection.as_ref()?;
    let is_whole = |it: &Exchange| {
        !it.call.cut
            && (it.response.is_some()
                || it.call.result_bytes.is_none_or(|bytes| bytes < super::MAX_BYTES as i64))
    };
    if !WORK.contains(&case.detail.call.method.as_str()) || !is_whole(&case.exchange) {
        return None;
    }
    let command = |sent: &[&Exchange]| {
        let calls = Vec::from_iter(sent.iter().copied().chain([&case.exchange]));
        let mut questions = Vec::from_iter(calls.iter().flat_map(|it| case.asked_in(it)));
        questions.sort_by_key(|it| it.call.id);
        questions.dedup_by_key(|it| it.call.id);
        let all = case.initialize.iter().chain(&case.roots).chain(calls).chain(questions);
        let mut command = "capture=$(mktemp) && printf '%s\\n' \\\n".to_owned();
        for line in small_capture::lines(connection, &Vec::from_iter(all))? {
            command += &format!("{} \\\n", shell::json(&line, &case.homes)?);
        }
        command += &format!("> \"$capture\" && scry replay \"$capture\" --yes {}", target(case)?);
        (command.len() <= limit).then_some(command)
    };
    let mut whole =
        Vec::from_iter(leading.iter().copied().filter(|it| is_whole(it) && it.response.is_some()));
    if command(&whole).is_none() {
        // A failure has seldom changed anything, and one large call should not push out all before it.
        let bytes = |it: &Exchange| it.request.len() + it.response.as_ref().map_or(0, String::len);
        whole.retain(|it| !it.call.status.is_error() && bytes(it) < limit / 2);
    }
    let first = Vec::from_iter(0..whole.len()).partition_point(|first| command(&whole[*first..]).is_none());
    Some((command(&whole[first..])?, whole[first..].to_vec()))
}

fn root_flags(case: &Case) -> Option<String> {
    let response =
        case.roots.as_ref().and_then(|it| Object::parse(it.response.as_ref()?)).unwrap_or_default();
    let roots = response.object("result").get("roots").map(Json::objects).unwrap_or_default();
    let uris = roots.iter().filter_map(|root| root.string("uri"));
    uris.map(|uri| Some(format!(" --root={}", shell::word(&uri, &case.homes)?))).collect()
}

fn target(case: &Case) -> Option<String> {
    let word = |text: &str| shell::word(text, &case.homes);
    let connection = case.detail.connection.as_ref().filter(|connection| !connection.command.is_empty());
    let Some(connection) = connection else {
        return Some(format!("--server={}", word(&case.detail.call.server)?));
    };
    if connection.transport != "stdio" {
        return Some(format!("--url={}", word(&connection.command[0])?));
    }
    let words: Option<Vec<_>> = connection.command.iter().map(|text| word(text)).collect();
    Some(format!("-- {}", words?.join(" ")))
}

fn masks(case: &Case, sent: &[&Exchange]) -> Option<String> {
    let name = |text: &str| code(&case.homes.hide(text));
    let mut places = Vec::new();
    for exchange in [&case.exchange].into_iter().chain(sent.iter().copied()) {
        let arguments = serde_json::from_str(&exchange.arguments()).unwrap_or_default();
        let subject = name(exchange.call.tool.as_ref().unwrap_or(&exchange.call.method));
        for (path, text) in strings(&arguments, "") {
            let place = format!("the argument {} of {subject}", name(&path));
            if (text.contains(MASK) || path.contains(MASK)) && !places.contains(&place) {
                places.push(place);
            }
        }
    }
    if places.len() > NAMED_MASKS {
        let more = places.drain(NAMED_MASKS..).count();
        places.push(count(more, "more argument"));
    }
    if let Some(connection) = case.detail.connection.as_ref().filter(|it| it.command.concat().contains(MASK))
    {
        places.push(format!(
            "the server's {}",
            if connection.transport == "stdio" { "command" } else { "URL" }
        ));
    }
    let places = places.join(", ");
    (!places.is_empty())
        .then(|| format!("**Masked:** {places}. Put a real value in place of each `{MASK}` first."))
}
