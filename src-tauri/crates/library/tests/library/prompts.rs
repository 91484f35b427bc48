use scry_library::template::{self, Values};

use crate::*;

fn values(pairs: &[(&str, &str)]) -> Values {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

#[test]
fn a_template_is_saved_only_if_it_parses_and_matches_its_arguments() {
    let library = Fixture::new();
    for (content, names, expected) in [
        ("ok\n{% if a %}", &["a"][..], "line 2 of the template: syntax error"),
        ("{{ a }} {{ b }}", &["a"], "the template uses `b`, which its arguments do not declare"),
        ("{{ a }}", &["a", "b"], "the arguments declare `b`, which the template does not use"),
        ("{{ a }}", &["a", "a"], "the argument `a` is declared twice"),
        ("{{ a }}", &["a-b"], "`a-b` cannot name an argument"),
        ("{% include '/etc/passwd' %}", &[], "unknown statement include"),
    ] {
        let message = library.add_prompt("p", content, names).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    library
        .add_prompt("p", "{% for n in range(2) %}{% set m = n %}{{ m }}{{ loop.index }}{% endfor %}", &[])
        .unwrap();
}

#[test]
fn rendering_is_strict_and_values_stay_text() {
    let render =
        |given| template::render("{{ a }}{% if b %}!{% endif %}\n", &arguments(&["a", "b?"]), &values(given));
    assert_eq!(render(&[("a", "<{{ b }}>")]).unwrap(), "<{{ b }}>\n");
    assert_eq!(render(&[("b", "x")]).unwrap_err().message, "the prompt needs a value for `a`");
    assert_eq!(
        render(&[("c", "x")]).unwrap_err().message,
        "`c` is not an argument of this prompt. It takes `a`, `b`"
    );
    assert!(template::render("{{ a.b }}", &arguments(&["a"]), &values(&[("a", "x")])).is_err());
}

#[test]
fn rendering_is_bounded() {
    let doubling = |seed, step| {
        format!(
            "{{% set n = namespace(v={seed}) %}}{{% for i in range(99999) %}}{{% set n.v = {step} %}}{{% endfor %}}{{{{ n.v }}}}"
        )
    };
    for source in [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}".to_owned(),
        "{{ 'x' * 2000000 }}".to_owned(),
        "{{ ('x' * 99999999)|length }}".to_owned(),
        "{{ 'a\nb'|indent(99999999999) }}".to_owned(),
        "{{ '%99999999999s'|format('a') }}".to_owned(),
        "{{ [1]|batch(99999999999, 0)|list }}".to_owned(),
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}".to_owned(),
        doubling("'x'", "n.v ~ n.v"),
        doubling("[]", "[n.v]"),
        format!("{{{{ {} }}}}", "(".repeat(900)),
        format!("{{{{ x{} }}}}", "~x".repeat(130_000)),
        format!("{{% if x %}}{}{{% endif %}}", "{%elif x%}".repeat(25_000)),
    ] {
        assert!(template::render(&source, &[], &Values::new()).is_err(), "{source:.80}");
    }
}

#[test]
fn a_preview_renders_unfinished_text_and_says_what_is_missing() {
    let preview = template::preview(
        "{{ a }} {{ b }} {{ c }}{{ d }}",
        &arguments(&["a", "b", "d?", "e"]),
        &values(&[("a", "1")]),
    );
    assert_eq!(preview.text.unwrap(), "1 ‹b› ‹c›");
    assert_eq!((preview.undeclared, preview.unused), (strings(&["c"]), strings(&["e"])));
    assert!(preview.problem.unwrap().message.contains("`c`"));
    assert_eq!(template::preview("\n{{ a", &[], &Values::new()).problem.unwrap().line, Some(2));
}
