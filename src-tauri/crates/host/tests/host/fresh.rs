use chrono::{DateTime, SecondsFormat, Utc};
use fastrand::Rng;
use scry_host::{Comparison, Fresh, FreshRules, Window};
use serde_json::{Value, json};

const SECOND: i64 = 1_000_000;
/// When the recording and the replay begin, 40 days apart.
const STARTS: [i64; 2] = [1_790_000_000 * SECOND + 250_000, 1_793_456_789 * SECOND + 100_000];
/// From one call to the next. An agent is slow, and a replay is not.
const PACES: [i64; 2] = [7 * SECOND, 20_000];
const HEX: &str = "0123456789abcdef";
const BASE_36: &str = "0123456789abcdefghijklmnopqrstuvwxyz";
const BASE_62: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const A: &str = "0b9e1c52-7d3a-4f68-9c21-5e8a7b3d4f10";
const B: &str = "6f2d8a91-3c4b-4e75-a0d9-1b7c5e2f8a63";
const X: &str = "d41f7e08-92ab-4c3d-8e65-f0a1b9c7d324";
const Y: &str = "83c5a6d7-e1f0-4b29-b748-2d9e0c6a5f1b";

/// The arguments, the recorded answer and the new one.
type Call = [Value; 3];

#[derive(Default)]
struct Run {
    sent: Vec<Value>,
    same: Vec<bool>,
    /// The recording after an update.
    accepted: Vec<[Value; 2]>,
}

fn window(run: usize, call: i64) -> Window {
    let start = STARTS[run] + PACES[run] * call;
    Window { start, end: start + 5000 }
}

/// A moment within a call, counted from 1.
fn during(run: usize, call: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_micros(window(run, call).start + 2000).unwrap()
}

fn iso(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn play(mut fresh: Fresh, calls: &[Call]) -> Run {
    let (mut run, parse) = (Run::default(), |text: String| serde_json::from_str::<Value>(&text).unwrap());
    for [arguments, recorded, _] in calls {
        fresh.read_request(&arguments.to_string());
        fresh.read_answer(&recorded.to_string());
    }
    fresh.pass(window(0, 0), window(1, 0));
    for (call, at) in calls.iter().zip(1..) {
        let [arguments, recorded, replayed] = call.each_ref().map(Value::to_string);
        run.sent.push(parse(fresh.carry(&arguments)));
        fresh.pass(window(0, at), window(1, at));
        let settled = fresh.settle(&recorded, &replayed);
        let is_same = Comparison::of_json(&recorded, &settled).changes.is_empty();
        run.same.push(is_same);
        run.accepted.push(
            [fresh.rename(&arguments), if is_same { recorded } else { fresh.accept(&settled) }].map(parse),
        );
    }
    run
}

fn replay(calls: &[Call]) -> Run {
    play(Fresh::default(), calls)
}

fn with_rules(fresh: &[&str], stable: &[&str]) -> Fresh {
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(|word| (*word).to_owned()));
    Fresh::new(FreshRules::new(&words(fresh), &words(stable)).unwrap())
}

fn answer(recorded: Value, replayed: Value) -> Call {
    [json!({}), recorded, replayed]
}

fn is_same(recorded: Value, replayed: Value) -> bool {
    replay(&[answer(recorded, replayed)]).same[0]
}

fn random(rng: &mut Rng, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])).collect()
}

fn uuid(rng: &mut Rng) -> String {
    let [a, b, c, d, e] = [8, 4, 3, 3, 12].map(|length| random(rng, HEX, length));
    format!("{a}-{b}-4{c}-{}{d}-{e}", random(rng, "89ab", 1))
}

fn base_36(number: i64) -> String {
    (0..8).rev().map(|at| char::from_digit((number / 36_i64.pow(at) % 36) as u32, 36).unwrap()).collect()
}

const ID_FORMS: usize = 14;

