//! `${VAR}` and `${VAR:-default}` in a config's entry.

/// Replaces each placeholder in `text`. One without a value stays, and its name is added to `missing`.
pub fn expand(text: &str, lookup: &dyn Fn(&str) -> Option<String>, missing: &mut Vec<String>) -> String {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        let Some((inner, after)) = after.split_once('}') else { break };
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, text)| (name, Some(text)));
        // Cursor and VS Code spell it `${env:VAR}`.
        let name = name.strip_prefix("env:").unwrap_or(name);
        let value = lookup(name).filter(|value| !value.is_empty() || default.is_none());
        expanded.push_str(before);
        match value.as_deref().or(default) {
            Some(value) => expanded.push_str(value),
            None => {
                if is_name(name) && !missing.iter().any(|known| known == name) {
                    missing.push(name.into());
                }
                expanded.push_str(&format!("${{{inner}}}"));
            }
        }
        rest = after;
    }
    expanded + rest
}

/// `text` with a `~` at its start, alone or before a separator, written as the home folder's placeholder.
pub fn from_home(text: &str) -> String {
    match text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator)) {
        Some(rest) => format!("${{userHome}}{rest}"),
        None => text.into(),
    }
}

/// Anything else, such as `${1}` or `${file%.*}`, belongs to a shell script in the arguments.
fn is_name(name: &str) -> bool {
    // Scry reads no file that a config names this way, so the user is asked for its text.
    name.starts_with("file:")
        || (name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_:.-".contains(c)))
}

#[cfg(test)]
mod tests {
    use super::expand;

    fn expanded(text: &str) -> (String, Vec<String>) {
        let lookup = |name: &str| match name {
            "A" => Some("${B}".to_owned()),
            "EMPTY" => Some(String::new()),
            _ => None,
        };
        let mut missing = Vec::new();
        (expand(text, &lookup, &mut missing), missing)
    }

    #[test]
    fn values_and_defaults_are_filled_in_once() {
        let text = "${A}/${env:A}/${A:-x}/${NONE:-y}/${EMPTY:-z}/${EMPTY}/${NONE:-}";
        assert_eq!(expanded(text), ("${B}/${B}/${B}/y/z//".into(), vec![]));
    }

    #[test]
    fn each_unset_name_is_reported_once() {
        assert_eq!(expanded("${X} ${input:key} ${X} ${file:~/key}").1, ["X", "input:key", "file:~/key"]);
    }

    #[test]
    fn shell_syntax_is_left_alone() {
        let text = "$A ${1} ${f%.*} ${open";
        assert_eq!(expanded(text), (text.into(), vec![]));
    }
}
