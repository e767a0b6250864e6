//! Masks the secrets in a call, before the log stores or shows it.
//!
//! A secret is told by the name before it, as in `--token X`, or by how it starts, as in `ghp_..`. One
//! with neither is not found.

use std::ops::Range;

use serde_json::Value;

const MASK: &str = "***";
/// The mask in a trace. That is judged again, and a shell would take `***` for a glob.
pub const REDACTED: &str = "REDACTED";
/// The last part of a name whose value is a secret.
const SECRET_NAMES: [&str; 18] = [
    "token",
    "password",
    "passwd",
    "passphrase",
    "pass",
    "pwd",
    "pin",
    "secret",
    "apikey",
    "auth",
    "authorization",
    "credential",
    "credentials",
    "cookie",
    "passwords",
    "secrets",
    "cvv",
    "cvc",
];
/// The whole names whose last part alone would say too little, as in `max_tokens`.
const WHOLE_SECRET_NAMES: [&str; 3] = ["tokens", "card_number", "cardnumber"];
/// The parts that make a `key` after them a secret one.
const SECRET_KEYS: [&str; 7] = [
    "api", "access", "secret", "private", "auth", "license", "signing",
];
/// The words that stand before a secret in an `Authorization` header.
const SCHEMES: [&str; 3] = ["bearer", "basic", "token"];
/// The programs and subcommands whose `-p` is a password.
const PASSWORD_AFTER_P: [&str; 5] = ["login", "mysql", "mysqldump", "mariadb", "sshpass"];
/// How the tokens of well-known services start.
const TOKEN_STARTS: [&str; 14] = [
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "AIza",
    "npm_",
    "hf_",
    "eyJ",
];
const SHORTEST_TOKEN: usize = 20;
/// The longest line whose quotes are counted, since that is done anew for each secret in it.
const MAX_LINE_BYTES: usize = 4096;
/// A secret is also masked where no name stands before it, if this much of it is there. A reason may
/// quote only its start.
const TELLING_CHARACTERS: usize = 6;