fn id(rng: &mut Rng, form: usize, run: usize) -> String {
    let millis = window(run, 1).start / 1000;
    let crockford = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
    let time = (0..10).rev().map(|at| char::from(crockford.as_bytes()[(millis >> (5 * at) & 31) as usize]));
    match form {
        0 => uuid(rng),
        1 => String::from_iter(time) + &random(rng, crockford, 16),
        2 => random(rng, HEX, 32),
        3 => format!("ord_{}", random(rng, HEX, 8)),
        4 => format!("cus_{}", random(rng, BASE_62, 14)),
        5 => random(rng, &format!("{BASE_62}_-"), 21),
        6 => format!("job-{millis}-{}", random(rng, BASE_36, 9)),
        7 => format!("/tmp/work-{}", random(rng, BASE_62, 6)),
        8 => random(rng, BASE_36, 8),
        9 => base_36(millis) + &random(rng, BASE_36, 9 + 2 * run),
        10 => (((millis - 1_288_834_974_657) << 22) + rng.i64(0..4096)).to_string(),
        11 => (((millis - 1_420_070_400_000) << 22) + rng.i64(0..4096)).to_string(),
        12 => random(rng, &format!("{BASE_62}+/"), 22) + "==",
        _ => format!("note-{}", uuid(rng)),
    }
}

/// In structured content, in JSON inside text, and in prose.
fn shown(place: usize, ids: &[&String]) -> Value {
    let items = Value::from_iter(ids.iter().map(|id| json!({ "id": id })));
    match place {
        0 => items,
        1 => json!({ "text": format!("{items:#}") }),
        _ => json!({ "text": String::from_iter(ids.iter().map(|id| format!("Here is \"{id}\".\n"))) }),
    }
}

#[test]
fn random_ids_of_any_form_are_paired_and_carried_and_any_mix_up_is_a_difference() {
    let (mut rng, mut missed) = (Rng::with_seed(18), Vec::new());
    let rounds = 210;
    for round in 0..rounds {
        let (form, place) = (round % ID_FORMS, round / ID_FORMS % 3);
        let [a, b, x, y, other] = [0, 0, 1, 1, 1].map(|run| id(&mut rng, form, run));
        let request = |id: &String| json!({ "id": id, "uri": format!("note://{id}/text?at={}", id.replace('/', "%2F").replace('+', "%2B").replace('=', "%3D")) });
        let session = |got: &String, listed: &[&String]| {
            replay(&[
                answer(shown(place, &[&a, &b]), shown(place, &[&x, &y])),
                [request(&a), shown(place, &[&a]), shown(place, &[got])],
                [request(&b), shown(0, &[&a, &b]), shown(0, listed)],
            ])
        };
        let run = session(&x, &[&x, &y]);
        if run.same != [true; 3] || run.sent[1..] != [request(&x), request(&y)] {
            missed.push(format!("{a} {x} {b} {y} in {place}: {:?} {}", run.same, run.sent[1]));
            continue;
        }
        for wrong in [&y, &other, &a] {
            assert!(!session(wrong, &[&x, &y]).same[1], "{wrong} passed for {x}");
        }
        for wrong in [[&y, &x], [&x, &x]] {
            assert!(!session(&x, &wrong).same[2], "{wrong:?} passed for {x} and {y}");
        }
        assert!(!is_same(shown(place, &[&a, &b]), shown(place, &[&x, &x])), "two ids became {x}");
        assert!(!is_same(shown(place, &[&a, &a]), shown(place, &[&x, &y])), "{a} became two ids");
    }
    // Two short random names may both read as words.
    assert!(missed.len() <= rounds / 100, "{missed:#?}");
}

#[test]
fn a_change_beside_fresh_values_is_found_and_once_accepted_passes() {
    let mut rng = Rng::with_seed(7);
    for round in 0..45 {
        let [a, x, z] = [0, 1, 1].map(|run| id(&mut rng, round % ID_FORMS, run));
        let (price, more) = (rng.u32(..100_000), rng.u32(1..1000));
        let item = |id: &str, run, price| json!({ "id": id, "at": iso(during(run, 1)), "text": format!("{id} costs {price}") });
        let grown = |id: &str| json!({ "item": item(id, 1, price + more), "seen": iso(during(1, 2)) });
        let calls = |id: &str, recorded: Vec<[Value; 2]>| {
            let answers = recorded.into_iter().zip([item(id, 1, price), grown(id)]);
            Vec::from_iter(answers.map(|([arguments, recorded], new)| [arguments, recorded, new]))
        };
        let recorded = vec![
            [json!({}), item(&a, 0, price)],
            [json!({ "id": a }), json!({ "item": item(&a, 0, price) })],
        ];
        let run = replay(&calls(&x, recorded.clone()));
        assert_eq!(run.same, [true, false], "{a} {x}");
        assert_eq!(run.accepted[1][1]["item"], item(&a, 0, price + more));
        let again = replay(&calls(&z, run.accepted.clone()));
        assert_eq!((again.same, again.accepted), (vec![true, true], run.accepted), "{a} {z}");
    }
}

