//! What only an attended session does, against the official SDK's server. It needs Node and `npm ci`.

use std::{
    path::Path,
    sync::{Arc, mpsc},
};

use scry_host::{Direct, Era, Event, Launch, OutputSource, Request, Session, SessionOptions};
use scry_wire::Status;
use serde_json::{Map, json};

#[tokio::test]
async fn a_modern_server_gets_its_roots_and_its_sample_and_its_log_is_heard() {
    let launch = Launch {
        server: "asker".into(),
        data: scry_home::DataDir::at(Path::new(env!("CARGO_MANIFEST_DIR")).join("no-data")),
        program: "node".into(),
        args: vec!["asking-server.mjs".into()],
        env: Default::default(),
        cwd: Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/workbench"),
        remote: None,
        entry: None,
    };
    let roots = vec!["file:///shop".into()];
    let options =
        SessionOptions { era: Era::Modern, roots, attended: true, ..SessionOptions::unattended(60) };
    let (log, logged) = mpsc::channel();
    let listener = Arc::new(move |event| match event {
        Event::Output(OutputSource::Log, text) => _ = log.send(text),
        Event::Question { params, reply, .. } => {
            let text = format!("{}? Sencha", params["messages"][0]["content"]["text"].as_str().unwrap());
            _ = reply.send(
                json!({ "role": "assistant", "model": "me", "content": { "type": "text", "text": text } }),
            );
        }
        _ => {}
    });
    let session = Session::start(&Direct, &launch, options, listener).await.unwrap();
    for (tool, answer) in [("roots", "file:///shop"), ("sample", "Name a tea? Sencha")] {
        let outcome = session.request(Request::call(tool, Map::new(), false)).await.outcome(None);
        assert_eq!(outcome.status, Status::Ok, "{outcome:?}");
        assert!(outcome.result.as_ref().unwrap().contains(answer), "{outcome:?}");
    }
    session.stop().await;
    assert_eq!(
        Vec::from_iter(logged.try_iter()),
        ["debug asker asking for roots", "debug asker asking for sample"]
    );
}
