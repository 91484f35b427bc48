//! The time that ages are measured from.

use rusqlite::Connection;

const HOUR_US: i64 = 3_600_000_000;
pub(super) const DAY_US: i64 = 24 * HOUR_US;
/// A leap of the clock up to this may be a holiday, and is believed after a day. A longer one has to last a month.
const PLAUSIBLE_US: i64 = 90 * DAY_US;
const LONG_PROOF_US: i64 = 30 * DAY_US;

/// `now`, unless the clock has leapt ahead. It is believed once it has stayed there for a while, so that a wrong date
/// ages nothing.
pub(super) fn steady(db: &Connection, now: i64) -> rusqlite::Result<i64> {
    let before: (i64, Option<i64>) =
        db.query_row("SELECT clock, leap FROM retention", [], |row| row.try_into())?;
    let after = advance(before, now);
    if after.1 != before.1 || after.0.abs_diff(before.0) > HOUR_US as u64 {
        db.execute("UPDATE retention SET clock = ?, leap = ?", after)?;
    }
    Ok(after.0)
}

fn advance((clock, leap): (i64, Option<i64>), now: i64) -> (i64, Option<i64>) {
    if now <= clock + DAY_US {
        return (now, None);
    }
    // A second wrong date does not vouch for the first.
    let Some(leap) = leap.filter(|leap| (*leap..=leap + PLAUSIBLE_US).contains(&now)) else {
        return (clock, Some(now));
    };
    let proven = leap + if leap - clock > PLAUSIBLE_US { LONG_PROOF_US } else { DAY_US };
    match now - proven {
        ..=0 => (clock, Some(leap)),
        1..=DAY_US => (now, None),
        _ => (leap, Some(now)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hours that ages are measured from, when the clock shows these.
    fn believed(hours: &[i64]) -> Vec<i64> {
        let step = |state: &mut _, hour: &i64| {
            *state = advance(*state, hour * HOUR_US);
            Some(state.0 / HOUR_US)
        };
        hours.iter().scan((0, None), step).collect()
    }

    #[test]
    fn a_leap_of_the_clock_counts_only_once_it_has_lasted_a_day() {
        assert_eq!(believed(&[5, 20, 9000, 9010, 22]), [5, 20, 20, 20, 22]);
        assert_eq!(believed(&[500, 510, 530, 531, 545, 555, 556]), [0, 0, 530, 531, 545, 555, 556]);
        assert_eq!(believed(&[100, 200, 300]), [0, 100, 200]);
        assert_eq!(believed(&[-900, 1, 30, 31]), [-900, -900, 30, 31]);
    }

    #[test]
    fn a_leap_of_years_has_to_last_a_month_and_another_does_not_confirm_it() {
        assert_eq!(believed(&[9000, 9030, 9700, 9730, 9731]), [0, 0, 0, 9730, 9731]);
        assert_eq!(believed(&[9000, 9800, 9830]), [0, 9000, 9830]);
        assert_eq!(believed(&[9000, 90_000, 900_000, 5]), [0, 0, 0, 5]);
    }
}
