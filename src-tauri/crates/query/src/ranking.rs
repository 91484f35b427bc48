//! A page in any order but that of time, from blocks.

use scry_db::blocks::{Legend, Point};

use crate::{
    calls::{Page, Sort},
    scan::Scan,
};

/// The ids of the first `wanted` calls, in the order that the page's SQL would give.
pub(crate) fn first(scan: Scan, page: Page, wanted: usize) -> rusqlite::Result<Vec<i64>> {
    let (legend, scan) = scan.with_details().labelled()?;
    let ranks = ranks(&legend, page.sort);
    let (mut found, mut bar) = (Vec::new(), None);
    scan.for_each(|point| {
        // The complement turns the order round. A call without a value comes last either way.
        let place = match value(point, page.sort, &ranks) {
            ..0 => i64::MAX,
            value if page.descending => !value,
            value => value,
        };
        let key = (place, !point.at, !point.id);
        if bar.is_none_or(|bar| key < bar) {
            found.push(key);
            if found.len() == 2 * wanted {
                bar = Some(*found.select_nth_unstable(wanted).1);
                found.truncate(wanted);
            }
        }
    })?;
    found.sort_unstable();
    Ok(found.into_iter().take(wanted).map(|(.., id)| !id).collect())
}

/// Negative if the call has none.
fn value(point: &Point, sort: Sort, ranks: &[i64]) -> i64 {
    match sort {
        Sort::Time => point.at,
        Sort::Duration => point.duration,
        Sort::Size => point.size,
        Sort::Tokens => point.tokens,
        Sort::Server | Sort::Tool => ranks[point.subject],
        Sort::Status => ranks[point.outcome],
        Sort::Agent => ranks[point.caller],
    }
}

/// For each label, the place of its name among all of them, in any case.
fn ranks(Legend { callers, subjects, outcomes, .. }: &Legend, sort: Sort) -> Vec<i64> {
    let names: Vec<Option<&str>> = match sort {
        Sort::Time | Sort::Duration | Sort::Size | Sort::Tokens => Vec::new(),
        Sort::Server => subjects.iter().map(|it| Some(&*it.server)).collect(),
        Sort::Tool => subjects.iter().map(|it| Some(it.name())).collect(),
        Sort::Status => outcomes.iter().map(|it| Some(it.status.word())).collect(),
        Sort::Agent => callers.iter().map(|it| it.agent.as_deref()).collect(),
    };
    let names: Vec<_> = names.into_iter().map(|name| name.map(str::to_ascii_lowercase)).collect();
    let mut sorted = names.clone();
    sorted.sort_unstable();
    let rank = |name: &Option<String>| {
        if name.is_some() { sorted.partition_point(|it| it < name) as i64 } else { -1 }
    };
    names.iter().map(rank).collect()
}
