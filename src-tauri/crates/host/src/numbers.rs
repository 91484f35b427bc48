//! JSON numbers by their digits, which a float would round.

use scry_wire::json::Json;

use crate::{Error, compare::member_path};

/// serde_json reads no deeper.
const MAX_DEPTH: usize = 128;

/// `1.0` is `1`, and `1e2` is `100`.
pub(crate) fn are_equal(one: &str, other: &str) -> bool {
    decimal(one).is_some_and(|one| Some(one) == decimal(other))
}

/// Refuses JSON text with a number that would reach the server as another.
pub(crate) fn check(what: &'static str, text: &str) -> Result<(), Error> {
    let inexact = Json::parse(text.trim()).and_then(|value| find_inexact("", value, 0));
    inexact.map_or(Ok(()), |path| Err(Error::InexactNumber { what, path }))
}

fn find_inexact(path: &str, value: Json, depth: usize) -> Option<String> {
    match value.text().as_bytes().first()? {
        _ if depth > MAX_DEPTH => None,
        b'{' => {
            let object = value.object();
            object
                .members()
                .find_map(|(key, member)| find_inexact(&member_path(path, key), member, depth + 1))
        }
        b'[' => {
            let mut items = value.items().into_iter().enumerate();
            items.find_map(|(at, item)| find_inexact(&format!("{path}[{at}]"), item, depth + 1))
        }
        b'-' | b'0'..=b'9' => (!survives(value.text())).then(|| path.into()),
        _ => None,
    }
}

fn survives(text: &str) -> bool {
    if !text.contains(['.', 'e', 'E']) {
        return text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok();
    }
    // C prints a float with 17 digits. Its shortest form is still the same float.
    serde_json::from_str::<f64>(text).is_ok_and(|sent| {
        are_equal(text, &serde_json::Value::from(sent).to_string())
            || are_equal(text, &format!("{sent:.16e}"))
    })
}

/// The sign, the digits without zeros at either end, and the power of ten.
pub fn decimal(text: &str) -> Option<(bool, String, i64)> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = format!("{whole}{fraction}");
    let digits = all.trim_end_matches('0');
    if digits.is_empty() {
        return Some((false, String::new(), 0));
    }
    let power = exponent.parse::<i64>().ok()?.checked_add(whole.len() as i64 - digits.len() as i64)?;
    Some((text.starts_with('-'), digits.trim_start_matches('0').into(), power))
}

#[cfg(test)]
mod tests {
    use crate::parse_object;

    #[test]
    fn a_number_is_sent_as_it_is_or_not_at_all() {
        let parse = |number| parse_object("it", &format!(r#"{{"a":[{number}]}}"#));
        for number in
            ["18446744073709551615", "-0", "1.50", "1E3", "0.10000000000000001", "0.9238829120510785"]
        {
            assert!(parse(number).is_ok(), "{number}");
        }
        for number in
            ["18446744073709551616", "0.123456789012345678901", "9007199254740993.0", "1e-400", "1e400"]
        {
            assert!(parse(number).unwrap_err().to_string().contains("`a[0]`"), "{number}");
        }
    }
}
