//! A home folder's path gives away its user's name, so a report has `~` or `$HOME` in its place.

/// Each way in which a home may be spelled, the longest first.
pub struct Homes(Vec<String>);

impl Homes {
    /// This user's, and those that hold `folders`: an imported call was made by someone else.
    pub fn around<'a>(folders: impl IntoIterator<Item = &'a str>) -> Self {
        let own = scry_home::user_home().map(|home| home.to_string_lossy().into_owned()).unwrap_or_default();
        let others = folders.into_iter().filter_map(home_of).map(str::to_owned);
        let mut spellings = Vec::new();
        for home in others.chain([own]) {
            let home = home.trim_end_matches(['/', '\\']);
            if home.len() > 3 {
                // JSON doubles a backslash, and a capture holds JSON in JSON in JSON.
                spellings.extend([1, 2, 4, 8].map(|count| home.replace('\\', &"\\".repeat(count))));
                spellings.extend([
                    home.replace('\\', "/"),
                    home.replace('/', r"\/"),
                    home.replace('/', r"\\/"),
                ]);
            }
        }
        spellings.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        spellings.dedup();
        Self(spellings)
    }

    pub fn hide(&self, text: &str) -> String {
        self.split(text).join("~")
    }

    /// What stands between the homes in `text`.
    pub fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut parts = vec![text];
        for home in &self.0 {
            parts = parts.into_iter().flat_map(|part| split_at_home(part, home)).collect();
        }
        parts
    }
}

fn split_at_home<'a>(text: &'a str, home: &str) -> Vec<&'a str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    // `/root` also ends many a path that is no home.
    let is_common = home.matches(['/', '\\']).count() == 1;
    let (mut parts, mut from) = (Vec::new(), 0);
    for (at, _) in text.match_indices(home) {
        let (before, after) = (&text[..at], &text[at + home.len()..]);
        let goes_on = after.strip_prefix('.').unwrap_or(after).starts_with(is_in_name);
        let is_inner = is_common && before.ends_with(is_in_name) && !before.ends_with(r"\n");
        if !goes_on && !is_inner {
            parts.push(&text[from..at]);
            from = at + home.len();
        }
    }
    parts.push(&text[from..]);
    parts
}

fn home_of(folder: &str) -> Option<&str> {
    let on_drive = folder.get(1..).is_some_and(|rest| rest.starts_with(r":\Users\")).then_some(9);
    let parent = ["/home/", "/Users/"].into_iter().find(|parent| folder.starts_with(parent));
    let name = parent.map(str::len).or(on_drive)?;
    let length = folder[name..].find(['/', '\\']).unwrap_or(folder.len() - name);
    (length > 0).then(|| &folder[..name + length])
}
