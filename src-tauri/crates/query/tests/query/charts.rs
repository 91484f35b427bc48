use scry_journal::Header;
use scry_query::{Selection, calls, causes, overview, series::SeriesName, timeline};
use scry_recorder::{Store, failure, text};
use serde_json::json;

/// Over two hours, `fast` takes 1 to 100 ms and fails every tenth call; `slow one` has only its handshake.
fn store() -> Store {
    let store = Store::new();
    let mut fast = store.record("fast");
    fast.now.wall_us -= 2 * 3_600_000_000;
    for ms in 1..=100 {
        fast.call("work", json!({}), ms, if ms % 10 == 0 { failure("no") } else { text("yes") });
        fast.pass_ms(ms * 1000);
    }
    let mut slow = store.record("slow one");
    slow.client(json!({"id": 0, "method": "initialize"}));
    slow.pass_ms(9000);
    slow.server(json!({"id": 0, "result": {}}));
    store
}

#[test]
fn percentiles_are_exact_and_leave_out_the_handshake() {
    let store = store();
    let overview = overview::of(&store.indexed(), &Selection::all()).unwrap();
    assert_eq!((overview.totals.calls, overview.totals.errors), (101, 10));
    let latency = overview.totals.latency.unwrap();
    assert_eq!((latency.p50_ms, latency.p90_ms, latency.p99_ms), (50.0, 90.0, 99.0));
    assert_eq!(store.calls(&latency.query).len(), 100);
    let [fast, slow] = &overview.servers[..] else { panic!() };
    assert_eq!(
        (fast.totals.calls, fast.totals.errors, slow.totals.calls, &slow.totals.latency),
        (100, 10, 1, &None)
    );
    assert_eq!(store.calls(&slow.totals.query)[0].server, "slow one");
}

#[test]
fn each_mark_of_the_timeline_opens_exactly_the_calls_that_it_counts() {
    let store = store();
    let traces = store.indexed();
    let count = |query: &str| calls::count(&traces, &Selection::of(query).unwrap()).unwrap().matching as u32;
    for range in ["", "since:3h", "since:30d", "since:2y", "since:50y"] {
        let timeline = timeline::of(&traces, &Selection::of(range).unwrap()).unwrap();
        assert!((20..=102).contains(&timeline.buckets.len()), "{range}: {}", timeline.buckets.len());
        assert_eq!(timeline.buckets.iter().map(|bucket| bucket.calls).sum::<u32>(), 101);
        for bucket in &timeline.buckets {
            assert_eq!(
                (count(&bucket.query), count(&format!("{} status:error", bucket.query))),
                (bucket.calls, bucket.errors)
            );
            for (series, calls) in timeline.servers.iter().zip(&bucket.servers) {
                assert_eq!(count(&format!("{} {}", series.query, bucket.query)), *calls);
            }
        }
    }
}

#[test]
fn an_empty_store_or_an_impossible_range_gives_an_empty_chart() {
    let store = Store::new();
    for range in ["", "since:1h until:2h", "since:9999-01-01", "until:0001-01-01", "since:99999999y"] {
        let selection = Selection::of(range).unwrap();
        let buckets = timeline::of(&store.indexed(), &selection).unwrap().buckets;
        assert!(!buckets.is_empty() && buckets.iter().all(|bucket| bucket.calls == 0), "{range}");
        assert_eq!(overview::of(&store.indexed(), &selection).unwrap().totals.latency, None);
    }
}

#[test]
fn agents_cells_causes_and_transports_each_open_exactly_their_calls() {
    let store = store();
    let mut named = store.record_with(Header { agent: Some("night shift".into()), ..Header::new("fast") });
    named.client(json!({"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "editor"}}}));
    for seconds in [41, 7] {
        named.call("find", json!({}), 5, failure(&format!("403 rate limit, retry in {seconds} s")));
    }
    let overview = overview::of(&store.indexed(), &Selection::all()).unwrap();

    let found = causes::of(&store.indexed(), &Selection::all(), 50).unwrap().causes;
    let causes: Vec<_> = found.iter().map(|cause| (cause.cause.as_str(), cause.calls)).collect();
    assert_eq!(causes, [("no", 10), ("403 rate limit, retry in … s", 2)]);
    let cells: Vec<_> = overview.heat.rows.iter().map(|row| (row.agent.name.as_deref(), row.calls)).collect();
    assert_eq!(cells, [(Some("night shift"), 2), (None, 100)]);
    let periods = overview
        .agents
        .iter()
        .map(|agent| &agent.totals)
        .chain(overview.transports.iter().map(|transport| &transport.totals));
    let marks = periods
        .map(|period| (&period.query, period.calls))
        .chain(overview.heat.rows.iter().map(|row| (&row.query, row.calls)))
        .chain(found.iter().map(|cause| (&cause.query, cause.calls)));
    marks.for_each(|(query, calls)| assert_eq!(store.calls(query).len(), calls as usize, "{query}"));
}

#[test]
fn beyond_the_busiest_few_the_rest_are_one_series_that_opens_exactly_their_calls() {
    let store = Store::new();
    // The least busy has no agent, and two differ only in case.
    for (calls, name) in (1..).zip(["a", "b*", "shop", "d", "e", "f", "g \"h\"", "Shop"]) {
        let agent = (calls > 1).then(|| name.into());
        let mut run = store.record_with(Header { agent, ..Header::new(name) });
        (0..calls).for_each(|_| run.call("work", json!({}), 1, text("fine")));
    }
    let timeline = timeline::of(&store.indexed(), &Selection::all()).unwrap();
    let heat = overview::of(&store.indexed(), &Selection::all()).unwrap().heat;

    let charts = [&timeline.servers, &timeline.agents, &heat.columns];
    let counts = charts.map(|chart| Vec::from_iter(chart.iter().map(|series| series.calls)));
    assert_eq!(counts, [vec![8, 7, 6, 5, 4, 6], vec![8, 7, 6, 5, 4, 1, 5], vec![8, 7, 6, 5, 10]]);
    assert_eq!(charts.map(|chart| chart.last().unwrap().name.clone()), [3, 2, 4].map(SeriesName::Other));
    let cells = heat.rows.iter().flat_map(|row| &row.cells).map(|cell| (&cell.query, cell.calls));
    for (query, calls) in charts.into_iter().flatten().map(|it| (&it.query, it.calls)).chain(cells) {
        assert_eq!(store.calls(query).len(), calls as usize, "{query}");
    }
    let others: u32 = timeline.buckets.iter().map(|bucket| bucket.agents[6]).sum();
    assert_eq!(others, 5);
}

#[test]
fn the_previous_period_is_as_long_as_this_one_and_just_before_it() {
    let store = Store::new();
    for (hours_ago, calls) in [(1, 1), (3, 2), (5, 4)] {
        let mut run = store.record("shop");
        run.now.wall_us -= hours_ago * 3_600_000_000;
        (0..calls).for_each(|_| run.call("work", json!({}), 1, text("fine")));
    }
    let overview = |query| overview::of(&store.indexed(), &Selection::of(query).unwrap()).unwrap();
    assert_eq!((overview("since:2h").totals.calls, overview("since:2h").previous.unwrap().calls), (1, 2));
    assert_eq!(overview("since:4h until:2h tool:work").previous.unwrap().calls, 4);
    assert_eq!(overview("").previous, None);
}
