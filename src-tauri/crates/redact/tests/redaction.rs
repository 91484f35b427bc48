use proptest::{prelude::*, test_runner::RngSeed};
use scry_redact::{Lines, MASK, Redactor};
use scry_wire::json::Json;
use serde_json::{Value, json};

/// `§` stands for the secret in `template`. Checks it as text, in a JSON string, and in JSON nested in a string.
fn assert_masks(template: &str, secret: &str) {
    let (sent, kept) = (template.replace('§', secret), template.replace('§', MASK));
    let redactor = Redactor::default();
    assert_eq!(redactor.text(&sent), kept);
    let nest = |text: &str| {
        json!({"result": {"text": json!({"body": format!("first line\n{text}")}).to_string()}}).to_string()
    };
    if Json::parse(&sent).is_none() {
        assert_eq!(redactor.frame(&nest(&sent)), nest(&kept));
    }
}

fn redact(value: Value) -> Value {
    serde_json::from_str(&Redactor::default().frame(&json!({"params": {"arguments": value}}).to_string()))
        .map(|frame: Value| frame["params"]["arguments"].clone())
        .unwrap()
}

#[test]
fn secret_names_are_masked_in_any_spelling() {
    for name in "password Password db_password PGPASSWORD passwd apiKey api_key x-api-key API_KEY_2 apikey token \
                 accessToken GITHUB_TOKEN GITHUB_TOKEN_PROD client_secret secret_value SECRET_KEY_BASE Authorization \
                 Set-Cookie aws_secret_access_key privateKey STRIPE_KEY DB_PASS passphrase credentials auth \
                 pwd developer_token SCRAPER_TOKEN STATUSPAGE_TOKEN FB_PAGE_TOKEN openai_key"
        .split_whitespace()
    {
        assert_eq!(redact(json!({name: "hunter2"})), json!({name: MASK}), "{name}");
    }
}

#[test]
fn ordinary_names_stay() {
    for name in "max_tokens maxTokens tokens token_count token_type tokenizer progressToken nextPageToken page_token \
                 continuationToken password_hint secret_name key keyword sort_key CACHE_KEY PUBLIC_KEY publicKey \
                 author oauth bypass cost_per_token cursor requestState code id"
        .split_whitespace()
    {
        let value = json!({name: "ordinary-123"});
        assert_eq!(redact(value.clone()), value, "{name}");
    }
}

#[test]
fn everything_under_a_secret_name_goes_but_flags_and_placeholders() {
    assert_eq!(
        redact(
            json!({"credentials": {"user": "a", "keys": ["b", 1234], "valid": true}, "token": null, "secret": "${S}", "n": 1})
        ),
        json!({"credentials": {"user": MASK, "keys": [MASK, MASK], "valid": true}, "token": null, "secret": "${S}", "n": 1}),
    );
}

#[test]
fn a_schema_keeps_its_password_field_and_loses_only_its_values() {
    let schema = |value: &str| {
        json!({"type": "object", "required": ["password", "user"], "properties": {
            "password": {"type": ["string", "null"], "description": "The password", "minLength": 8, "default": value},
            "auth": {"anyOf": [{"type": "object", "properties": {"token": {"type": "string", "examples": [value]}}}]},
        }})
    };
    assert_eq!(redact(schema("hunter2")), schema(MASK));
    assert_eq!(
        redact(json!({"properties": {"password": "hunter2"}})),
        json!({"properties": {"password": MASK}})
    );
}

#[test]
fn a_secret_is_found_beside_its_name_in_lists() {
    let lists = |secret: &str| {
        json!({
            "headers": [{"name": "X-Api-Key", "value": secret}, {"name": "Accept", "value": "text/plain"}],
            "env": [{"value": secret, "name": "DB_PASSWORD"}, {"value": "db", "name": "DB_HOST"}],
            "typed": [{"selector": "#password", "value": secret}, {"element": "Password textbox", "text": secret}],
            "argv": ["serve", "--token", secret, "--port", "80"],
        })
    };
    assert_eq!(redact(lists("hunter2")), lists(MASK));
}

