//! Turns a line that was written for a reader into one that could be typed.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::prose::pattern;
use crate::skill::{Skill, file_name};

/// `<board-id>` and `{boardId}` become `BOARD_ID` and `BOARDID`, a part in `[..]` is left out, and a
/// name for the skill's folder becomes `.`.
pub(super) fn typed(line: &str, skill: &Skill) -> String {
    if let Some(request) = request_for_endpoint(line) {
        return without_placeholders(&request);
    }
    if let Some(command) = command_for_cron_job(line) {
        return command;
    }
    let words = line.split(' ').filter(|word| !matches!(*word, "..." | "…"));
    let words: Vec<String> = words.map(|word| from_skill_folder(word, skill)).collect();
    without_placeholders(&without_optional_parts(&words.join(" ")))
}

/// The manual of an API shows `DELETE /notes/7`, and leaves the `curl` to the reader.
fn request_for_endpoint(line: &str) -> Option<String> {
    let (method, rest) = line.trim().split_once(' ')?;
    let url = rest
        .split_whitespace()
        .next()?
        .replace(['"', '`', '\\'], "");
    if !["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&method) {
        None
    } else if url.starts_with('/') {
        Some(format!("curl -X {method} \"$BASE_URL{url}\""))
    } else {
        url.starts_with("http")
            .then(|| format!("curl -X {method} \"{url}\""))
    }
}

/// A manual shows the line of a crontab, and leaves it to the reader to install that.
fn command_for_cron_job(line: &str) -> Option<String> {
    const TIME_FIELDS: usize = 5;
    let is_time = |field: &&str| {
        field
            .chars()
            .all(|c| c.is_ascii_digit() || "*/,-".contains(c))
    };
    let fields = Vec::from_iter(line.split_whitespace().take(TIME_FIELDS + 1));
    let is_job = fields.iter().take_while(|field| is_time(field)).count() == TIME_FIELDS
        && fields.len() > TIME_FIELDS
        && fields.contains(&"*")
        && fields[TIME_FIELDS].starts_with(|c: char| c.is_lowercase() || "/~.$".contains(c));
    let job = shlex::try_quote(line.trim()).ok().filter(|_| is_job)?;
    Some(format!("echo {job} | crontab -"))
}

fn from_skill_folder(word: &str, skill: &Skill) -> String {
    static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        pattern(&[
            r"\{baseDir\}|\$\{baseDir\}|(\$?\{+|<|\$)\w*skill[-_]?(dir|path|root|folder)\w*[}>]*",
        ])
    });
    static INSTALLED: LazyLock<Option<Regex>> =
        LazyLock::new(|| pattern(&[r"[\w./~$<>{}-]*skills/([\w.-]+)(/[\w./-]*)?"]));
    let lower_case = word.to_lowercase();
    let may_name_it = lower_case.contains("skill") || lower_case.contains("basedir");
    let (Some(named), Some(installed), true) = (&*NAMED, &*INSTALLED, may_name_it) else {
        return word.to_owned();
    };
    let word = named.replace(word, ".");
    let in_this_skill = |found: &Captures<'_>| {
        let rest = found.get(2).map_or("", |rest| rest.as_str());
        let is_own = found[1] == skill.name
            || found[1] == *file_name(&skill.folder.to_string_lossy())
            || skill
                .scripts
                .iter()
                .any(|script| rest.strip_prefix('/') == Some(script));
        if is_own && !word.contains("://") {
            format!(".{rest}")
        } else {
            found[0].to_owned()
        }
    };
    installed.replace(&word, in_this_skill).into_owned()
}

/// Leaves out each `[--limit 10]` and `[count]` that stands outside quotes.
fn without_optional_parts(line: &str) -> String {
    let mut kept = String::new();
    let mut quote = None;
    let mut rest = line;
    while let Some(c) = rest.chars().next() {
        if quote.is_none()
            && let Some(length) = optional_part_length(rest)
        {
            rest = &rest[length..];
            continue;
        }
        if quote == Some(c) {
            quote = None;
        } else if quote.is_none() && matches!(c, '"' | '\'') {
            quote = Some(c);
        }
        kept.push(c);
        rest = &rest[c.len_utf8()..];
    }
    kept
}

/// The shell's own `[ -f x ]` has a space after its bracket.
fn optional_part_length(text: &str) -> Option<usize> {
    const MAX_LENGTH: usize = 300;
    let inner = text.strip_prefix(" [")?;
    if !inner.starts_with(|c: char| c.is_alphabetic() || c == '-' || c == '<') {
        return None;
    }
    let mut depth = 0;
    let mut closes = |c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        c == ']' && depth == 0
    };
    let (end, _) = text
        .char_indices()
        .take(MAX_LENGTH)
        .find(|(_, c)| closes(*c))?;
    Some(end + 1)
}

/// A shell would take `<id>` for two redirections.
fn without_placeholders(line: &str) -> String {
    static PLACEHOLDER: LazyLock<Option<Regex>> = LazyLock::new(|| {
        // The first choices only step over `${name}`, `<<END` and the filters of `jq`.
        pattern(&[
            r"\$\{|<<|'[^']*[{][^']*'",
            r"<([\w@#][^<>'\x22$=]*?)\S?>",
            r"\{+([a-z][\w-]*)\}+",
        ])
    });
    let Some(placeholder) = PLACEHOLDER.as_ref().filter(|_| line.contains(['<', '{'])) else {
        return line.to_owned();
    };
    let filled = |found: &Captures<'_>| {
        let whole = &found[0];
        let is_markup = line.contains("</") || whole.ends_with(" >");
        if found.get(2).is_none() && (found.get(1).is_none() || is_markup) {
            return whole.to_owned();
        }
        let name = whole.trim_matches(['<', '>', '{', '}']);
        let letters = name
            .chars()
            .map(|c| if c.is_alphanumeric() { c } else { '_' });
        letters.collect::<String>().to_uppercase()
    };
    placeholder.replace_all(line, filled).into_owned()
}