#[test]
fn what_only_looks_fresh_is_a_difference() {
    let hashes = |length| [1, 2].map(|seed| random(&mut Rng::with_seed(seed), HEX, length));
    let hashed = |length, shown: &dyn Fn(&String) -> Value| hashes(length).each_ref().map(shown);
    for [recorded, replayed] in [
        hashed(64, &|it| json!({ "id": it })),
        hashed(40, &|it| json!(format!("Created {it}"))),
        hashed(32, &|it| json!({ "contentHash": it })),
        hashed(32, &|it| json!(format!("{it}  notes.txt"))),
        hashed(16, &|it| json!(format!("Created it, with checksum {it}"))),
        hashed(12, &|it| json!({ "id": format!("sha256-{it}") })),
        hashed(8, &|it| json!({ "etag": it })),
        hashed(8, &|it| json!(format!("/tmp/dist/app-{it}.js"))),
        [json!({ "id": A.replace("-4f", "-5f") }), json!({ "id": X.replace("-4c", "-5c") })],
        [json!({ "id": A }), json!({ "id": X.to_uppercase() })],
        [json!({ "id": A }), json!({ "id": X.replace('-', "") })],
        [json!({ "id": A }), json!({ "id": "00000000-0000-4000-8000-000000000000" })],
        [json!({ "id": "01ARZ3NDEKTSV4RRFFQ69G5FAV" }), json!({ "id": "01BX5ZZKBKACTAV9WEVGEMMVRZ" })],
        [json!({ "id": "ord_3f9a1c2e" }), json!({ "id": "inv_b7d04e91" })],
        [json!({ "id": "ord_3f9a1c2e" }), json!({ "id": "ord_b7d04e9155aa" })],
        [json!({ "id": "k3x9q2m7z" }), json!({ "id": "undefined" })],
        [json!({ "id": "ord_000123" }), json!({ "id": "ord_456789" })],
        [json!({ "id": "user_alice1" }), json!({ "id": "user_bobby2" })],
        [json!({ "id": "SKU-AB1234" }), json!({ "id": "SKU-XY5678" })],
        [json!({ "id": 48_213_907 }), json!({ "id": 91_570_362 })],
        [json!({ "id": "1038764200548237324" }), json!({ "id": "1038764320186564620" })],
        [json!({ "md5": "1B2M2Y8AsgTpgAmY7PhC/g==" }), json!({ "md5": "XrY7u+Ae7tCTyyK7j1rNww==" })],
        [json!({ "id": "lightbulb" }), json!({ "id": "doorframe" })],
        [json!("rita_flores35"), json!("rita_schmid21")],
        [json!("status_active"), json!("status_closed")],
        [json!("/tmp/report/a"), json!("/tmp/output/a")],
        [json!("opens at 09:30:00"), json!("opens at 09:45:00")],
        [json!({ "price": 19.99 }), json!({ "price": 24.5 })],
        [0, 1].map(|run| json!({ "totalBytes": during(run, 1).timestamp() })),
        [json!("2020-01-01T00:00:00Z"), json!("2020-01-02T00:00:00Z")],
        [json!("2020-01-01T00:00:00.000Z"), json!(iso(during(1, 1)))],
        [json!(iso(during(0, 1))), json!("1970-01-01T00:00:00.000Z")],
        [json!(iso(during(0, 1))), json!(iso(during(1, 1) + chrono::Duration::hours(1)))],
        [json!(iso(during(0, 1))), json!(during(1, 1).to_rfc3339_opts(SecondsFormat::Secs, true))],
        [json!(during(0, 1).timestamp_millis()), json!(during(1, 1).timestamp())],
        [json!(during(0, 1).timestamp_millis()), json!(during(1, 1).timestamp_millis().to_string())],
    ] {
        assert!(!is_same(recorded.clone(), replayed.clone()), "{replayed} passed for {recorded}");
    }
}

#[test]
fn a_value_that_the_client_chose_or_that_both_runs_have_is_not_fresh() {
    let now = [0, 1].map(|run| iso(during(run, 1)));
    for [own, other] in [[A, X], [now[0].as_str(), now[1].as_str()]] {
        assert_eq!(replay(&[[json!({ "id": own }), json!([own]), json!([other])]]).same, [false]);
    }
    // The server's seeded ids last from run to run, and it gives the wrong one.
    assert_eq!(replay(&[answer(json!(A), json!(B)), answer(json!(B), json!(B))]).same, [false, true]);
    assert_eq!(replay(&[answer(json!(A), json!(A)), answer(json!(A), json!(X))]).same, [true, false]);
}

