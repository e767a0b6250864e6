//! What may stand at the cursor. The line there is half-written, so this reads tokens, not the tree.

use skillguard_compiler::schema::Type;
use skillguard_compiler::types::Types;
use skillguard_format::condition::{ARGS, Path};
use skillguard_grammar::ast::Span;
use skillguard_grammar::{Lexeme, Token};

use crate::features::Cursor;

/// A path that has been written. Below an item of a list, there is only its type.
pub struct Subject {
    pub path: Option<Path>,
    pub of: Type,
}

pub enum Wanted {
    Nothing,
    /// A statement, inside the block that this keyword opened. It may go on from a condition instead.
    Statement {
        block: Option<Token>,
        after_condition: bool,
    },
    Key {
        of: Subject,
        dot: Option<Span>,
    },
    Condition,
    Operator(Type),
    /// With `as_list`, a list of such values.
    Value {
        of: Type,
        as_list: bool,
    },
    Duration,
    Guard,
    Phase,
    Effect,
    Code,
    MessageType,
    Action,
    TypeName,
    Words(&'static [&'static str]),
}

pub struct Context<'a> {
    text: &'a str,
    pub types: Types<'a>,
    /// From the start of the top-level item to the word that is being typed.
    before: &'a [Lexeme],
    /// The word that is being typed. It may be empty.
    pub word: Span,
    in_comment: bool,
    starts_line: bool,
}

impl<'a> Context<'a> {
    pub fn at(cursor: &Cursor<'a>) -> Context<'a> {
        let (file, offset) = (cursor.file, cursor.offset);
        let mut before = &file.syntax.lexemes[..file
            .syntax
            .lexemes
            .partition_point(|lexeme| lexeme.span.start < offset)];
        let mut word = Span::new(offset, offset);
        if let Some((last, rest)) = before.split_last() {
            let is_open = match last.token {
                Token::Text => offset < last.span.end,
                Token::Name | Token::Dashed | Token::Number | Token::Duration | Token::Invalid => {
                    offset <= last.span.end
                }
                token => token.is_keyword() && offset <= last.span.end,
            };
            if is_open {
                // A string that is never closed runs to the end of the line, and the rest is not ours to replace.
                let end = if last.token == Token::Invalid {
                    offset
                } else {
                    last.span.end
                };
                (word, before) = (Span::new(last.span.start, end), rest);
            }
        }
        let items = file
            .syntax
            .items
            .iter()
            .filter(|item| item.node.outline().is_some());
        let start = items
            .map(|item| item.span.start)
            .take_while(|start| *start < word.start)
            .last()
            .unwrap_or(0);
        let action = cursor
            .analysis
            .index
            .actions
            .iter()
            .find(|rule| cursor.is_on(rule.block));
        // A guard or a test serves any action, so it is offered the arguments of one that has some.
        let any_arguments = || {
            cursor
                .analysis
                .index
                .actions
                .iter()
                .find_map(|rule| rule.args.as_ref())
        };
        Context {
            text: &file.text,
            types: cursor
                .analysis
                .types(action.map_or_else(any_arguments, |rule| rule.args.as_ref())),
            before: &before[before.partition_point(|lexeme| lexeme.span.start < start)..],
            word,
            in_comment: file
                .syntax
                .comments
                .iter()
                .any(|comment| comment.start < offset && offset <= comment.end),
            starts_line: file.before(word.start).trim().is_empty(),
        }
    }

    pub fn typed(&self) -> &'a str {
        self.word.of(self.text)
    }

    /// Where the last item with a block starts.
    pub fn item_start(&self) -> usize {
        self.before.first().map_or(0, |first| first.span.start)
    }