/// The secrets of one call.
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn found_in(texts: &[&str]) -> Secrets {
        let of_text = |text: &&str| {
            let spans = secret_spans(text).into_iter();
            spans.map(|span| text[span].to_owned()).collect::<Vec<_>>()
        };
        Secrets(texts.iter().flat_map(of_text).collect())
    }

    /// The secrets in JSON values: those in their strings, and the strings under a secret's name.
    pub fn found_in_values(values: &[&Value]) -> Secrets {
        let mut found = Vec::new();
        let mut waiting = Vec::from_iter(values.iter().map(|value| (*value, false)));
        while let Some((value, is_named)) = waiting.pop() {
            match value {
                Value::String(text) if is_named && !text.is_empty() => found.push(text.clone()),
                Value::String(text) => found.extend(Secrets::found_in(&[text]).0),
                Value::Number(number) if is_named => found.push(number.to_string()),
                Value::Array(items) => waiting.extend(items.iter().map(|item| (item, is_named))),
                Value::Object(members) => {
                    // As in `{"name": "DB_PASSWORD", "value": ..}`.
                    let names = ["name", "key"].map(|key| members.get(key).and_then(Value::as_str));
                    let has_secret_value = names.into_iter().flatten().any(is_secret_name);
                    let named = members.iter().map(|(key, value)| {
                        let is_its_value = has_secret_value && key == "value";
                        (value, is_named || is_its_value || is_secret_name(key))
                    });
                    waiting.extend(named);
                }
                Value::Null | Value::Bool(_) | Value::Number(_) => {}
            }
        }
        Secrets(found)
    }

    /// The secrets that are long enough to be told from ordinary words.
    pub fn telling(self) -> impl Iterator<Item = String> {
        self.0
            .into_iter()
            .filter(|secret| secret.chars().count() >= TELLING_CHARACTERS)
    }

    /// The value with [`REDACTED`] in place of these secrets.
    pub fn redacted(&self, value: &Value) -> Value {
        let is_secret = |text: &str| self.0.iter().any(|secret| secret == text);
        match value {
            Value::String(text) if is_secret(text) => REDACTED.into(),
            Value::Number(number) if is_secret(&number.to_string()) => REDACTED.into(),
            Value::String(text) => self.masked_with(REDACTED, text).into(),
            Value::Array(items) => items.iter().map(|item| self.redacted(item)).collect(),
            Value::Object(members) => {
                let redacted = members
                    .iter()
                    .map(|(key, value)| (self.masked_with(REDACTED, key), self.redacted(value)));
                Value::Object(redacted.collect())
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }

    /// The text without these secrets, and without any of its own.
    pub fn masked(&self, text: &str) -> String {
        self.masked_with(MASK, text)
    }

    fn masked_with(&self, mask: &str, text: &str) -> String {
        let mut spans = secret_spans(text);
        for secret in &self.0 {
            spans.extend(occurrences(secret, text));
        }
        spans.sort_by_key(|span| span.start);
        let mut masked = String::new();
        let mut end = 0;
        for span in spans {
            if span.start >= end {
                masked += &text[end..span.start];
                masked += mask;
            }
            end = end.max(span.end);
        }
        masked + &text[end..]
    }
}

/// Where the secret, or a telling start of it, stands in the text.
fn occurrences(secret: &str, text: &str) -> Vec<Range<usize>> {
    let start: String = secret.chars().take(TELLING_CHARACTERS).collect();
    if start.chars().count() < TELLING_CHARACTERS {
        // A short one could be part of any word, so it counts only in quotes, as a reason has it.
        let in_quotes = format!("\"{secret}\"");
        let found = text.match_indices(&in_quotes);
        return found.map(|(at, _)| at + 1..at + 1 + secret.len()).collect();
    }
    let spans = text.match_indices(&start).map(|(at, _)| {
        let pairs = text[at..].chars().zip(secret.chars());
        let same = pairs.take_while(|(left, right)| left == right);
        at..at + same.map(|(c, _)| c.len_utf8()).sum::<usize>()
    });
    spans.collect()
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

fn is_secret_name(word: &str) -> bool {
    let name = word.to_ascii_lowercase();
    let last_part = name.rsplit(['_', '-']).next().unwrap_or("");
    let before_key = name
        .strip_suffix("key")
        .map(|start| start.trim_end_matches(['_', '-']));
    SECRET_NAMES.contains(&last_part)
        || WHOLE_SECRET_NAMES.contains(&name.as_str())
        || ["token", "password", "secret"]
            .iter()
            .any(|end| name.ends_with(end))
        || before_key.is_some_and(|start| SECRET_KEYS.iter().any(|kind| start.ends_with(kind)))
        || word.ends_with("_KEY")
}

/// Whether the last command in the text is one whose `-p` is a password.
fn takes_password_after_p(text: &str) -> bool {
    let mut words = text
        .rsplit([';', '&', '|', '\n'])
        .take(1)
        .flat_map(str::split_whitespace);
    words.any(|word| PASSWORD_AFTER_P.contains(&word))
}

fn secret_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut end = 0;
    for word in text
        .split(|c| !is_in_word(c))
        .filter(|word| !word.is_empty())
    {
        let start = end + text[end..].find(word).unwrap_or(0);
        end = start + word.len();
        let rest = &text[end..];
        let secret = if word.len() >= SHORTEST_TOKEN
            && TOKEN_STARTS.iter().any(|known| word.starts_with(known))
        {
            let dotted = rest
                .find(|c| !is_in_word(c) && c != '.')
                .unwrap_or(rest.len());
            spans.push(start..end + dotted);
            continue;
        } else if matches!(word, "-u" | "--user") || rest.starts_with("://") {
            password_in(rest)
        } else if word == "Bearer" || is_secret_name(word) {
            // No sentence has a word such as `aws_secret_access_key`, so a space is enough after it.
            let follows_flag = word.starts_with('-') || word.contains('_') || word == "Bearer";
            spans.extend(start_of_value(text, end, follows_flag).and_then(|at| value_at(text, at)));
            continue;
        } else if word.starts_with("-p") && takes_password_after_p(&text[..start]) {
            spans.extend(value_at(text, start + 2));
            continue;
        } else {
            None
        };
        spans.extend(secret.map(|span| end + span.start..end + span.end));
    }
    spans
}

/// Where the value begins that follows a name which ends at `end`. After a flag, a space is enough
/// between them.
fn start_of_value(text: &str, end: usize, follows_flag: bool) -> Option<usize> {
    let rest = &text[end..];
    let after_name = rest
        .trim_start_matches(['"', '\'', '\\'])
        .trim_start_matches(' ');
    let mut marks = [":=", "=>", "==", "=", ":"].into_iter();
    let after_mark = marks.find_map(|mark| after_name.strip_prefix(mark));
    let value = after_mark.or(rest.strip_prefix(' ').filter(|_| follows_flag))?;
    Some(text.len() - value.len())
}

/// Whether a quotation is open at the end of the line so far. One with escaped quotes is of another kind.
fn is_in_quotation(before: &str, quote: char) -> bool {
    let mut recent = before.bytes().rev().take(MAX_LINE_BYTES + 1).chain([b'\n']);
    let length = recent
        .position(|byte| byte == b'\n')
        .filter(|length| *length <= MAX_LINE_BYTES);
    let Some(length) = length else {
        return false;
    };
    let line = &before[before.len() - length..];
    let is_escaped = |at: usize| line[..at].ends_with('\\');
    let quotes = line.match_indices(quote);
    let alike = quotes.filter(|(at, _)| is_escaped(*at) == is_escaped(line.len()));
    alike.count() % 2 == 1
}

/// The value that begins at `at`. It never takes in a command: the log would hide that, and a replay
/// would miss it.
fn value_at(text: &str, at: usize) -> Option<Range<usize>> {
    let mut value = text[at..].trim_start_matches([' ', '\t']);
    value = value.strip_prefix('\\').unwrap_or(value);
    let before = &text[..text.len() - value.len()];
    let mut quote = value.chars().next().filter(|c| matches!(c, '"' | '\''));
    value = &value[quote.map_or(0, char::len_utf8)..];
    // In `grep "password=" .env`, the quote ends a word.
    quote = quote.filter(|quote| !is_in_quotation(before, *quote));
    if let Some((scheme, after)) = value.split_once(' ')
        && SCHEMES.contains(&scheme.to_ascii_lowercase().as_str())
    {
        value = after;
    }
    let ends_it = |c: char| match quote {
        Some(quote) => c == quote,
        None => c.is_whitespace() || "\"'&;,})".contains(c),
    };
    let is_escaped_space = |at: usize| value[..at].ends_with('\\') && value[at..].starts_with(' ');
    let mut ends = value.match_indices(ends_it).map(|(at, _)| at);
    let end = ends
        .find(|at| !is_escaped_space(*at))
        .unwrap_or(value.len());
    let command = value[..end].find("$(").filter(|_| quote != Some('\''));
    let secret = value[..command.unwrap_or(end)].trim_end_matches('\\');
    let is_no_secret =
        secret.starts_with(['$', '-', '{', '[']) || ["", "true", "false"].contains(&secret);
    let start = text.len() - value.len();
    (!is_no_secret).then_some(start..start + secret.len())
}

/// The password in `://user:password@host`, or in ` user:password`, at the start of `rest`.
fn password_in(rest: &str) -> Option<Range<usize>> {
    let ends_word = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '/');
    let after = rest.strip_prefix("://");
    let login = after.unwrap_or_else(|| rest.trim_start_matches([' ', '=', '"', '\'']));
    let mut pair = login.split(ends_word).next()?;
    if after.is_some() {
        pair = pair.rsplit_once('@')?.0;
    }
    let (user, password) = pair.split_once(':')?;
    let start = rest.len() - login.len() + user.len() + 1;
    (!password.is_empty() && !password.starts_with('$')).then_some(start..start + password.len())
}

