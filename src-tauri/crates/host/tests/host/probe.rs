use scry_checks::{Reported, Severity};
use scry_host::{Direct, Probe};

use crate::scripted::Scripted;

async fn faults(server: &Scripted) -> Vec<Reported> {
    let mut findings = Probe::default().run(&server.launch, &Direct).await.unwrap().findings;
    findings.retain(|finding| finding.severity != Severity::Info);
    findings
}

#[tokio::test]
async fn a_sound_server_of_one_era_has_no_fault() {
    let faults = faults(&Scripted::new("")).await;
    assert!(faults.is_empty(), "{faults:?}");
}

#[tokio::test]
async fn a_crash_is_reported_once_with_its_last_words() {
    let server = Scripted::new(r#"console.error("no catalogue"); process.exit(3)"#);
    let [fault] = &faults(&server).await[..] else { panic!() };
    assert_eq!(fault.message, "The server exited with code 3 before it answered `initialize`");
    assert_eq!(fault.frame.as_deref(), Some("no catalogue"));
}

#[tokio::test]
async fn a_list_that_goes_round_is_left() {
    let server =
        Scripted::new(r#"if (m.method === "prompts/list") return reply({ prompts: [], nextCursor: "on" })"#);
    faults(&server).await;
    assert_eq!(server.received().iter().filter(|message| message["method"] == "prompts/list").count(), 2);
}