    fn spelled(&self, lexeme: &Lexeme) -> &'a str {
        lexeme.span.of(self.text)
    }

    /// The positions of the brackets that are still open, the outermost first.
    fn open_brackets(&self) -> Vec<usize> {
        let mut open = Vec::new();
        for (position, lexeme) in self.before.iter().enumerate() {
            if lexeme.token.opens() {
                open.push(position);
            } else if lexeme.token.closes() {
                open.pop();
            }
        }
        open
    }

    /// The path that ends just before position `end`, and where it starts.
    fn subject(&self, end: usize) -> Option<(Subject, usize)> {
        let (mut keys, mut rest) = (Vec::new(), self.before.get(..end)?);
        let root = loop {
            rest = match rest {
                [earlier @ .., dot, key] if dot.token == Token::Dot => {
                    keys.push(self.spelled(key).to_owned());
                    earlier
                }
                [earlier @ .., open, key, close]
                    if (open.token, close.token) == (Token::OpenBracket, Token::CloseBracket) =>
                {
                    keys.push(serde_json::from_str(self.spelled(key)).ok()?);
                    earlier
                }
                [.., root] => break self.spelled(root),
                [] => return None,
            };
        };
        let (start, mut keys) = (rest.len() - 1, keys.into_iter().rev());
        let mut path = match root {
            "state" | "envelope" => Path::of(&[root]),
            "args" if self.types.args.is_some() => Path::of(&ARGS),
            "hole" => Path::of(&["holes"]),
            item => {
                let of = keys.try_fold(self.item_type(item, start)?, |of, key| {
                    Some(self.types.schemas.member(&of, &key)?.of)
                })?;
                return Some((Subject { path: None, of }, start));
            }
        };
        path.0.extend(keys);
        Some((
            Subject {
                of: self.types.at(&path)?.of,
                path: Some(path),
            },
            start,
        ))
    }

    fn item_type(&self, name: &str, used_at: usize) -> Option<Type> {
        let all = self.before[..used_at]
            .iter()
            .rposition(|lexeme| lexeme.token == Token::All)?;
        let brace = all
            + self.before[all..used_at]
                .iter()
                .position(|lexeme| lexeme.token == Token::OpenBrace)?;
        let list = self
            .before
            .get(all + 1)
            .filter(|item| self.spelled(item) == name)
            .and_then(|_| self.subject(brace))?;
        Some(self.types.schemas.items(&list.0.of))
    }

    /// The type of the path, or of the `len` or `host` of one, that ends just before `end`.
    fn operand(&self, end: usize) -> Option<(Type, usize)> {
        if self.before.get(end.checked_sub(1)?)?.token != Token::CloseParen {
            return self
                .subject(end)
                .map(|(subject, start)| (subject.of, start));
        }
        let function = self.subject(end - 1)?.1.checked_sub(2)?;
        Some((
            self.types
                .of_function(self.spelled(&self.before[function]))?,
            function,
        ))
    }

    fn value(&self, operator: usize, as_list: bool) -> Wanted {
        let negated = operator > 0 && self.before[operator - 1].token == Token::Not;
        let of = self
            .operand(operator - usize::from(negated))
            .map_or_else(Type::any, |(of, _)| of);
        let is_includes = self.before[operator].token == Token::Includes;
        Wanted::Value {
            of: if is_includes {
                self.types.schemas.items(&of)
            } else {
                of
            },
            as_list,
        }
    }

    pub fn wanted(&self) -> Wanted {
        use Token::*;
        let (end, open) = (self.before.len(), self.open_brackets());
        let token_at = |position: usize| self.before.get(position).map(|lexeme| lexeme.token);
        let Some(last) = self.before.last().filter(|_| !self.in_comment) else {
            return if self.in_comment {
                Wanted::Nothing
            } else {
                Wanted::Statement {
                    block: None,
                    after_condition: false,
                }
            };
        };
        let head = |bracket: usize| {
            self.before[..bracket]
                .iter()
                .rev()
                .take(2)
                .map(|lexeme| lexeme.token)
        };
        let in_types = open.iter().any(|bracket| {
            head(*bracket).next() == Some(Args) || head(*bracket).nth(1) == Some(Schema)
        });
        let innermost = open
            .last()
            .copied()
            .filter(|bracket| token_at(*bracket) == Some(OpenBracket));
        let mut listed = self
            .before
            .iter()
            .rev()
            .map(|lexeme| lexeme.token)
            .skip_while(|token| matches!(token, Comma | Name | Dashed | Dot));
        let keyword = if last.token == Comma {
            listed.next().unwrap_or(Comma)
        } else {
            last.token
        };
        match (keyword, innermost) {
            (Colon | Bar | OpenBracket, _) if in_types => Wanted::TypeName,
            _ if in_types => Wanted::Nothing,
            (Dot, _) => self
                .subject(end - 1)
                .map_or(Wanted::Nothing, |(of, _)| Wanted::Key {
                    of,
                    dot: Some(last.span),
                }),
            (_, Some(bracket)) if bracket > 0 && token_at(bracket - 1) == Some(In) => {
                self.value(bracket - 1, false)
            }
            (_, Some(bracket)) => self
                .subject(bracket)
                .map_or(Wanted::Nothing, |(of, _)| Wanted::Key { of, dot: None }),
            (Use, _) => Wanted::Guard,
            (Effect, _) => Wanted::Effect,
            (Waive, _) => Wanted::Code,
            (From | Arrow, _) => Wanted::Phase,
            (On | Event, _) => Wanted::MessageType,
            (Send, _) => Wanted::Action,
            (Schema, _) => Wanted::Words(&["state", "envelope"]),
            (Privilege, _) => Wanted::Words(&["high", "low"]),
            (Expect, _) => Wanted::Words(&["allow", "confirm", "replan", "deny"]),
            (Else, _) if head(end - 1).nth(1) == Some(Program) => {
                Wanted::Words(&["pass", "confirm", "deny"])
            }
            (Else, _) => Wanted::Words(&["confirm", "replan"]),
            (Not, _) => Wanted::Words(&["in", "like"]),
            (FresherThan | Per | Wait, _) => Wanted::Duration,
            (In, _) if head(end - 1).nth(1) == Some(All) => Wanted::Condition,
            (Eq | Neq | Lt | Le | Gt | Ge | Includes | Assign | In, _) => {
                self.value(end - 1, keyword == In)
            }
            (Require | Deny, _)
                if head(end - 1)
                    .next()
                    .is_some_and(|token| matches!(token, Expect | Else)) =>
            {
                self.statement(&open)
            }
            (Require | Deny | And | Or | Colon | OpenParen | Set, _) => Wanted::Condition,
            (OpenBrace, _) if open.len() > 1 => Wanted::Condition,
            _ => match self.operand(end) {
                Some((of, start))
                    if start > 0 && starts_condition(self.before[start - 1].token) =>
                {
                    Wanted::Operator(of)
                }
                _ => self.statement(&open),
            },
        }
    }

    fn statement(&self, open: &[usize]) -> Wanted {
        if self.typed().starts_with('"') {
            return Wanted::Nothing;
        }
        let opener = open.first().and_then(|brace| {
            let is_head = |token: &Token| {
                matches!(
                    token,
                    Token::Action | Token::Guard | Token::Contract | Token::On | Token::Test
                )
            };
            self.before[..*brace]
                .iter()
                .rev()
                .map(|lexeme| lexeme.token)
                .find(is_head)
        });
        let after_condition =
            !self.starts_line && opener.is_some_and(|opener| opener != Token::Test);
        Wanted::Statement {
            block: opener,
            after_condition,
        }
    }
}

fn starts_condition(previous: Token) -> bool {
    use Token::*;
    matches!(
        previous,
        Require | Deny | And | Or | Colon | OpenParen | OpenBrace
    )
}