#[test]
fn secrets_are_found_by_their_shape() {
    let tail = "Ab1".repeat(14);
    for prefix in "sk- sk-ant-api03- sk_live_ ghp_ github_pat_ glpat- xoxb- AIza npm_ hf_ ya29.".split(' ') {
        assert_masks("using §, then", &format!("{prefix}{tail}"));
    }
    assert_masks("id §.", &format!("AKIA{}", "AB12".repeat(4)));
    assert_masks("got § back", &format!("eyJ{tail}.eyJ{tail}.{tail}"));
    assert_masks(
        "a\n§\nb",
        &format!("-----BEGIN RSA {0}-----\n{tail}\n-----END RSA {0}-----", "PRIVATE KEY"),
    );
    assert_masks("sent Bearer § upstream", "abc123def");
    assert_masks("postgres://admin:§@db.example:5432/shop", "p@ss:w0rd");
    assert_masks("mongodb+srv://me@corp.example:§@db.example/", "ab/cd");
    assert_masks("redis://:§@cache.example", "hunter2");
}

#[test]
fn secrets_are_found_by_the_name_before_them_in_text() {
    for template in [
        "API_KEY=§ node server.js",
        "export DB_PASSWORD=\"§\"",
        "password: §",
        "aws_secret_access_key = §\nregion = eu",
        "config { apiKey: '§', retries: 3 }",
        "body was {\"password\": \"§\"} and failed",
        r#"log "{\"token\":\"§\",\"n\":1}" end"#,
        "GET https://api.example/v1?page=2&access_token=§&q=x",
        "https://maps.example/?key=§#top",
        "run --api-key § --verbose",
        "run --password=§",
        "Authorization: Basic §\nAccept: */*",
        "curl -H 'Authorization: §' https://api.example",
        "Cookie: §",
        "headers['x-api-key'] = '§'",
        "Server=h;Uid=sa;Pwd=§;Timeout=5",
        "Using API key: §",
        "**Password:** §",
        "DB_PASSWORD: str = \"§\"",
        "password := \"§\"",
        "define('DB_PASSWORD', '§');",
        "argv [ '--api-key', '§' ]",
        "env:\n  - name: DB_PASSWORD\n    value: §\n",
        "password: |\n  §\n",
        "<db><password>§</password></db>",
        "curl -s -u admin:§ https://api.example",
        "mysql -h db -p§ shop",
        "CREATE USER a WITH PASSWORD '§';",
        "connect(user=bob, password=§",
    ] {
        assert_masks(template, "hunter2");
    }
    assert_masks("password: \"§\" next", r#"two \"quoted\" words"#);
}

#[test]
fn ordinary_text_and_code_stay() {
    for text in [
        "const token = getToken();",
        "password: string;",
        "def f(token=None, secret=False):",
        "login(user=user, password=password)",
        "if (token==null) return;",
        "const token = jwt.sign(payload, key);",
        "fn parse(token: Token) -> Expr",
        "return { token: token, secret: config.secret };",
        "input(\"Password: \") or fail(\"x\")",
        "--- PASS: TestFoo",
        "PWD=/home/you",
        "Use --token to authenticate",
        "http://localhost:3000?email=a@b.example",
        "needs [\"API_KEY\", \"DB_HOST\"] and Basic authentication",
        "if \"-----BEGIN PRIVATE KEY-----\" in pem:\n    load(pem)",
        r#"{"pass": 12, "jsonwebtoken": "^9.0.2", "cookie": "0.6.0", "pwd": "/srv"}"#,
        "fn login(password: &str, token: Option<String>)",
        "if token == other { Token::new() }",
        "Invalid token: expected an identifier",
        "Unexpected token: }",
        "max_tokens=4096 input_tokens: 12",
        "Bearer authentication is required",
        "--token <TOKEN>  or --api-key is required",
        "https://example.com:8080/a@b?page_token=abc&q=1",
        "git@github.com:org/repo.git task-management-and-planning-overview",
        "Authorization: Bearer ${TOKEN}",
        "API_KEY=${API_KEY} TOKEN=$TOKEN",
    ] {
        assert_masks(text, "");
    }
}

#[test]
fn colour_codes_hide_no_secret_and_stay() {
    let redactor = Redactor::default();
    assert_masks("\u{1b}[3mtoken\u{1b}[0m\u{1b}[2m=\u{1b}[0m§\u{1b}[0m ok", "hunter2");
    assert_eq!(redactor.text("\u{1b}[32mready\u{1b}[0m"), "\u{1b}[32mready\u{1b}[0m");
}

#[test]
fn a_key_in_the_path_of_a_servers_address_is_masked() {
    let words = |key: &str| ["mcp-remote".to_owned(), format!("https://mcp.example/s/{key}/mcp")];
    assert_eq!(Redactor::default().words(&words(&"a1".repeat(16))), words(MASK));
}

#[test]
fn only_the_secret_changes() {
    let frame = |secret| {
        format!(
            r#"{{ "id" : 9007199254740993, "params":{{"b":1.50,"pass\u0077ord" : {secret},"a":"\u00e9\ud800"}}}}"#
        )
    };
    assert_eq!(Redactor::default().frame(&frame(r#""x\"y""#)), frame(r#""[REDACTED]""#));
}

#[test]
fn a_cut_or_very_deep_frame_is_redacted_too() {
    let redactor = Redactor::default();
    assert_eq!(redactor.frame(r#"{"params":{"password":"hunt"#), r#"{"params":{"password":"[REDACTED]""#);
    let deep = format!(r#"{}{{"password":["hunter2"]}}{}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert!(!redactor.frame(&deep).contains("hunter2"));
}

#[test]
fn an_image_is_left_whole() {
    let image = json!({"type": "image", "data": format!("{0}+AKIA{1}/{0}", "A".repeat(200), "B".repeat(16))});
    assert_eq!(redact(image.clone()), image);
}

#[test]
fn a_command_line_loses_the_words_after_secret_flags() {
    let words = |secret: &str| {
        [
            "npx",
            "--token",
            secret,
            "--no-auth",
            "dir",
            &format!("--password={secret}"),
            "-e",
            &format!("DB_PASS={secret}"),
            "--api-key",
            "${KEY}",
        ]
        .map(str::to_owned)
    };
    assert_eq!(Redactor::default().words(&words("two words")), words(MASK));
}

#[test]
fn a_private_key_in_a_log_is_masked_on_every_line() {
    let (redactor, mut lines) = (Redactor::default(), Lines::default());
    let (begin, body) = (format!("key is -----BEGIN {}-----", "PRIVATE KEY"), "MIIEvQ".repeat(10));
    let log = [&begin, &body, "AbC=", "-----END PRIVATE KEY-----", "ready"]
        .map(|line| redactor.line(&mut lines, line));
    assert_eq!(log, [begin.as_str(), MASK, MASK, "-----END PRIVATE KEY-----", "ready"]);
}

#[test]
fn the_user_adds_names_and_patterns_and_exempts_names() {
    let list = |items: &[&str]| items.iter().map(|item| item.to_string()).collect::<Vec<_>>();
    let redactor =
        Redactor::new(&list(&["pin", "name"]), &list(&[r"acct-(\d+)", r"\d{16}"]), &list(&["token"]))
            .unwrap();
    let frame = |secret: Value, account: &str| {
        json!({"method": "tools/call", "params": {"name": "pay", "arguments": {
            "cardPin": secret, "name": secret, "spin": 1, "token": "ETH", "card": secret, "note": format!("to acct-{account}"),
        }}})
        .to_string()
    };
    assert_eq!(redactor.frame(&frame(json!(4111111111111111_u64), "77")), frame(json!(MASK), MASK));
    let error = Redactor::new(&[], &list(&["(open"]), &[]).unwrap_err().to_string();
    assert!(error.contains("`(open`") && error.contains("unclosed group"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 2000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_redacted_without_a_panic_and_json_stays_json(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "token", "Cookie", "--password", " ", "=", ":", "\"", "'", "\\", "\\u00", "{", "}", "[", "]", ",", "\n", "é", "😀",
            "?", "1", "://", "@", "Bearer ", "Basic ", "abc1",
        ]), 0..24),
    ) {
        let (text, redactor) = (pieces.concat(), Redactor::default());
        redactor.text(&text);
        redactor.frame(&text);
        let frame = json!({"params": {&text: [&text]}}).to_string();
        prop_assert!(Json::parse(&redactor.frame(&frame)).is_some());
    }
}
