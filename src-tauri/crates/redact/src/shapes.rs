//! Secrets that can be told by their look, wherever they stand.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{built_in, lines, values};

/// The tokens of services, grouped by what follows their prefix. Each starts a word.
const TOKENS: &[&str] = &[
    concat!(
        r"(?:(?:sk|xai|tvly|pplx|llx|nvapi|xkeysib|xsmtpsib|PMAK|HRKU|BBDC|PMAT|NRAK|NRII|NRAA|GOCSPX|SWMTKN|SWMKEY|dnkey|tskey|BBFF",
        r"|CFPAT|fio-u|tk-us|FLWSECK(?:_TEST)?|sq0(?:atp|csp)|AGE-SECRET-KEY|bedrock-api-key|s-s4t2(?:ud|af))-",
        r"|(?:github_pat|figd|sb_secret|dckr_[op]at|tgp_v1|lsv2_(?:pt|sk)|pcsk|tkn\.v1|pk_[0-9]{6,}|glsa|duffel_(?:test|live))_",
        r"|GR1348941|sha256~|pypi-Ag[EI]|AIza)[A-Za-z0-9_-]{18,}",
    ),
    concat!(
        r"(?:gl(?:pat|dt|wt|rt|rtr|ft|ptt|cbt|imt|oas|soat|ffct|agent)-|pscale_(?:tkn|pw|oauth)_|ya29\.|hv[bsr]\.",
        r"|dp\.(?:pt|st|sa|ct|scim|audit)\.|dt0[a-z][0-9]{2}\.|amzn\.mws\.|ATATT3|ATCTT3|ATBB)",
        r"[A-Za-z0-9_=-][A-Za-z0-9_.=-]{16,}[A-Za-z0-9_=-]",
    ),
    r"(?:[sr]k_(?:live|test|prod)|sm_[aps]at)_[A-Za-z0-9]{12,}",
    concat!(
        r"(?:gh[pousr]|npm|hf|api_org|gsk|ntn|sbp(?:_v0)?|ghs_[0-9]+|whsec|lin_(?:api|oauth)|do[opr]_v1|shp(?:at|ca|pa|ss)|r8|rubygems",
        r"|CLOJARS|pnu|rdme|nf[pcoub]|vc[pkiar]|ph[xsar]|sq[apu]|cf(?:at|ut|k)|shippo_(?:live|test)|bkua|odt|rnd|napi",
        r"|CCIPAT_[A-Za-z0-9]+|sgp(?:_[a-f0-9]{16}|_local)?)_[A-Za-z0-9]{20,}",
    ),
    r"(?:secret_|sk_|AKCp|cmVmdGtu|EZ[AT]K|oy2|IGQVJ|sl\.u\.)[A-Za-z0-9]{40}[A-Za-z0-9_-]*",
    r"(?:dapi|pul-|key-|fc-|SK|cosmo_|_gitlab_session=)[0-9a-fA-F]{32,}",
    r"(?:p8e-|ico-|da2-|API-)[A-Za-z0-9]{26,}",
    r"(?:sntry[su]_|glc_|ops_eyJ|eyJrIjoi|fm[12][ar]?_|fo1_|ABSK)[A-Za-z0-9+/][A-Za-z0-9+/_=-]{32,}",
    r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?-u:\b)",
    r"LTAI[A-Za-z0-9]{12,20}(?-u:\b)",
    r"(?:SG|sk\.eyJ[A-Za-z0-9_-]*|pat[A-Za-z0-9]{14})\.(?:[A-Za-z0-9_-]{16,}\.)?[A-Za-z0-9_-]{20,}",
    r"eyJ[A-Za-z0-9_=-]{8,}\.[A-Za-z0-9_=-]*(?:\.[A-Za-z0-9_=-]*[A-Za-z0-9_-])+",
    r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]+",
    r"[a-z0-9]{36}NRAL",
    r"1000\.[0-9a-f]{32}\.[0-9a-f]{32}",
    r"sl\.[A-Za-z0-9_-]{64,}",
    r"A{21}[A-Za-z0-9]+%[A-Za-z0-9%]{40,}",
    r"1//0[A-Za-z0-9_-]{40,}",
    r"EAA[A-Z][A-Za-z0-9]{56}[A-Za-z0-9_-]*",
    r"A3-[A-Z0-9]{6}-[A-Z0-9-]{29,}",
    r"pat-(?:na|eu)[0-9]-[0-9a-f-]{36}",
    r"v1\.0-[0-9a-f]{24}-[0-9a-f]{40,}",
    r"access_token\$(?:production|sandbox)\$[0-9a-z]+\$[0-9a-f]+",
    // Telegram and Discord bots, Terraform Cloud, Mailchimp, Mailgun, Microsoft Entra and Azure.
    r"(?:bot)?[0-9]{8,10}:AA[A-Za-z0-9_-]{30,}",
    r"[MNO][A-Za-z0-9]{23,25}\.[A-Za-z0-9_-]{6}\.[A-Za-z0-9_-]{27,}",
    r"[A-Za-z0-9]+\.atlasv1\.[A-Za-z0-9_=-]{40,}",
    r"[0-9a-f]{32}-(?:us[0-9]+|[0-9a-f]{8}-[0-9a-f]{8}(?-u:\b))",
    r"[A-Za-z0-9_~.]{3}[78]Q~[A-Za-z0-9_~.-]{31,}",
    r"[A-Za-z0-9]{52}JQQJ99[A-Za-z0-9]{26,}",
];

const SHORTEST_TOKEN: usize = 15;

