//! The names that tools have for the model. They are looked up afterwards, never taken apart.

use std::collections::HashSet;

/// Both APIs allow this many letters, digits, `_` and `-`.
const MAX_LENGTH: usize = 64;

/// A tool keeps its name, which its server's instructions use, unless another wants it too.
pub(super) fn for_model(tools: &[(&str, &str)]) -> Vec<String> {
    let plain: Vec<_> = tools.iter().map(|(_, tool)| allowed(tool, MAX_LENGTH)).collect();
    let is_free = |name: &str| !name.is_empty() && plain.iter().filter(|other| *other == name).count() == 1;
    let mut taken: HashSet<_> = plain.iter().filter(|name| is_free(name)).cloned().collect();
    let name = |((server, tool), plain): (&(&str, &str), &String)| {
        if is_free(plain) {
            return plain.clone();
        }
        let qualified = format!("{}__{tool}", allowed(server, MAX_LENGTH / 3));
        let numbered = |number| {
            let suffix = if number == 1 { String::new() } else { format!("_{number}") };
            allowed(&qualified, MAX_LENGTH - suffix.len()) + &suffix
        };
        (1_u32..).map(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    tools.iter().zip(&plain).map(name).collect()
}

fn allowed(name: &str, length: usize) -> String {
    name.chars().take(length).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_tool_gets_a_legal_name_of_its_own() {
        let (long_a, long_b) = ("x".repeat(70) + "a", "x".repeat(70) + "b");
        let tools = [
            ("a", "only"),
            ("a", "read"),
            ("b.c", "read"),
            ("b c", "read"),
            ("d", "a__read"),
            ("a", "größe.get"),
            ("a", &long_a),
            ("a", &long_b),
        ];
        let (cut, numbered) = (format!("a__{}", "x".repeat(61)), format!("a__{}_2", "x".repeat(59)));
        assert_eq!(
            super::for_model(&tools),
            ["only", "a__read_2", "b_c__read", "b_c__read_2", "a__read", "gr__e_get", &cut, &numbered]
        );
    }
}
