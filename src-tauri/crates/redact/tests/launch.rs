//! The secrets that Scry itself gives to a server, or shows from a config.

use scry_redact::{Credentials, Redactor};

fn strings<const N: usize>(words: [&str; N]) -> [String; N] {
    words.map(String::from)
}

#[test]
fn credentials_are_masked_in_every_spelling_and_ordinary_words_are_not() {
    let headers = [("Authorization", "Bearer ab/cd\"ef1"), ("X-Sets", "resources"), ("X-Org", "acme-prod")];
    let credentials = Credentials::new(headers, Some("client-secret"));
    credentials.clone().add_token("later-token");
    let said = r#"resources/list ab\/cd\"ef1 Bearer ab/cd"ef1 acme-prod client-secret later-token."#;
    assert_eq!(
        credentials.mask_text(said),
        "resources/list [REDACTED] [REDACTED] acme-prod [REDACTED] [REDACTED]."
    );
}

#[test]
fn a_short_key_is_masked_in_a_refusal_but_not_in_traffic() {
    let credentials = Credentials::new([("X-Api-Key", "k3y")], None);
    assert_eq!(credentials.mask_text("bad k3y"), "bad k3y");
    assert_eq!(credentials.mask_refusal("bad k3y"), "bad [REDACTED]");
}

#[test]
fn what_a_command_puts_in_the_environment_is_masked_whatever_its_name() {
    let words = strings(["docker", "run", "-e", "SHOP=north", "--env", "MODE=${MODE}", "SHOP=south"]);
    let shown = Redactor::default().config_words(&words, |value| value.starts_with("${"));
    assert_eq!(shown.join(" "), "docker run -e SHOP=[REDACTED] --env MODE=${MODE} SHOP=south");
}

#[test]
fn a_launch_has_the_secrets_of_its_variables_and_words_but_no_plain_header() {
    let pair = |name: &str, value: &str| (name.to_owned(), value.to_owned());
    let env = [pair("SHOP_KEY", "zebramadeup77"), pair("SCRY_HEADER_TOKEN", "resources")];
    let words = strings(["--token", "madeup4argument", "https://me:madeup4url@example.com"]);
    let found = Redactor::default().secrets_of_launch(&env, &words, &[pair("X-Sets", "resources")]);
    let values: Vec<_> = found.iter().map(|(_, value)| value.as_str()).collect();
    assert_eq!(values, ["madeup4argument", "madeup4url", "zebramadeup77"]);
}
