//! Reads the text of a binding into a [`Template`]. Each error is a message for the author.

use super::{Binding, Flag, Piece, Template, Word};
use crate::spelling::is_identifier;

impl Binding {
    /// The calls that this binding matches, or what is wrong with its text.
    pub fn template(&self) -> Result<Template, String> {
        match self {
            Binding::Script { path, template } => {
                let arguments = template.as_deref().unwrap_or("...");
                parse_arguments(format!("script {path}"), arguments)
            }
            Binding::Command { template } => parse_command(template.trim()),
            Binding::Http { method, url } => parse_url(method, url),
            Binding::Tool { name } => parse_tool(name),
        }
    }
}

fn parse_command(text: &str) -> Result<Template, String> {
    let (program, arguments) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    if program.is_empty()
        || program.starts_with(['-', '['])
        || program.contains('{')
        || program == "..."
    {
        return Err("a command starts with the name of its program".to_owned());
    }
    let file_name = program.rsplit('/').next().unwrap_or(program);
    parse_arguments(format!("command {file_name}"), arguments)
}

fn parse_tool(name: &str) -> Result<Template, String> {
    if name.is_empty() || name.contains(['{', '}', ' ']) {
        let advice = "a tool is named as `server/tool`, and its whole input fills `args`";
        return Err(advice.to_owned());
    }
    Ok(Template {
        target: format!("tool {name}"),
        ..Template::default()
    })
}

/// Reads what follows the name of a program or a script, such as `send {to} [--memo {memo}] ...`.
fn parse_arguments(target: String, text: &str) -> Result<Template, String> {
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
        if in_brackets && let Some(rest) = token.strip_suffix(']') {
            token = rest;
            in_brackets = false;
            closes_bracket = true;
        }

        let is_flag_value = std::mem::take(&mut flag_awaits_value);
        if token == "..." {
            template.open = true;
        } else if token.starts_with('-') && token != "-" && token != "--" {
            let flag = parse_flag(token, optional)?;
            if template.flag_like(&flag).is_some() {
                let names = flag.names.join("|");
                return Err(format!("the flag `{names}` is given twice"));
            }
            flag_awaits_value = flag.value.is_none() && !closes_bracket;
            template.flags.push(flag);
        } else if is_flag_value && let Some(flag) = template.flags.last_mut() {
            flag.value = Some(parse_word(token, false)?);
        } else if !token.is_empty() {
            template.words.push(parse_word(token, optional)?);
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
        names.push(name.to_owned());
    }
    Ok(Flag {
        names,
        value,
        optional,
    })
}

fn parse_url(method: &str, url: &str) -> Result<Template, String> {
    let after_scheme = url
        .strip_prefix("https://")
        .or_else(|| url.strip_prefix("http://"))
        .filter(|rest| !rest.is_empty() && !rest.starts_with('/'))
        .ok_or("the URL needs `http://` or `https://` and a host")?;
    let (location, query) = after_scheme.split_once('?').unwrap_or((after_scheme, ""));
    let mut template = Template {
        target: format!("http {method}"),
        ..Template::default()
    };
    for segment in location.split('/').filter(|segment| !segment.is_empty()) {
        template.words.push(parse_word(segment, false)?);
    }
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        template.flags.push(Flag {
            names: vec![name.to_owned()],
            value: Some(parse_word(value, false)?),
            optional: false,
        });
    }
    Ok(template)
}

/// Reads literal text with `{argument}` places in it.
fn parse_word(mut text: &str, optional: bool) -> Result<Word, String> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let first_brace = text.find(['{', '}']).unwrap_or(text.len());
        let (literal, rest) = text.split_at(first_brace);
        if !literal.is_empty() {
            pieces.push(Piece::Literal(literal.to_owned()));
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
    Ok(Word { pieces, optional })
}

/// The name in a leading `{name}`, which may have dashes in it, and the text after the braces.
fn split_argument(text: &str) -> Option<(&str, &str)> {
    let (name, after) = text.strip_prefix('{')?.split_once('}')?;
    is_identifier(&name.replace('-', "_")).then_some((name, after))
}