#[test]
fn a_hash_or_a_stable_value_is_not_fresh_in_another_place_that_gives_no_sign() {
    let calls = |name: &str| {
        let [old, new] =
            ["3f9a1c2e77b0", "b7d04e91c5a8"].map(|it| json!({ "text": format!("Created {it}"), name: it }));
        [answer(old, new), [json!("3f9a1c2e77b0"), json!(0), json!(0)]]
    };
    assert!(replay(&calls("owner")).same[0]);
    assert!(!replay(&calls("md5")).same[0]);
    assert!(!play(with_rules(&[], &["owner"]), &calls("owner")).same[0]);
}

#[test]
fn times_of_the_run_are_fresh_in_every_form_and_can_be_recorded_anew() {
    let forms = [
        "%Y-%m-%dT%H:%M:%S%.3fZ",
        "%Y-%m-%dT%H:%M:%S%.6f+00:00",
        "%Y-%m-%d %H:%M:%S",
        "backup-%Y-%m-%dT%H-%M-%S-%3fZ.zip",
        "%Y%m%dT%H%M%SZ",
        "%Y%m%d%H%M%S",
        "%Y-%m-%d",
        "modified: %a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%-m/%-d/%Y, %-I:%M:%S %p",
        "[%H:%M:%S%.3f]",
        "%s",
        "%s%3f",
        "%s%.6f",
    ];
    for form in forms {
        let [recorded, replayed] = [0, 1].map(|run| json!(during(run, 1).format(form).to_string()));
        let run =
            replay(&[answer(recorded.clone(), replayed.clone()), [recorded.clone(), json!(0), json!(0)]]);
        assert_eq!((run.same[0], &run.sent[1]), (true, &replayed), "{form}");
        let accepted = &replay(&[answer(json!(null), replayed.clone())]).accepted[0][1];
        assert_eq!(*accepted, recorded, "{form}");
    }
    // A laptop in one zone, and CI in another.
    let local = during(0, 1) + chrono::Duration::hours(2);
    let javascript = "%a %b %d %Y %H:%M:%S GMT";
    assert!(is_same(
        json!(local.format("%FT%T").to_string()),
        json!(during(1, 1).format("%FT%T").to_string())
    ));
    assert!(is_same(
        json!(format!("{}+0200 (CEST)", local.format(javascript))),
        json!(format!("{}+0000 (UTC)", during(1, 1).format(javascript)))
    ));
}

#[test]
fn a_time_keeps_to_its_event() {
    let at = |run, call| json!(iso(during(run, call)));
    let second = |recorded, replayed| {
        replay(&[answer(at(0, 1), at(1, 1)), answer(at(0, recorded), at(1, replayed))]).same[1]
    };
    assert!(second(1, 1) && second(2, 2));
    assert!(!second(1, 2), "a time of creation that moves on each read");
    assert!(!second(2, 1), "a time of change that stands still");
    let in_seconds = |call| [0, 1].map(|run| json!(during(run, call).timestamp()));
    let calls = [1, 2, 1].map(in_seconds).map(|[recorded, replayed]| answer(recorded, replayed));
    assert_eq!(replay(&calls).same, [true; 3], "a replay does in one second what took many");
}

#[test]
fn the_end_of_a_lifetime_is_fresh_only_if_the_lifetime_is_the_same() {
    let ends = |run, minutes| json!(iso(during(run, 1) + chrono::Duration::minutes(minutes)));
    assert!(is_same(ends(0, 60), ends(1, 60)) && is_same(ends(0, 43_200), ends(1, 43_200)));
    assert!(!is_same(ends(0, 60), ends(1, 30)) && !is_same(ends(0, 2), ends(1, 1)));
    let accepted = replay(&[answer(ends(0, 60), ends(1, 30))]).accepted[0][1].clone();
    assert!(is_same(accepted, ends(1, 30)));
    let stored = json!(["2031-03-01T09:00:00Z", "2020-01-01T10:11:12Z"]);
    assert_eq!(replay(&[answer(json!(null), stored.clone())]).accepted[0][1], stored);
}

