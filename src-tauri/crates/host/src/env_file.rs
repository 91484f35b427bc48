//! The variables of an entry's `envFile`.

/// `NAME=value` lines, as editors read them: other lines are skipped, and no value refers to another.
pub fn parse(text: &str) -> Vec<(String, String)> {
    let text = text.replace("\r\n", "\n");
    let (mut variables, mut rest) = (Vec::new(), text.as_str());
    while !rest.is_empty() {
        let (line, next) = rest.split_once('\n').unwrap_or((rest, ""));
        let (name, value) = line.split_once('=').unwrap_or_default();
        let from_value = rest[line.len() - value.len()..].trim_start_matches([' ', '\t']);
        rest = next;
        let name = name.trim().trim_start_matches("export ").trim_start();
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c)) {
            continue;
        }
        let value = match quoted(from_value) {
            Some((value, after)) => {
                rest = after.split_once('\n').map_or("", |(_, next)| next);
                value
            }
            None => value.split('#').next().unwrap_or_default().trim().into(),
        };
        variables.push((name.into(), value));
    }
    variables
}

/// The quoted value that `text` starts with, which may span lines, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let inside = &text[1..];
    let (end, _) =
        inside.match_indices(quote).find(|(at, _)| quote != '"' || !inside[..*at].ends_with('\\'))?;
    let value = match quote {
        '"' => inside[..end].replace("\\n", "\n").replace("\\r", "\r").replace("\\\"", "\""),
        _ => inside[..end].into(),
    };
    Some((value, &inside[end + 1..]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_comments_and_exports_are_read_and_nothing_is_expanded() {
        let text = "# A=0\r\nexport A = one # why\nB=\"a#\\\"b\\nc\"\nnonsense\nKEY='x\r\nY=z' # pem\nC=$A\nD=\nE=\"open";
        let expected =
            [("A", "one"), ("B", "a#\"b\nc"), ("KEY", "x\nY=z"), ("C", "$A"), ("D", ""), ("E", "\"open")];
        assert_eq!(super::parse(text), expected.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
}
