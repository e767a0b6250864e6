//! Translates a regular expression from ECMA-262, which JSON Schema uses, to the syntax of Rust's
//! `regex` crates.
//!
//! The two look alike and differ in silence. In Rust `\d` takes any script's digits, `.` takes a
//! carriage return, and `[`, `&&` and `--` mean something inside a class. So every class and escape
//! is spelled out, and whatever is not known gives `None`.

const DIGITS: &str = "0-9";
const WORD_CHARACTERS: &str = "0-9A-Za-z_";
const SPACES: &str =
    r"\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}";
const ANY_BUT_A_LINE_END: &str = r"[^\n\r\x{2028}\x{2029}]";
const EVERY_CHARACTER: &str = r"\x00-\x{10ffff}";

/// An expression in Rust's syntax, which a string has to match somewhere, or nowhere.
pub(super) struct Requirement {
    pub expression: String,
    pub must_match: bool,
}

/// What an escape, or a member of a class, stands for.
enum Member {
    Character(char),
    /// A class, in Rust's syntax.
    Class(String),
}

impl Member {
    fn spelled(&self) -> String {
        match self {
            Member::Character(c) => format!(r"\x{{{:x}}}", u32::from(*c)),
            Member::Class(class) => class.clone(),
        }
    }
}

/// All that a string has to meet. An automaton cannot look ahead, but each lookahead right after the
/// opening `^` is just one more requirement. zod writes such a pattern for a mail address.
pub(super) fn translate(source: &str) -> Option<Vec<Requirement>> {
    let mut reader = Reader { rest: source };
    let anchor = if reader.eat("^") { "^" } else { "" };
    let mut requirements = Vec::new();
    while !anchor.is_empty()
        && let Some(must_match) = reader.lookahead()
    {
        let expression = format!("^(?:{})", reader.choices()?.join("|"));
        reader.eat(")").then_some(())?;
        requirements.push(Requirement {
            expression,
            must_match,
        });
    }
    let choices = reader.choices()?;
    // The lookaheads would hold for only the first choice.
    let has_unguarded_choice = !requirements.is_empty() && choices.len() > 1;
    if has_unguarded_choice || !reader.rest.is_empty() {
        return None;
    }
    requirements.push(Requirement {
        expression: format!("{anchor}{}", choices.join("|")),
        must_match: true,
    });
    Some(requirements)
}

struct Reader<'s> {
    rest: &'s str,
}

impl<'s> Reader<'s> {
    fn eat(&mut self, text: &str) -> bool {
        let after = self.rest.strip_prefix(text);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    /// Reads up to `end`, and steps over that too.
    fn until(&mut self, end: char) -> Option<&'s str> {
        let (before, after) = self.rest.split_once(end)?;
        self.rest = after;
        Some(before)
    }

    /// Reads the opening of a lookahead, and says whether it has to match.
    fn lookahead(&mut self) -> Option<bool> {
        if self.eat("(?=") {
            return Some(true);
        }
        self.eat("(?!").then_some(false)
    }

    /// Reads up to the end, or to a `)` that closes an outer group. Gives what stands between the
    /// outermost `|`.
    fn choices(&mut self) -> Option<Vec<String>> {
        let mut choices = Vec::new();
        let mut choice = String::new();
        let mut depth = 0;
        while (depth > 0 || !self.rest.starts_with(')'))
            && let Some(c) = self.next()
        {
            match c {
                '|' if depth == 0 => choices.push(std::mem::take(&mut choice)),
                '(' => {
                    self.skip_group_kind()?;
                    choice += "(?:";
                    depth += 1;
                }
                ')' => {
                    choice.push(')');
                    depth -= 1;
                }
                '.' => choice += ANY_BUT_A_LINE_END,
                '[' => choice += &self.class()?,
                '\\' if self.eat("b") => choice += r"(?-u:\b)",
                '\\' => choice += &self.escape()?.spelled(),
                other => choice.push(other),
            }
        }
        choices.push(choice);
        Some(choices)
    }

    /// Steps over `?:` or a group's name. No other kind of group can be compiled.
    fn skip_group_kind(&mut self) -> Option<()> {
        if !self.eat("?") || self.eat(":") {
            return Some(());
        }
        // Python, and so pydantic, writes a name as `?P<name>`.
        let opens_name = self.eat("<") || self.eat("P<");
        let name = self.until('>')?;
        (opens_name && name.chars().all(|c| c.is_alphanumeric() || c == '_')).then_some(())
    }

    /// Reads a class after its `[`.
    fn class(&mut self) -> Option<String> {
        let mut is_negated = self.eat("^");
        let mut members = String::new();
        while !self.eat("]") {
            let first = self.class_member()?;
            members += &first.spelled();
            if self.rest.starts_with("-]") || !self.eat("-") {
                continue;
            }
            let last = self.class_member()?;
            // Beside a class such as `\w`, a dash is itself.
            let is_range = matches!(
                (&first, &last),
                (Member::Character(_), Member::Character(_))
            );
            members += if is_range { "-" } else { r"\-" };
            members += &last.spelled();
        }
        if members.is_empty() {
            members += EVERY_CHARACTER;
            is_negated = !is_negated;
        }
        Some(format!("[{}{members}]", if is_negated { "^" } else { "" }))
    }

    fn class_member(&mut self) -> Option<Member> {
        match self.next()? {
            '\\' if self.eat("b") => Some(Member::Character('\x08')),
            '\\' => self.escape(),
            c => Some(Member::Character(c)),
        }
    }

    /// Reads an escape after its backslash.
    fn escape(&mut self) -> Option<Member> {
        let letter = self.next()?;
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let class = |members: &str| Some(Member::Class(format!("[{negation}{members}]")));
        let character = match letter {
            'd' | 'D' => return class(DIGITS),
            'w' | 'W' => return class(WORD_CHARACTERS),
            's' | 'S' => return class(SPACES),
            'p' | 'P' if self.eat("{") => return class(&self.general_category()?),
            't' => '\t',
            'n' => '\n',
            'v' => '\x0b',
            'f' => '\x0c',
            'r' => '\r',
            '0' if !self.rest.starts_with(|c: char| c.is_ascii_digit()) => '\0',
            'c' => char::from(self.next().filter(char::is_ascii_alphabetic)? as u8 % 32),
            'u' if self.eat("{") => code_point(self.until('}')?)?,
            'u' => self.code_point_of(4)?,
            'x' => self.code_point_of(2)?,
            other if other.is_ascii_alphanumeric() => return None,
            other => other,
        };
        Some(Member::Character(character))
    }

    /// Reads the rest of `\p{Letter}`. Other properties, such as scripts, are not compiled.
    fn general_category(&mut self) -> Option<String> {
        let name = self.until('}')?;
        let is_name = name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        is_name.then(|| format!(r"\p{{gc={name}}}"))
    }

    fn code_point_of(&mut self, digit_count: usize) -> Option<char> {
        let (digits, rest) = self.rest.split_at_checked(digit_count)?;
        self.rest = rest;
        code_point(digits)
    }
}

fn code_point(hexadecimal: &str) -> Option<char> {
    char::from_u32(u32::from_str_radix(hexadecimal, 16).ok()?)
}
