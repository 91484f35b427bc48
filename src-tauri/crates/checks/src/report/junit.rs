use super::{Report, Reported};
use crate::{Severity, rules::RULES};

impl Report {
    /// A test case for each rule. Errors fail it, other findings are its output, and a muted one is skipped.
    pub fn junit(&self) -> String {
        let suite = escape(self.server.as_deref().unwrap_or("recorded traffic"));
        let (mut cases, mut failures, mut skipped) = (String::new(), 0, 0);
        for rule in RULES {
            let found: Vec<_> = self.unmuted().filter(|finding| finding.rule == rule.id).collect();
            let details = escape(&found.iter().copied().map(details).collect::<Vec<_>>().join("\n\n"));
            let body = match found.first() {
                Some(first) if rule.severity == Severity::Error => {
                    failures += 1;
                    format!("<failure message=\"{}\">{details}</failure>", escape(&first.message))
                }
                Some(_) => format!("<system-out>{details}</system-out>"),
                None if self.findings.iter().any(|finding| finding.rule == rule.id) => {
                    skipped += 1;
                    "<skipped message=\"muted\"/>".to_owned()
                }
                None => String::new(),
            };
            cases += &format!("    <testcase classname=\"{suite}\" name=\"{}\">{body}</testcase>\n", rule.id);
        }
        let counts = format!("tests=\"{}\" failures=\"{failures}\" errors=\"0\"", RULES.len());
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  \
             <testsuite name=\"{suite}\" {counts} skipped=\"{skipped}\">\n{cases}  </testsuite>\n</testsuites>\n"
        )
    }
}

fn details(finding: &Reported) -> String {
    let Reported { server, message, fix, spec, .. } = finding;
    let frame = finding.frame.as_ref().map_or(String::new(), |frame| format!("\nFrame: {frame}"));
    format!(
        "{} in {server}: {message} ({})\nFix: {fix}\nSpec: {spec}{frame}",
        finding.severity.word(),
        finding.blame()
    )
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // XML cannot hold these, even as references.
            _ if (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}') => {
                escaped.push('\u{fffd}')
            }
            _ => escaped.push(c),
        }
    }
    escaped
}
