//! Times as servers write them: read, and written again in the same form.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

pub(super) const SECOND: i64 = 1_000_000;
pub(super) const MINUTE: i64 = 60 * SECOND;
pub(super) const DAY: i64 = 24 * 60 * MINUTE;
const MILLISECOND: i64 = 1000;

pub(super) const FORMS: [&str; 9] = [
    // ISO 8601, then as it is written in a file's name.
    "[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]{1,9})?)?(?:Z| UTC| ?[+-][0-9]{2}:?[0-9]{2})?",
    "[0-9]{4}-[0-9]{2}-[0-9]{2}[T_][0-9]{2}-[0-9]{2}-[0-9]{2}(?:[.-][0-9]{3}Z|Z)?",
    r"20[0-9]{6}(?:[T_-][0-9]{6}Z?|[0-9]{6}(?-u:\b))",
    "[0-9]{4}-[0-9]{2}-[0-9]{2}",
    // JavaScript's `toString` and `toUTCString`.
    r"[A-Z][a-z]{2} [A-Z][a-z]{2} [0-9]{2} [0-9]{4} [0-9:]{8} GMT[+-][0-9]{4}(?: \([A-Za-z0-9 +:-]{1,60}\))?",
    "[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{8} GMT",
    // Its `toLocaleDateString` and `toLocaleTimeString` as Node.js has them by default, and a log's time of day.
    "[0-9]{1,2}/[0-9]{1,2}/[0-9]{4}",
    r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?: [AP]M|\.[0-9]{3})?",
    // Since 1970, in seconds or in thousandths, millionths or billionths of them.
    r"[12][0-9]{9}(?:\.[0-9]{1,9}|(?:[0-9]{3}){1,3})?",
];

const JAVASCRIPT: &str = "%a %b %d %Y %H:%M:%S";
const US_DATE: &str = "%-m/%-d/%Y";
const HTTP: &str = "%a, %d %b %Y %H:%M:%S";
/// The length of a time in each of those.
const JAVASCRIPT_LENGTH: usize = 24;
const HTTP_LENGTH: usize = 25;

#[derive(Clone)]
pub(super) struct Time {
    /// In microseconds. Without a zone, it is read as UTC.
    pub at: i64,
    /// What its last digit counts, but at least a millisecond.
    pub step: i64,
    /// Of its zone from UTC, if it has one.
    pub offset: Option<i64>,
    form: Form,
    /// How many digits it has for parts of a second.
    fraction: usize,
}

#[derive(Clone, PartialEq)]
enum Form {
    /// With its punctuation, and the kind of its zone.
    Iso(String),
    JavaScript,
    Http,
    UsDate,
    /// With its format. Its `at` counts from midnight.
    TimeOfDay(&'static str),
    Epoch {
        has_point: bool,
    },
}

impl Time {
    /// `text` has one of the [`FORMS`].
    pub fn parse(text: &str) -> Option<Self> {
        let worded = |length, format, offset: i64, form| {
            let local = NaiveDateTime::parse_from_str(text.get(..length)?, format).ok()?;
            let at = local.and_utc().timestamp_micros() - offset;
            Some(Self { at, step: SECOND, offset: Some(offset), form, fraction: 0 })
        };
        if text.ends_with("GMT") {
            worded(HTTP_LENGTH, HTTP, 0, Form::Http)
        } else if let Some((_, zone)) = text.split_once("GMT") {
            worded(JAVASCRIPT_LENGTH, JAVASCRIPT, offset(zone.get(..5)?)?, Form::JavaScript)
        } else if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
            && (text.len() != 14 || text.contains('.'))
        {
            let digits = digits(text);
            let (seconds, fraction) = digits.split_at_checked(10)?;
            Some(Self {
                at: seconds.parse::<i64>().ok()? * SECOND + micros(fraction),
                step: if fraction.is_empty() { SECOND } else { MILLISECOND },
                offset: Some(0),
                form: Form::Epoch { has_point: text.contains('.') },
                fraction: fraction.len(),
            })
        } else if text.contains('/') {
            let at = NaiveDate::parse_from_str(text, US_DATE)
                .ok()?
                .and_time(NaiveTime::MIN)
                .and_utc()
                .timestamp_micros();
            Some(Self { at, step: DAY, offset: None, form: Form::UsDate, fraction: 0 })
        } else if text.find(':').is_some_and(|at| at <= 2) {
            let (format, step) = match () {
                () if text.ends_with('M') => ("%-I:%M:%S %p", SECOND),
                () if text.contains('.') => ("%H:%M:%S%.3f", MILLISECOND),
                () => ("%H:%M:%S", SECOND),
            };
            let at = (NaiveTime::parse_from_str(text, format).ok()? - NaiveTime::MIN).num_microseconds()?;
            Some(Self { at, step, offset: None, form: Form::TimeOfDay(format), fraction: 0 })
        } else {
            Self::iso(text)
        }
    }