/// Here only the group is secret.
const SURROUNDED: &[&str] = &[
    // Long, or with a digit, so that "bearer authentication" stays.
    r"(?-u:\b)(?:Bearer|bearer|BEARER) +([A-Za-z0-9._~+/-]{16,}=*|[A-Za-z._~+/-]*[0-9][A-Za-z0-9._~+/-]{2,}=*|[A-Za-z._~+/-]{3,}[0-9]=*)",
    r"(?-u:\b)Basic +([A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]{6,}=+)",
    r"hooks\.(?:slack\.com/(?:services|workflows|triggers)|zapier\.com/hooks/catch)/([A-Za-z0-9/]{12,})",
    r"discord(?:app)?\.com/api/webhooks/([A-Za-z0-9/_-]{20,})",
    r"(?:webhook\.office\.com/webhookb2|outlook\.office\.com/webhook)/([A-Za-z0-9@/_-]{20,})",
    r"api\.telegram\.org/bot([0-9]+:[A-Za-z0-9_-]{20,})",
    r"00D[A-Za-z0-9]{12,15}!([A-Za-z0-9._]{40,})",
    // The hash of a password, as crypt writes it.
    r"(\$(?:2[abxy]|argon2(?:id|i|d)|apr1|[1568y])\$[A-Za-z0-9./+=,$]{20,})",
    // A line of `.pgpass`: host, port, database, user and password.
    r"(?m)[A-Za-z0-9*]:(?:[0-9]{4,5}|\*):(?:\*|[A-Za-z_][A-Za-z0-9_.-]*):(?:\*|[A-Za-z_][A-Za-z0-9_.@-]*):((?:[^ \t\r\n:\\]|\\.)+)\r?$",
    r#"(?i-u:IDENTIFIED (?:WITH [a-z0-9_']+ )?(?:BY|AS)) +(?:'([^'\n]+)'|"([^"\n]+)")"#,
    r"(?i-u:SET PASSWORD FOR) [^ \n]+ *= *'([^'\n]+)'",
    // A URL's password, where the URL is encoded or its slashes are escaped.
    r"%3A%2F%2F[A-Za-z0-9_.-]*%3A((?:[A-Za-z0-9_.~!*-]|%2[0-9A-E])+)%40",
    r#":\\/\\/[A-Za-z0-9_.-]*:([^ \n"/@]+)@"#,
];

/// The same, if the group looks like a password.
const SUGGESTED: &[&str] = &[
    r"(?i-u:IDENTIFIED BY) +([A-Za-z0-9_#$]+)",
    // The last of the arguments of a call that signs in.
    r#"(?:[aA]uth|[lL]ogin|getConnection|Credentials?)(?: ?= ?)?\([^()\n]+, *["']([^"'\n]+)["']\)"#,
];

/// A word also starts after an escape.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| built_in(&format!(r"(?:(?-u:\b)|\\[nrt]|%[23][0-9A-F])(?:{})", TOKENS.join("|"))));
static SURROUNDING: LazyLock<Regex> = LazyLock::new(|| built_in(&SURROUNDED.join("|")));

static SUGGESTING: LazyLock<Regex> = LazyLock::new(|| built_in(&SUGGESTED.join("|")));
static EITHER: LazyLock<Regex> = LazyLock::new(|| built_in(&[SURROUNDED, SUGGESTED].concat().join("|")));

pub(crate) fn find(text: &str, secrets: &mut Vec<Range<usize>>) {
    let is_token_byte = |byte: u8| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'_' | b'-' | b'.' | b'+' | b'/' | b'=' | b'~' | b':' | b'$' | b'%' | b'\\')
    };
    for token in
        lines::runs(text, SHORTEST_TOKEN, is_token_byte).flat_map(|word| TOKEN.find_iter(&text[word]))
    {
        let (Range { start, end }, bytes) = (lines::range_in(text, token.as_str()), text.as_bytes());
        let escape = match bytes[start] {
            b'\\' => 2,
            b'%' => 3,
            _ => 0,
        };
        // By chance, a long stretch of base64 has most short prefixes after one of its signs.
        let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
        let is_encoded = start >= 64 && bytes[start - 64..end].iter().all(is_base64);
        secrets.extend((!is_encoded).then_some(start + escape..end));
    }
    if text.contains([' ', '/', '$', ':', '%', '(']) && EITHER.is_match(text) {
        secrets.extend(
            matches(&SUGGESTING, text).filter(|found| values::is_password_like(&text[found.clone()])),
        );
        // "Basic Responsibilities" is a heading.
        let is_phrase = |found: &Range<usize>| {
            text[..found.start].ends_with("Basic ") && text[found.clone()].split('/').all(values::is_words)
        };
        let ends_ipv6 = |found: &Range<usize>| {
            text[..found.start].ends_with(':') && u16::from_str_radix(&text[found.clone()], 16).is_ok()
        };
        secrets.extend(matches(&SURROUNDING, text).filter(|found| !is_phrase(found) && !ends_ipv6(found)));
    }
}

/// What `pattern` finds secret: the groups that took part in each match, or else the whole match.
pub(crate) fn matches(pattern: &Regex, text: &str) -> impl Iterator<Item = Range<usize>> {
    pattern.captures_iter(text).flat_map(|found| {
        let groups: Vec<_> = found.iter().skip(1).flatten().map(|group| group.range()).collect();
        let whole = groups.is_empty().then(|| found.get_match().range());
        groups.into_iter().chain(whole).filter(|secret| !secret.is_empty())
    })
}
