//! Conditions on the inside of a string: globs, file paths and the hosts of URLs.

use super::text::{Chars, Text};
use super::value::Value;

impl<'a> Value<'a> {
    /// Whether the whole string matches a glob: `*` is any run, `?` one character, `\` escapes.
    pub fn like(self, glob: &str) -> bool {
        let Value::Text(text) = self else {
            return false;
        };
        let (mut glob, mut text) = (glob.chars(), text.chars());
        // Only the latest `*` is ever revisited, so the work is at most the text times the glob.
        let mut retry = None;
        loop {
            let matched = match glob.next() {
                Some('*') => {
                    retry = Some((glob.clone(), text));
                    true
                }
                Some('?') => text.next().is_some(),
                Some('\\') => text.next() == glob.next().or(Some('\\')),
                None if text.peek().is_none() => return true,
                wanted => text.next() == wanted,
            };
            if !matched {
                let Some((after_star, from)) = &mut retry else {
                    return false;
                };
                if from.next().is_none() {
                    return false;
                }
                (glob, text) = (after_star.clone(), *from);
            }
        }
    }

    pub fn is_absolute_path(self) -> bool {
        matches!(self, Value::Text(text) if text.chars().peek() == Some('/') && text.chars().all(|c| c != '\0'))
    }

    /// Whether this absolute path is `folder` or inside it. `folder` has no `.` or `..` in it.
    pub fn under(self, folder: &str) -> bool {
        let (Value::Text(text), true) = (self, self.is_absolute_path()) else {
            return false;
        };
        let wanted = || folder.split('/').filter(|name| !name.is_empty());
        // The first `agreeing` of the `depth` names so far are the folder's own.
        let (mut depth, mut agreeing) = (0usize, 0usize);
        let mut chars = text.chars();
        while chars.next().is_some() {
            let name = run(&mut chars, |c| c != '/');
            if name.is("..") {
                depth = depth.saturating_sub(1);
                agreeing = agreeing.min(depth);
            } else if !name.is("") && !name.is(".") {
                if agreeing == depth && wanted().nth(depth).is_some_and(|wanted| name.is(wanted)) {
                    agreeing += 1;
                }
                depth += 1;
            }
        }
        agreeing == wanted().count()
    }

    /// The host of this URL. It is absent wherever URL parsers could disagree about it.
    pub fn host(self) -> Value<'a> {
        match self {
            Value::Text(url) => host_of(url).map_or(Value::Absent, Value::Text),
            _ => Value::Absent,
        }
    }
}

fn run<'a>(chars: &mut Chars<'a>, accept: fn(char) -> bool) -> Text<'a> {
    let start = *chars;
    while chars.eat(accept).is_some() {}
    start.until(*chars)
}

fn host_of(url: Text<'_>) -> Option<Text<'_>> {
    let mut chars = url.chars().lowercase();
    chars.eat(|c| c.is_ascii_alphabetic())?;
    run(&mut chars, |c| {
        c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.')
    });
    for wanted in [':', '/', '/'] {
        chars.eat(|c| c == wanted)?;
    }
    let mut authority = run(&mut chars, |c| !matches!(c, '/' | '?' | '#')).chars();
    let mut start = authority;
    while let Some(c) = authority.next() {
        match c {
            '@' => start = authority,
            '\\' => return None,
            _ if !c.is_ascii_graphic() => return None,
            _ => {}
        }
    }
    let mut rest = start;
    let mut end = start;
    if rest.eat(|c| c == '[').is_some() {
        run(&mut rest, |c| {
            c.is_ascii_hexdigit() || matches!(c, ':' | '.')
        });
        rest.eat(|c| c == ']')?;
        end = rest;
    } else {
        while run(&mut rest, |c| {
            c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
        })
        .size()
            > 0
        {
            end = rest;
            rest.eat(|c| c == '.');
        }
    }
    if rest.eat(|c| c == ':').is_some() {
        run(&mut rest, |c| c.is_ascii_digit());
    }
    Some(start.until(end)).filter(|host| host.size() > 0 && rest.peek().is_none())
}