    fn iso(text: &str) -> Option<Self> {
        let sign = text.find(':').and_then(|colon| Some(colon + text[colon..].find(['+', '-'])?));
        let (local, zone) = text.split_at(sign.unwrap_or(text.len()));
        let offset =
            if zone.is_empty() { local.ends_with(['Z', 'C']).then_some(0) } else { Some(offset(zone)?) };
        let digits = digits(local);
        let field =
            |start: usize, length| digits.get(start..start + length).map_or(Ok(0), str::parse::<u32>).ok();
        let day = NaiveDate::from_ymd_opt(field(0, 4)?.cast_signed(), field(4, 2)?, field(6, 2)?)?;
        let whole = day.and_hms_opt(field(8, 2)?, field(10, 2)?, field(12, 2)?)?;
        let fraction = digits.get(14..).unwrap_or_default();
        let punctuation = local.chars().chain(zone.chars().skip(1)).filter(|c| !c.is_ascii_digit());
        Some(Self {
            at: whole.and_utc().timestamp_micros() + micros(fraction) - offset.unwrap_or(0),
            step: match digits.len() {
                8 => DAY,
                12 => MINUTE,
                14 => SECOND,
                _ => MILLISECOND,
            },
            offset,
            form: Form::Iso(punctuation.chain(zone.chars().take(1).map(|_| '+')).collect()),
            fraction: fraction.len(),
        })
    }

    pub fn is_time_of_day(&self) -> bool {
        matches!(self.form, Form::TimeOfDay(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.form, Form::Epoch { .. })
    }

    /// Some languages drop a fraction's last zeros, so only a change between the usual lengths is one of form.
    pub fn has_form_of(&self, other: &Self) -> bool {
        let is_usual = self.fraction.is_multiple_of(3) && other.fraction.is_multiple_of(3);
        let is_float = self.form == Form::Epoch { has_point: true };
        self.form == other.form && (self.fraction == other.fraction || !is_usual || is_float)
    }

    /// `text`, which this was read from, at another time.
    pub fn written(&self, text: &str, at: i64) -> Option<String> {
        let local = DateTime::from_timestamp_micros(at + self.offset.unwrap_or(0))?;
        let (digits, count) = match (&self.form, self.step) {
            (Form::JavaScript, _) => {
                return Some(format!("{}{}", local.format(JAVASCRIPT), &text[JAVASCRIPT_LENGTH..]));
            }
            (Form::Http, _) => return Some(format!("{}{}", local.format(HTTP), &text[HTTP_LENGTH..])),
            (Form::UsDate, _) => return Some(local.format(US_DATE).to_string()),
            (Form::TimeOfDay(format), _) => return Some(local.format(format).to_string()),
            (Form::Epoch { .. }, _) => (local.format("%s%9f"), usize::MAX),
            (Form::Iso(_), MINUTE) => (local.format("%Y%m%d%H%M"), usize::MAX),
            (Form::Iso(_), _) => (local.format("%Y%m%d%H%M%S%9f"), 14 + self.fraction),
        };
        let digits = digits.to_string();
        let mut digits = digits.chars().take(count);
        Some(text.chars().map(|c| if c.is_ascii_digit() { digits.next().unwrap_or(c) } else { c }).collect())
    }
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

fn micros(fraction: &str) -> i64 {
    format!("{fraction:0<6.6}").parse().unwrap_or(0)
}

/// Of `+02:00` or `-0530`.
fn offset(zone: &str) -> Option<i64> {
    let clock: i64 = digits(zone).parse().ok()?;
    Some((clock / 100 * 60 + clock % 100) * if zone.starts_with('-') { -MINUTE } else { MINUTE })
}