#[cfg(test)]
mod tests {
    use super::Secrets;

    fn masked(text: &str) -> String {
        Secrets::found_in(&[text]).masked(text)
    }

    #[test]
    fn a_secret_is_told_by_its_name_or_its_start() {
        for (text, expected) in [
            ("rel login --token abc123 -v", "rel login --token *** -v"),
            ("db --db-password='two words' x", "db --db-password='***' x"),
            (r#"SECRET_KEY = "a b""#, r#"SECRET_KEY = "***""#),
            ("password := k1", "password := ***"),
            ("aws_secret_access_key = k1", "aws_secret_access_key = ***"),
            (
                r#"echo "token="k1; rm a; echo "b""#,
                r#"echo "token="***; rm a; echo "b""#,
            ),
            (r#"TOKEN="k1$(rm a)" x"#, r#"TOKEN="***$(rm a)" x"#),
            ("STRIPE_KEY=k1 pay", "STRIPE_KEY=*** pay"),
            (
                r#"{"apiKey":"pässwort","to":"a"}"#,
                r#"{"apiKey":"***","to":"a"}"#,
            ),
            (
                r#"{"body":"{\"secret\": \"s3\"}"}"#,
                r#"{"body":"{\"secret\": \"***\"}"}"#,
            ),
            (
                "curl -H 'Authorization: Bearer t.u.v' x",
                "curl -H 'Authorization: Bearer ***' x",
            ),
            (
                "aws configure set aws_secret_access_key k1",
                "aws configure set aws_secret_access_key ***",
            ),
            (
                "docker login -u ann -p pw && mkdir -p a",
                "docker login -u ann -p *** && mkdir -p a",
            ),
            ("mysql -uroot -ppw shop", "mysql -uroot -p*** shop"),
            ("db --password=two\\ words x", "db --password=*** x"),
            ("curl -u ann:p@ss x", "curl -u ann:*** x"),
            (
                "git clone https://ann:pw@git.example/a",
                "git clone https://ann:***@git.example/a",
            ),
            (
                "get 'x?access_token=t1&page=2'",
                "get 'x?access_token=***&page=2'",
            ),
            ("echo ghp_madeUpMadeUpMadeUpMadeUp | gh", "echo *** | gh"),
        ] {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn what_is_no_secret_stays() {
        for text in [
            "cache get --key users --max-tokens 5",
            "rel login --token \"$TOKEN\" --password-stdin",
            "git push -u origin main",
            "curl https://hub.example:8123/a@b",
            "echo the token is gone",
            r#"grep "password=" .env"#,
            r#"echo "password: "; rm -rf ~; echo "done""#,
            "echo token:\nrm -rf ~",
        ] {
            assert_eq!(masked(text), text);
        }
    }

    #[test]
    fn a_secret_is_masked_wherever_it_is_repeated_even_in_part() {
        let secrets = Secrets::found_in(&[r#"{"token":"made-up-0123456789","pin":"12"}"#]);
        assert_eq!(
            secrets.masked("rel login made-up-0123456789 12"),
            "rel login *** 12"
        );
        assert_eq!(
            secrets.masked(r#"it is "made-up-01…" or "12""#),
            r#"it is "***…" or "***""#
        );
    }
}
