use super::Report;

impl Report {
    pub fn markdown(&self) -> String {
        let subject = self.server.as_deref().map_or("recorded traffic".to_owned(), escape);
        let mut text = format!("# MCP checks: {subject}\n\n{}.", self.summary());
        if !self.protocol_versions.is_empty() {
            text += &format!(" Protocol {}.", escape(&self.protocol_versions.join(" and ")));
        }
        text.push('\n');
        for finding in self.unmuted() {
            let server = if self.server.is_none() {
                format!(" in {}", escape(&finding.server))
            } else {
                String::new()
            };
            text += &format!(
                "\n## {}\n\n**{}** [{}]({}){server}, {}\n\n{}.\n\n**Fix:** {}\n",
                finding.title,
                finding.severity.word(),
                finding.rule,
                finding.spec,
                finding.blame(),
                prose(&finding.message),
                finding.fix,
            );
            if let Some(frame) = &finding.frame {
                // Unlike a fence, an indented block cannot be closed from inside.
                let cut = if finding.frame_cut { " […]" } else { "" };
                text += &format!("\n    {}{cut}\n", frame.replace(char::is_control, " "));
            }
        }
        text
    }
}

/// Keeps a message's code spans. A name with a backtick in it shifts them, and is escaped all the same.
fn prose(message: &str) -> String {
    let parts: Vec<_> = message.split('`').collect();
    let render = |(at, part): (usize, &&str)| {
        let is_code = at % 2 == 1 && at + 1 < parts.len() && !part.is_empty();
        // The spaces keep two spans that touch from reading as one run of backticks.
        let apart = if at > 1 && parts[at - 1].is_empty() { " " } else { "" };
        if is_code { format!("{apart}`{}`", part.replace(char::is_control, " ")) } else { escape(part) }
    };
    parts.iter().enumerate().map(render).collect()
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\`*_[]<>&!#|~@:".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}
