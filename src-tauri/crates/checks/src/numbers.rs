//! Numbers that do not survive being parsed into a [`serde_json::Value`].

/// The most significant digits that it takes to write any `f64`.
const FLOAT_DIGITS: usize = 17;

/// Whether a JSON text has a number that parsing may round.
pub(crate) fn any_rounded(json: &str) -> bool {
    let (mut in_string, mut escaped) = (false, false);
    let ends_number = |c: char| {
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        in_string || !matches!(c, '0'..='9' | '-' | '.')
    };
    json.split(ends_number).any(is_rounded)
}

fn is_rounded(number: &str) -> bool {
    let digits = match number.contains('.') {
        true => number.trim_matches(['-', '0', '.']),
        false => number,
    };
    digits.bytes().filter(u8::is_ascii_digit).count() > FLOAT_DIGITS
        && number.parse::<i64>().is_err()
        && number.parse::<u64>().is_err()
}
