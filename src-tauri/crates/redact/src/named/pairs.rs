//! A name and its value as two things side by side: XML's elements and attributes, and `name:` followed by `value:`
//! in Kubernetes, Terraform, CloudFormation and code.

use std::sync::LazyLock;

use regex::Regex;

use super::{Mention, code};
use crate::{
    built_in,
    lines::{first_line, first_word, quoted},
    names::Kind,
    shapes,
};

/// How far after its name a value is looked for.
const REACH: usize = 512;

/// What may stand between two lines: the first one's end, and the second one's prefix.
const BREAK: &str = r"(?:[ \t]*\r?\n(?:[^\n<=]*[0-9](?:\t|→|[:|-]|Z ))?[ \t+#-]*)";

/// From the end of a name to its value, in markup.
static TO_CONTENT: LazyLock<Regex> = LazyLock::new(|| {
    let gap = format!("{BREAK}?[ \t]*");
    built_in(&format!(
        r#"^(?:</[A-Za-z:-]+>{gap}<(?:[a-z-]*value|Value|string|td)[^<>]*>|["']?(?: [^<>]*[^<>/])?>(?:{gap}<value>)?){gap}(?:<!\[CDATA\[)?"#
    ))
});

/// From the end of a name to the value of the attribute or member that goes with it.
static TO_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    let other = r#"(?:type|description|sensitive|id|class|name)["']? *[:=] *(?:"[^"\n]*"|[A-Za-z]+),?"#;
    let gap = format!("[ ,;{{]*{BREAK}*");
    built_in(&format!(
        r#"^\\*["']?{gap}(?:["']?{other}{gap})*\\*["']?(?:(?:[a-z]+:)?[vV]alue|ParameterValue|default)\\*["']? *(?:=>|[:=]) *"#
    ))
});

/// From a value that comes first to the start of its name. A dash between them would start the next item of a list.
static FROM_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"(?-u:\b)value *[:=] *(?:"([^"\n]+)"|([^ \n"]+)),?(?: +|\r?\n(?:[^\n]*[0-9][\t→:])?[ +]+)(?:name|key) *[:=] *"?$"#,
    )
});

pub(super) fn read<'a>(mention: &Mention<'a>) -> Option<&'a str> {
    let Mention { ahead, after, .. } = *mention;
    let near = &after[..after.floor_char_boundary(REACH)];
    // The name may be the end of a path or of a qualified name.
    let opener = ahead.trim_end_matches(|c: char| c.is_alphanumeric() || "/:._-".contains(c));
    let opener = if opener.ends_with(['<', '>', '"', '\'']) { opener } else { ahead };
    let label = opener.trim_end_matches(['"', '\'', '\\', ' ', ':', '=', '>']).to_ascii_lowercase();
    let is_named = ["name", "key", "variable", "type", "id"].iter().any(|word| label.ends_with(word));
    if is_named && let Some(gap) = TO_VALUE.find(near) {
        let rest = &after[gap.end()..];
        return quoted(rest).or_else(|| {
            let line = first_line(&near[gap.end()..]).trim_end();
            let value = if gap.as_str().contains('\n') { line } else { first_word(line) }
                .trim_end_matches([',', '}']);
            let is_code = code::is_member(value) || code::is_template(line) || value.contains('(');
            (!is_code && !value.starts_with(['|', '>', '{', '['])).then_some(value)
        });
    }
    let behind =
        &mention.before[mention.before.ceil_char_boundary(mention.before.len().saturating_sub(REACH))..];
    if is_named && let Some(value) = shapes::matches(&FROM_VALUE, behind).next() {
        return Some(&behind[value]);
    }
    let is_tag = opener.ends_with('<') && !ahead.ends_with('/') && mention.kind != Kind::Possible;
    let is_cell = opener.ends_with("<td>") && after.starts_with("</");
    if !(is_tag || is_cell || (is_named && opener.contains('<'))) {
        return None;
    }
    let gap = TO_CONTENT.find(near)?;
    let rest = &after[gap.end()..];
    let (content, closing) = match gap.as_str().ends_with('[') {
        true => rest.split_once("]]>")?,
        false => rest.split_at(rest.find('<')?),
    };
    // `<token>` in a usage line has no end tag of its own.
    let own_end = closing.strip_prefix("</").map(|tag| tag.split('>').next().unwrap_or(tag));
    let is_closed = own_end.is_some_and(|tag| !is_tag || tag.ends_with(mention.name) || tag == "value");
    let value = content.trim();
    let is_page_text = (is_cell || !is_tag && !gap.as_str().contains("alue") && ahead.contains("class="))
        && !super::is_secret_beside(mention.kind, value);
    (is_closed && !is_page_text).then_some(value)
}
