use std::{future::pending, sync::Mutex, time::Duration};

use scry_host::{Era, Event, OutputSource, Request, SessionOptions};
use scry_wire::Status;
use serde_json::json;

use crate::scripted::Scripted;

fn work(timeout_seconds: u32) -> Request {
    Request { timeout_seconds: Some(timeout_seconds), ..Request::new("work", json!({})) }
}

#[tokio::test]
async fn a_server_is_started_again_only_if_discovery_may_have_harmed_it() {
    for (on_discovery, starts) in [
        (r#"write({ id: m.id, error: { code: -32601, message: "No" } })"#, 1),
        ("process.exit(1)", 2),
        ("reply({})", 2),
        (r#"write({ id: "other", result: {} })"#, 2),
        (r#"reply({ supportedVersions: ["2999-01-01"], capabilities: {} })"#, 2),
    ] {
        let server = Scripted::new(&format!(r#"if (m.method === "server/discover") return {on_discovery}"#));
        let session = server.session().await;
        session.stop().await;
        let methods: Vec<_> = server.received().iter().map(|message| message["method"].clone()).collect();
        assert_eq!(methods, ["server/discover", "initialize", "notifications/initialized"], "{on_discovery}");
        let events = server.events.lock().unwrap();
        let started = events.iter().filter(|event| matches!(event, Event::Output(OutputSource::Start, _)));
        assert_eq!((started.count(), session.greeting.modern), (starts, false), "{on_discovery}");
    }
}

#[tokio::test]
async fn a_failed_opening_says_why() {
    for (script, reason) in [
        ("process.exit(3)", "it exited with code 3 before it answered"),
        ("reply({ capabilities: {} })", "its response to `initialize` is not valid at `protocolVersion`"),
        (r#"reply({ protocolVersion: "2023-01-01" })"#, "it speaks no protocol revision that was asked for"),
        ("write({ id: 77, result: {} })", "its first response does not belong to the first request"),
        (r#"write({ id: m.id, error: { code: 5, message: "Shut" } })"#, "with error 5: Shut"),
    ] {
        let options = SessionOptions { era: Era::Legacy, ..SessionOptions::unattended(60) };
        let error = Scripted::new(&format!("return {script}")).start(options).await.err().unwrap();
        assert!(error.to_string().ends_with(reason), "{error}");
    }
}

#[tokio::test]
async fn answers_find_their_requests_in_any_order_and_with_quoted_ids() {
    let server = Scripted::new(
        r#"if (m.method === "first") return (state.first = m.id);
        if (m.method === "second") return reply({ n: 2 }), write({ id: `${state.first}`, result: { n: 1 } })"#,
    );
    let session = server.session().await;
    let ask =
        async |method| session.request(Request::new(method, json!({}))).await.outcome(None).result.unwrap();
    assert_eq!(tokio::join!(biased; ask("first"), ask("second")), (r#"{"n":1}"#.into(), r#"{"n":2}"#.into()));
}

#[tokio::test]
async fn a_request_that_times_out_is_cancelled_and_one_whose_server_ends_is_lost() {
    let server = Scripted::new(r#"if (m.method === "work") return; if (m.method === "die") process.exit(4)"#);
    let session = server.session().await;
    let silent = session.request(work(1)).await.outcome(None);
    assert_eq!(silent.message.unwrap(), "The server sent no response within 1 s.");
    for method in ["die", "ping"] {
        let lost = session.request(Request::new(method, json!({}))).await.outcome(None);
        assert_eq!(
            (lost.status, lost.message.unwrap()),
            (Status::Lost, "The server ended before it answered.".into())
        );
    }
    assert_eq!(session.finish().await.unwrap(), "exited with code 4");
    let [.., request, cancellation, _] = &server.received()[..] else { panic!() };
    assert_eq!(cancellation["params"], json!({ "requestId": request["id"], "reason": "timeout" }));
}

#[tokio::test]
async fn progress_gives_a_request_its_time_again() {
    let server = Scripted::new(
        r#"if (m.method === "work") {
            const params = { progressToken: m.params._meta.progressToken, progress: 0 };
            const step = () => ++params.progress > 12 ? reply({}) : (write({ method: "notifications/progress", params }), setTimeout(step, 250));
            return step();
        }"#,
    );
    let (session, seen) = (server.session().await, Mutex::new(None));
    let reply = session.send(work(2), &|progress| *seen.lock().unwrap() = progress.progress, pending()).await;
    assert_eq!(reply.outcome(None).status, Status::Ok);
    assert!(*seen.lock().unwrap() > Some(1.0));
}

#[tokio::test]
async fn the_clock_stands_while_the_user_is_asked_and_a_withdrawn_question_closes() {
    let server = Scripted::new(
        r#"if (m.method === "work") {
            state.work = m.id;
            for (const id of ["kept", "withdrawn"]) write({ id, method: "elicitation/create", params: { id } });
            return;
        }
        if (m.method === "ping") write({ method: "notifications/cancelled", params: { requestId: "withdrawn" } });
        if (m.id === "kept") return write({ id: state.work, result: m.result })"#,
    );
    let session = server.session().await;
    let user = async {
        tokio::time::sleep(Duration::from_secs(3)).await;
        session.request(Request::new("ping", json!({}))).await;
        let events = std::mem::take(&mut *server.events.lock().unwrap());
        for event in events {
            match event {
                Event::Question { params, reply, .. } if params["id"] == "kept" => {
                    reply.send(json!("yes")).unwrap()
                }
                Event::Question { mut reply, .. } => reply.closed().await,
                _ => {}
            }
        }
    };
    let (reply, ()) = tokio::join!(session.request(work(2)), user);
    assert_eq!(reply.outcome(None).result.unwrap(), r#""yes""#);
    session.stop().await;
    assert!(server.received().iter().all(|message| message["id"] != "withdrawn"));
}

#[tokio::test]
async fn a_stdio_server_cannot_pose_as_a_sign_in() {
    let server =
        Scripted::new(r#"console.error(JSON.stringify({ signIn: "page", url: "https://a.example" }))"#);
    server.session().await.stop().await;
    assert!(!server.events.lock().unwrap().iter().any(|event| matches!(event, Event::SignIn(_))));
}
