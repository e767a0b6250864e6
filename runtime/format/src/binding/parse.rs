//! Reads the text of a binding into a [`Template`]. Each error is a message for the author.

use super::glob::{choices, split_unescaped, unescaped};
use super::{Binding, Flag, Glob, Piece, ProgramRule, Target, Template, ToolName, Word};
use crate::spelling::is_identifier;

/// The method of an `http` binding that matches every request to its URL.
pub const ANY_METHOD: &str = "ANY";
const NO_TEMPLATE: &str = "a binding to what a call does has no template";

impl Binding {
    /// The calls that this binding matches, or what is wrong with its text. A variable that starts a
    /// URL is taken for a host of its own.
    pub fn template(&self) -> Result<Template, String> {
        self.template_with(&|_| None)
    }

    /// The same, given the value of the variable that starts its URL.
    pub fn template_with(
        &self,
        value_of: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Template, String> {
        match self {
            Binding::Script { path, template, .. } => {
                let arguments = template.as_deref().unwrap_or("...");
                parse_arguments(Target::Script(path.clone()), arguments)
            }
            Binding::Command { template, .. } => parse_command(template),
            Binding::Http { method, url, .. } => parse_url(method, url, value_of),
            Binding::Tool { name, .. } => parse_tool(name),
            Binding::Activity(_) => Err(NO_TEMPLATE.to_owned()),
        }
    }

    /// The calls that one pattern after its `except` matches. For a script the pattern may leave out
    /// the script's name, and for a request the method.
    pub fn exception(
        &self,
        pattern: &str,
        value_of: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Template, String> {
        let template = match self {
            Binding::Script { path, .. } => {
                let (first, rest) = first_word(pattern);
                let names_script = first.rsplit('/').next() == path.rsplit('/').next();
                let arguments = if names_script { rest } else { pattern };
                parse_arguments(Target::Script(path.clone()), arguments)
            }
            Binding::Command { .. } => parse_command(pattern),
            Binding::Http { .. } => parse_request(pattern, value_of),
            Binding::Tool { .. } => parse_tool(pattern),
            Binding::Activity(_) => Err(NO_TEMPLATE.to_owned()),
        };
        template.map(Template::without_arguments)
    }
}

impl ProgramRule {
    /// The calls that one pattern after its `except` matches: command lines, or requests. Where the
    /// line is for several programs, a bare name stands for every call of that one.
    pub fn exception(
        &self,
        pattern: &str,
        value_of: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Template, String> {
        let (_, rest) = first_word(pattern);
        if url_of_exception(pattern).is_some() {
            return parse_request(pattern, value_of).map(Template::without_arguments);
        }
        let mut template = parse_command(pattern)?.without_arguments();
        template.open |= rest.is_empty() && template.target != Target::Programs(self.names()?);
        Ok(template)
    }
}

/// The URL in a pattern after an `except`, if that is one for requests: a URL, perhaps after a method.
fn url_of_exception(pattern: &str) -> Option<&str> {
    let (first, rest) = first_word(pattern);
    let is_method = first.chars().all(|c| c.is_ascii_uppercase());
    let url = if is_method { rest } else { first };
    (url.contains("://") || base_variable(url).is_some()).then_some(url)
}

/// The variable that the URL of such a pattern starts with.
pub(crate) fn variable_of_exception(pattern: &str) -> Option<&str> {
    base_variable(url_of_exception(pattern)?).map(|(name, _)| name)
}

/// The first word, and what follows the space after it.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (first, rest.trim_start())
}

/// The programs that a word names, without their folders.
pub(super) fn program_names(word: &str) -> Result<Vec<Glob>, String> {
    let file_name = |path: &str| Glob::parse(path.rsplit('/').next().unwrap_or(path));
    Ok(choices(word)?.into_iter().map(file_name).collect())
}

fn parse_command(text: &str) -> Result<Template, String> {
    let (program, arguments) = first_word(text);
    if program.is_empty()
        || program.starts_with(['-', '['])
        || program.contains('{')
        || matches!(program, "..." | "**")
    {
        return Err("a command starts with the name of its program".to_owned());
    }
    parse_arguments(Target::Programs(program_names(program)?), arguments)
}

fn parse_tool(name: &str) -> Result<Template, String> {
    if name.is_empty() || name.contains(['{', '}', ' ']) {
        let advice = "a tool is named as `server/tool`, and its whole input fills `args`";
        return Err(advice.to_owned());
    }
    Ok(Template {
        target: Target::Tools(ToolName::parse_choices(name)?),
        ..Template::default()
    })
}

/// Reads what follows the name of a program or a script, such as `send {to} [--memo {memo}] ...`.
fn parse_arguments(target: Target, text: &str) -> Result<Template, String> {
    let mut template = Template {
        target,
        ..Template::default()
    };
    let mut in_brackets = false;
    // Whether the last token was a flag with no `=`, so that a word after it is its value.
    let mut flag_awaits_value = false;
    for mut token in text.split_whitespace() {
        if template.open {
            return Err("`...` must come last".to_owned());
        }
        if let Some(rest) = token.strip_prefix('[') {
            if in_brackets {
                return Err("optional parts do not nest; close the first `[`".to_owned());
            }
            token = rest;
            in_brackets = true;
            flag_awaits_value = false;
        }
        let optional = in_brackets;
        let mut closes_bracket = false;
        let repeats = in_brackets && token.ends_with("]...");
        let closing = if repeats { "]..." } else { "]" };
        if in_brackets && let Some(rest) = token.strip_suffix(closing) {
            token = rest;
            in_brackets = false;
            closes_bracket = true;
        }

        let is_flag_value = std::mem::take(&mut flag_awaits_value) && token != "**";
        let words_before = template.words.len();
        if token == "..." {
            template.open = true;
        } else if token.starts_with('-') && token != "-" && token != "--" {
            let flag = parse_flag(token, optional)?;
            if template.flag_like(&flag).is_some() {
                let names = token.split('=').next().unwrap_or(token);
                return Err(format!("the flag `{names}` is given twice"));
            }
            flag_awaits_value = flag.value.is_none() && !closes_bracket;
            template.flags.push(flag);
        } else if is_flag_value && let Some(flag) = template.flags.last_mut() {
            flag.value = Some(parse_word(token, false)?);
        } else if !token.is_empty() {
            template.words.push(parse_positional(token, optional)?);
        }
        if repeats {
            let flag = template
                .flags
                .last_mut()
                .filter(|_| template.words.len() == words_before);
            let flag = flag.filter(|flag| flag.optional && flag.value.is_some());
            flag.ok_or("only a flag with a value can repeat, as in `[--to {to}]...`")?
                .repeats = true;
        }
    }
    if in_brackets {
        return Err("a `[` is never closed".to_owned());
    }
    Ok(template)
}

/// Reads `-y|--yes` or `--to={to}`.
fn parse_flag(token: &str, optional: bool) -> Result<Flag, String> {
    let (spellings, value) = match token.split_once('=') {
        Some((spellings, value)) => (spellings, Some(parse_word(value, false)?)),
        None => (token, None),
    };
    let mut names = Vec::new();
    for name in spellings.split('|') {
        if !name.starts_with('-') || name.contains(['{', '}', '[', ']']) {
            return Err(format!(
                "`{name}` is not a flag; write one as `-y|--yes` or `--to {{to}}`"
            ));
        }
        names.push(Glob::parse(name));
    }
    Ok(Flag {
        names,
        value,
        optional,
        repeats: false,
    })
}

/// The name in a leading `$NAME` or `${NAME}`, and the rest of the URL.
pub fn base_variable(url: &str) -> Option<(&str, &str)> {
    let after_dollar = url.strip_prefix('$')?;
    let (name, rest) = match after_dollar.strip_prefix('{') {
        Some(inside) => inside.split_once('}')?,
        None => after_dollar.split_at(after_dollar.find(['/', '?']).unwrap_or(after_dollar.len())),
    };
    (is_identifier(name) && name.is_ascii()).then_some((name, rest))
}

impl Binding {
    /// What stands for a variable that has no value. No real URL starts so.
    pub fn stand_in_url(variable: &str) -> String {
        let letters = variable.bytes().map(|byte| format!("{byte:02x}"));
        format!("https://{}.invalid", letters.collect::<String>())
    }
}

/// Reads `URL` or `METHOD URL`.
fn parse_request(
    pattern: &str,
    value_of: &dyn Fn(&str) -> Option<String>,
) -> Result<Template, String> {
    match first_word(pattern) {
        (url, "") => parse_url(ANY_METHOD, url, value_of),
        (method, url) => parse_url(method, url, value_of),
    }
}

fn parse_url(
    method: &str,
    url: &str,
    value_of: &dyn Fn(&str) -> Option<String>,
) -> Result<Template, String> {
    let url = match base_variable(url) {
        Some((name, rest)) => {
            let base = value_of(name).unwrap_or_else(|| Binding::stand_in_url(name));
            // A client takes an address with no scheme for one with `http://`.
            let scheme = if base.contains("://") { "" } else { "http://" };
            format!("{scheme}{}{rest}", super::escaped(&base))
        }
        None => url.to_owned(),
    };
    let after_scheme = url
        .strip_prefix("https://")
        .or_else(|| url.strip_prefix("http://"))
        .filter(|rest| !rest.is_empty() && !rest.starts_with('/'))
        .ok_or("the URL needs `http://` or `https://` and a host, or else a variable such as `$API_URL`")?;
    let (location, query) = after_scheme.split_once('?').unwrap_or((after_scheme, ""));
    let mut template = Template {
        target: Target::Request(method.to_owned()),
        ..Template::default()
    };
    for segment in location.split('/').filter(|segment| !segment.is_empty()) {
        template.words.push(parse_positional(segment, false)?);
    }
    if template.words.first().is_some_and(Word::is_run) {
        return Err("`**` is for a path; write `*` for any host".to_owned());
    }
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        template.flags.push(Flag {
            names: vec![Glob::parse(name)],
            value: Some(parse_word(value, false)?),
            optional: false,
            repeats: false,
        });
    }
    Ok(template)
}

/// Reads a word that is no flag's value, and so may be `**`.
fn parse_positional(text: &str, optional: bool) -> Result<Word, String> {
    if text != "**" {
        return parse_word(text, optional);
    }
    Ok(Word {
        pieces: vec![Piece::AnyWords],
        optional: true,
    })
}

fn parse_word(text: &str, optional: bool) -> Result<Word, String> {
    let choices = choices(text)?.into_iter().map(parse_pieces);
    let pieces = match <[_; 1]>::try_from(choices.collect::<Result<Vec<_>, _>>()?) {
        Ok([only]) => only,
        Err(several) => vec![Piece::Choice(several)],
    };
    Ok(Word { pieces, optional })
}

/// Reads literal text with stars and `{argument}` places in it.
fn parse_pieces(mut text: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let first_brace = text.find(['{', '}']).unwrap_or(text.len());
        let (glob, rest) = text.split_at(first_brace);
        for (position, literal) in split_unescaped(glob, '*').into_iter().enumerate() {
            if position > 0 && pieces.last() != Some(&Piece::AnyText) {
                pieces.push(Piece::AnyText);
            }
            if !literal.is_empty() {
                pieces.push(Piece::Literal(unescaped(literal)));
            }
        }
        if rest.is_empty() {
            break;
        }
        let Some((name, after)) = split_argument(rest) else {
            return Err(format!(
                "`{text}` has a stray brace; an argument is written `{{name}}`"
            ));
        };
        pieces.push(Piece::Argument(name.to_owned()));
        text = after;
    }
    Ok(pieces)
}

/// The name in a leading `{name}`, which may have dashes in it, and the text after the braces.
fn split_argument(text: &str) -> Option<(&str, &str)> {
    let (name, after) = text.strip_prefix('{')?.split_once('}')?;
    is_identifier(&name.replace('-', "_")).then_some((name, after))
}