#[test]
fn ids_are_found_as_keys_and_in_a_list_that_has_changed() {
    assert!(is_same(json!({ A: "tea", B: "mug" }), json!({ Y: "mug", X: "tea" })));
    assert!(!is_same(json!({ A: "tea", B: "mug" }), json!({ X: "tea", Y: "pot" })));
    let list = |items: &[(&str, &str)]| {
        Value::from_iter(items.iter().map(|(id, name)| json!({ "id": id, "name": name })))
    };
    let run = replay(&[
        answer(list(&[(A, "tea"), (B, "mug")]), list(&[(Y, "mug"), (X, "tea")])),
        [json!([A, B]), json!(0), json!(0)],
    ]);
    assert_eq!((run.same[0], &run.sent[1]), (false, &json!([X, Y])));
}

#[test]
fn a_handle_in_a_new_form_or_place_is_a_difference_and_is_still_carried() {
    for (new, handle) in [(json!({ "id": "note_7" }), "note_7"), (json!({ "note": { "key": X } }), X)] {
        let run = replay(&[
            answer(json!({ "id": A }), new.clone()),
            [json!({ "id": A }), json!("ok"), json!("ok")],
        ]);
        assert_eq!((run.same, &run.sent[1]), (vec![false, true], &json!({ "id": handle })));
        assert_eq!(run.accepted, [[json!({}), new], [json!({ "id": handle }), json!("ok")]]);
    }
}

#[test]
fn temporary_folders_and_moved_roots_are_replaced_whole() {
    let (mac, linux) = ("/var/folders/zx/k2m_9q0n1/T/buildQx7Lp2", "/tmp/build9fRt4W");
    let run =
        replay(&[answer(json!(mac), json!(linux)), [json!(format!("file://{mac}/a b")), json!(0), json!(0)]]);
    assert_eq!((run.same[0], &run.sent[1]), (true, &json!(format!("file://{linux}/a b"))));

    let mut fresh = Fresh::default();
    fresh.move_path("/srv/my shop", "/ci/data");
    let others = ["/srv/my shop2/a", "/srv/my shop.old", "/mnt/srv/my shop"];
    let request = json!(["/srv/my shop/a", "file:///srv/my%20shop", others]);
    let run = play(fresh, &[[request, json!("Wrote to /srv/my shop."), json!("Wrote to /ci/data.")]]);
    assert_eq!((run.same[0], &run.sent[0]), (true, &json!(["/ci/data/a", "file:///ci/data", others])));
}

#[test]
fn the_user_can_declare_and_forbid() {
    let calls = |got: u32| {
        [
            answer(json!({ "no": 1, "text": "took 12 ms" }), json!({ "no": 2, "text": "took 9 ms" })),
            answer(json!({ "no": 2 }), json!({ "no": 3 })),
            [json!({ "no": 1, "limit": 1 }), json!({ "no": 1 }), json!({ "no": got })],
        ]
    };
    let declared = |got| play(with_rules(&["no", r"/took (\d+)/"], &[]), &calls(got));
    assert_eq!((declared(2).same, &declared(2).sent[2]), (vec![true; 3], &json!({ "no": 2, "limit": 1 })));
    assert!(!declared(1).same[2] && !declared(3).same[2]);
    assert_eq!(replay(&calls(2)).same, [false; 3]);
    for stable in ["owner", "/^0b9e/", "/./"] {
        let calls = [answer(json!({ "owner": A }), json!({ "owner": X }))];
        assert_eq!(play(with_rules(&[], &[stable]), &calls).same, [false]);
    }
    assert!(FreshRules::new(&["/(/".into()], &[]).is_err());
}

#[test]
fn any_text_stays_json_and_is_the_same_as_itself() {
    let pieces = [
        "é",
        "\\",
        "\"",
        "\n",
        "%2",
        "/tmp/",
        "tmp.",
        "-",
        "_",
        "日本",
        "{",
        "[1]",
        "1790000000",
        "2026-13-45T99:99",
        "GMT",
        " ",
        A,
        X,
        "a3f9c1d2",
        "id ",
    ];
    let mut rng = Rng::with_seed(3);
    for _ in 0..400 {
        let [one, other] = [(); 2].map(|()| {
            json!(String::from_iter((0..rng.usize(..7)).map(|_| pieces[rng.usize(..pieces.len())])))
        });
        assert!(is_same(one.clone(), one.clone()), "{one}");
        // It parses all that it is given back.
        assert_eq!(replay(&[answer(one.clone(), other.clone()), [one, other.clone(), other]]).sent.len(), 2);
    }
}
