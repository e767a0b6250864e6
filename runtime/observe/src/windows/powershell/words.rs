//! Splits PowerShell into words and punctuation.

use std::iter::Peekable;
use std::str::Chars;

use crate::command_input::shell_word;

/// PowerShell also takes the typographic quotes.
pub const SINGLE_QUOTES: &str = "'‘’‚‛";
const DOUBLE_QUOTES: &str = "\"“”„";
const PUNCTUATION: &str = ";|&(){},<>";

pub(super) enum Token {
    Word(Spelled),
    /// `(`, `$(` or `@(`.
    Open,
    Close,
    Pipe,
    /// The `&` or `.` before a program's name.
    Call,
    Redirect,
    /// Whatever ends a statement.
    End,
}

/// One word.
#[derive(Default)]
pub(super) struct Spelled {
    /// The same word in Bash, with `/` for each `\`.
    pub bash: String,
    /// Its text, if it has no quotes and no variable.
    pub bare: Option<String>,
    /// It is a variable, and an `=` follows.
    pub is_assigned: bool,
}

struct Lexer<'t> {
    chars: Peekable<Chars<'t>>,
    /// The double-quoted strings that hold a `$(`.
    strings_with_code: Vec<String>,
}

/// The tokens of the code, and then those of the code in its strings.
pub(super) fn tokens(code: &str) -> Vec<Token> {
    let mut lexer = Lexer::new(code);
    let mut tokens = lexer.all();
    for string in &lexer.strings_with_code {
        tokens.push(Token::End);
        tokens.extend(Lexer::new(string).all());
    }
    tokens
}

/// Adds text to a word of Bash. `*` stays a glob, which PowerShell's commands expand even in quotes.
fn push_text(bash: &mut String, text: &str) {
    let text = text.replace('\\', "/");
    let quoted = text.split('*').map(|part| {
        if part.is_empty() {
            "".into()
        } else {
            shell_word(part)
        }
    });
    *bash += &Vec::from_iter(quoted).join("*");
}

impl<'t> Lexer<'t> {
    fn new(code: &'t str) -> Lexer<'t> {
        Lexer {
            chars: code.chars().peekable(),
            strings_with_code: Vec::new(),
        }
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.chars.next_if_eq(&wanted).is_some()
    }

    fn all(&mut self) -> Vec<Token> {
        let mut tokens = Vec::new();
        while let Some(first) = self.chars.next() {
            tokens.push(match first {
                '&' | '|' if self.eat(first) => Token::End,
                ';' | '\n' | '\r' | '{' | '}' => Token::End,
                '|' => Token::Pipe,
                '&' => Token::Call,
                '.' if self.eat(' ') => Token::Call,
                '(' => Token::Open,
                '$' | '@' if self.eat('(') => Token::Open,
                ')' => Token::Close,
                // `2>&1` names no file.
                '>' if self.eat('&') => {
                    self.chars.next_if(char::is_ascii_digit);
                    continue;
                }
                '>' if self.chars.peek() == Some(&'>') => continue,
                '>' => Token::Redirect,
                '#' => {
                    while self.chars.next_if(|c| !matches!(c, '\n' | '\r')).is_some() {}
                    continue;
                }
                '<' if self.eat('#') => {
                    while self
                        .chars
                        .next()
                        .is_some_and(|c| c != '#' || !self.eat('>'))
                    {}
                    continue;
                }
                '`' if self.eat('\r') | self.eat('\n') => continue,
                ',' | '<' => continue,
                _ if first.is_whitespace() => continue,
                _ => Token::Word(self.word(first)),
            });
        }
        tokens
    }

    fn word(&mut self, first: char) -> Spelled {
        let mut word = Spelled::default();
        let mut is_bare = true;
        let mut text = String::new();
        let mut next = Some(first);
        while let Some(c) = next {
            if c == '$' || SINGLE_QUOTES.contains(c) || DOUBLE_QUOTES.contains(c) {
                is_bare = false;
                push_text(&mut word.bash, &std::mem::take(&mut text));
            }
            match c {
                '`' => text.extend(self.chars.next()),
                '$' if word.bash.is_empty() => {
                    let name = self.variable_name();
                    if self.is_assignment() {
                        return Spelled {
                            bash: name,
                            bare: None,
                            is_assigned: true,
                        };
                    }
                    word.bash += &variable(&name);
                }
                '$' => word.bash += &variable(&self.variable_name()),
                '~' if text.is_empty() && word.bash.is_empty() => {
                    is_bare = false;
                    word.bash += &variable("HOME");
                }
                // A parameter's value may follow a colon.
                ':' if is_bare && text.starts_with('-') && !text.starts_with("--") => break,
                _ if SINGLE_QUOTES.contains(c) => self.single_quoted(&mut word.bash),
                _ if DOUBLE_QUOTES.contains(c) => self.double_quoted(&mut word.bash),
                _ => text.push(c),
            }
            next = self
                .chars
                .next_if(|c| !c.is_whitespace() && !PUNCTUATION.contains(*c));
        }
        push_text(&mut word.bash, &text);
        word.bare = is_bare.then_some(text);
        word
    }

    /// Steps over an `=` that comes next, with the spaces before it.
    fn is_assignment(&mut self) -> bool {
        let mut ahead = self.chars.clone();
        let is_next = ahead.find(|c| *c != ' ') == Some('=');
        if is_next {
            self.chars = ahead;
        }
        is_next
    }

    /// The name after a `$`, as Bash would have it. Names are the same in any case.
    fn variable_name(&mut self) -> String {
        let has_braces = self.eat('{');
        let mut name = String::new();
        while let Some(c) = self
            .chars
            .next_if(|c| c.is_ascii_alphanumeric() || "_:".contains(*c))
        {
            name.push(c.to_ascii_uppercase());
        }
        if has_braces {
            self.eat('}');
        }
        match name.rsplit(':').next().unwrap_or_default() {
            "USERPROFILE" => "HOME".to_owned(),
            "" => "_".to_owned(),
            name => name.to_owned(),
        }
    }

    fn single_quoted(&mut self, bash: &mut String) {
        let text = self
            .chars
            .by_ref()
            .take_while(|c| !SINGLE_QUOTES.contains(*c));
        push_text(bash, &text.collect::<String>());
        *bash += "''";
    }

    fn double_quoted(&mut self, bash: &mut String) {
        let mut text = String::new();
        while let Some(c) = self.chars.next().filter(|c| !DOUBLE_QUOTES.contains(*c)) {
            match c {
                '`' => text.extend(self.chars.next()),
                '$' if self.chars.peek() == Some(&'(') => {
                    let code = self
                        .chars
                        .by_ref()
                        .take_while(|c| !DOUBLE_QUOTES.contains(*c));
                    self.strings_with_code.push(code.collect());
                    push_text(bash, &text);
                    *bash += &variable("_");
                    return;
                }
                '$' => {
                    push_text(bash, &std::mem::take(&mut text));
                    *bash += &variable(&self.variable_name());
                }
                _ => text.push(c),
            }
        }
        push_text(bash, &text);
        *bash += "''";
    }
}

fn variable(name: &str) -> String {
    match name {
        "NULL" => "/dev/null".to_owned(),
        _ => format!("\"${{{name}}}\""),
    }
}
