//! HAR 1.2, with each call as a POST of its request.

use std::io::Write;

use chrono::SecondsFormat;
use scry_db::{Db, Intervention};
use scry_query::{
    Selection,
    exported::{self, ExportedCall},
};
use scry_wire::Status;
use serde_json::{Value, json};
use url::Url;

use crate::{Error, word};

const JSON: &str = "application/json";

pub fn write(db: &Db, selection: &Selection, out: &mut dyn Write) -> Result<u64, Error> {
    crate::require_valid_rules(db)?;
    let mut count = 0;
    let creator = json!({"name": "Scry", "version": env!("CARGO_PKG_VERSION")});
    write!(out, r#"{{"log":{{"version":"1.2","creator":{creator},"pages":[],"entries":["#)
        .map_err(Error::Output)?;
    exported::each_call(db, selection, |id| {
        let mut call = exported::call(db, id, true)?;
        if call.response.is_none() && call.call.edit.is_some() {
            call.response = exported::own_reply(db, id)?;
        }
        let entry = entry(&call);
        count += 1;
        write!(out, "{}\n{entry}", if count > 1 { "," } else { "" }).map_err(Error::Output)
    })?;
    writeln!(out, "\n]}}}}").map_err(Error::Output)?;
    Ok(count)
}

fn entry(exported: &ExportedCall) -> Value {
    let ExportedCall { call, request, response, .. } = exported;
    let headers = json!([{"name": "Content-Type", "value": JSON}]);
    let (time, url) = (call.duration_ms.unwrap_or(0.0), address(exported));
    let query: Vec<_> =
        url.query_pairs().map(|(name, value)| json!({"name": name, "value": value})).collect();
    // Viewers mark failures by this alone.
    let status = call.http_status.filter(|_| !call.timed_out()).unwrap_or(match call.status {
        Status::Ok | Status::Closed => 200,
        Status::ToolError | Status::RpcError => 500,
        Status::Cancelled | Status::Pending | Status::Lost => 0,
    });
    let text = response.as_deref().unwrap_or_default();
    let by_scry = match call.edit.as_ref().and_then(|edit| edit.intervention) {
        Some(Intervention::Answered) => " (answered by Scry)",
        Some(Intervention::Delayed) => " (delayed by Scry)",
        None => "",
    };
    json!({
        "startedDateTime": call.started_at.to_rfc3339_opts(SecondsFormat::Millis, true),
        "time": time,
        "request": {
            "method": "POST",
            "url": url.as_str(),
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": headers,
            "queryString": query,
            "postData": {"mimeType": JSON, "text": request},
            "headersSize": -1,
            "bodySize": call.request_bytes,
        },
        "response": {
            "status": status,
            "statusText": format!("{}{by_scry}", word(call.status)),
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": headers,
            "content": {"size": text.len(), "mimeType": JSON, "text": text},
            "redirectURL": "",
            "headersSize": -1,
            "bodySize": call.result_bytes.unwrap_or(-1),
        },
        "cache": {},
        "timings": {"send": 0, "wait": time, "receive": 0},
        "comment": format!("{} {}{by_scry}", call.server, call.tool.as_ref().unwrap_or(&call.method)),
        "_resourceType": "fetch",
        "_mcp": call,
    })
}

/// A local server has none, so its path names the call, on a host that can never resolve.
fn address(ExportedCall { call, url, .. }: &ExportedCall) -> Url {
    url.as_deref().and_then(|url| Url::parse(url).ok()).unwrap_or_else(|| {
        let mut url = Url::parse("http://mcp.invalid").expect("the address is valid");
        if let Ok(mut path) = url.path_segments_mut() {
            path.push(&call.server).extend(call.method.split('/')).extend(&call.tool);
        }
        url
    })
}
