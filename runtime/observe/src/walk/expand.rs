//! Expands a word as it is written: its tilde, variables and substitutions.

use std::rc::Rc;

use super::braces::{self, Token};
use super::fields::{Fields, WHITE_SPACE};
use super::simple::looks_like_assignment;
use super::state::{Items, as_many, unknown_items};
use super::variables::item_at;
use super::{HOLE, Walker};
use crate::syntax::{List, Operator, Parameter, Piece, Spelling, has_bare};
use crate::word::{Extent, Origin, Part, Word};

/// How the name starts that the shell gives a process substitution.
pub(super) const DESCRIPTOR_FOLDER: &str = "/dev/fd/";

/// What a parameter expands to.
enum Value {
    One(Word),
    /// Those of `$@` or `${name[@]}`, which stay apart even in quotes.
    Many(Items),
    /// A number, which never splits.
    Number,
}

fn a_number() -> Word {
    Word::unknown(Extent::Text, Origin::Computed)
}

/// A substitution drops the line ends that its output ends with.
fn without_final_line_ends(printed: &Word) -> Word {
    let mut parts = printed.parts().to_vec();
    while let Some(Part::Known { text, .. }) = parts.last_mut() {
        text.truncate(text.trim_end_matches('\n').len());
        if !text.is_empty() {
            break;
        }
        parts.pop();
    }
    parts.into_iter().collect()
}

impl Walker<'_> {
    pub(super) fn expand_words(&mut self, spellings: &[Spelling]) -> Vec<Word> {
        let expand = |spelling| self.expand_word(spelling);
        spellings.iter().flat_map(expand).collect()
    }

    /// The words that one word of a command turns into.
    pub(super) fn expand_word(&mut self, spelling: &Spelling) -> Vec<Word> {
        let Some(variants) = braces::expand(spelling) else {
            let text = self.expand_text(spelling);
            // Only the text before the braces, and before any split, is sure to start the first word.
            let ends_start = |c: char| c == '{' || WHITE_SPACE.contains(&c);
            let start = text.known_start().split(ends_start).next();
            let start = start.filter(|_| !braces::continue_a_name(spelling));
            let mut word = Word::new(start.unwrap_or_default());
            word.append(&as_many(&Word::made_from([&text])));
            return vec![word];
        };
        let mut words = Vec::new();
        for tokens in variants {
            let mut fields = Fields::new(true);
            self.expand_tokens(&tokens, looks_like_assignment(spelling), &mut fields);
            words.extend(fields.into_words());
        }
        self.spend(words.iter().map(Word::size).sum());
        words
    }

    /// The text of a word that is not split, such as a here-document.
    pub(super) fn expand_text(&mut self, spelling: &Spelling) -> Word {
        self.expand_unsplit(spelling, looks_like_assignment(spelling))
    }

    /// The text after the `=` of an assignment.
    pub(super) fn expand_value(&mut self, spelling: &Spelling) -> Word {
        let text = self.expand_unsplit(spelling, false);
        if has_bare(spelling, ":~") {
            Word::made_from([&text])
        } else {
            text
        }
    }

    fn expand_unsplit(&mut self, spelling: &Spelling, is_assignment: bool) -> Word {
        let mut fields = Fields::new(false);
        self.expand_tokens(&braces::tokens(spelling), is_assignment, &mut fields);
        let text = fields.into_text();
        self.spend(text.size());
        text
    }

    fn expand_tokens(&mut self, tokens: &[Token<'_>], is_assignment: bool, fields: &mut Fields) {
        for (position, token) in tokens.iter().enumerate() {
            let text = match token {
                Token::Bare(text) => text,
                Token::Other(piece) => {
                    self.expand_piece(piece, false, fields);
                    continue;
                }
            };
            // A tilde is special at the start of a word, and in `name=~/a:~/b` after `=` and `:` too.
            let is_last = position + 1 == tokens.len();
            let separates = |c: char| is_assignment && (c == '=' || c == ':');
            let mut may_be_tilde = position == 0;
            for (count, stretch) in text.split_inclusive(separates).enumerate() {
                let ends_word = is_last || stretch.ends_with(separates);
                match stretch.strip_prefix('~').filter(|_| may_be_tilde) {
                    Some(rest) => self.expand_tilde(rest, ends_word, fields),
                    None => fields.push_bare(&self.written_text(stretch, fields.splits())),
                }
                may_be_tilde = stretch.ends_with(':') || position == 0 && count == 0;
            }
        }
    }

    /// `rest` follows the tilde. A user's name in it runs up to a `/`, and may have no quotes.
    fn expand_tilde(&mut self, rest: &str, ends_word: bool, fields: &mut Fields) {
        let (user, path) = rest.split_at(rest.find(['/', ':']).unwrap_or(rest.len()));
        if path.is_empty() && !ends_word {
            fields.push_bare(&Word::new("~"));
            return fields.push_bare(&self.written_text(rest, fields.splits()));
        }
        // What Bash makes of `~:"a"` or `~:$A` depends on the quotes that follow.
        let is_settled = ends_word || path.contains('/');
        let folder = match user {
            "" if is_settled => item_at(&self.variable("HOME"), 0),
            "+" if is_settled => item_at(&self.variable("PWD"), 0),
            _ => Word::unknown(Extent::Text, Origin::Computed),
        };
        fields.push_quoted(&folder);
        fields.push_bare(&self.written_text(path, fields.splits()));
    }

    /// Text of the code, in which each hole is unknown.
    fn written_text(&self, text: &str, splits: bool) -> Word {
        let word = Word::new(text);
        if !text.contains(HOLE) {
            word
        } else if splits {
            word.replace(HOLE, &as_many(&self.context.hole))
        } else {
            word.replace(HOLE, &self.context.hole)
        }
    }

    fn expand_piece(&mut self, piece: &Piece, in_quotes: bool, fields: &mut Fields) {
        match piece {
            Piece::Bare(text) | Piece::Quoted(text) => {
                fields.push_quoted(&self.written_text(text, false));
            }
            Piece::DoubleQuoted(pieces) => {
                if pieces.is_empty() {
                    fields.push_quoted(&Word::default());
                }
                for piece in pieces {
                    self.expand_piece(piece, true, fields);
                }
            }
            Piece::Parameter(parameter) => match self.parameter(parameter) {
                Value::One(value) => self.push_value(&value, in_quotes, fields),
                Value::Many(items) => self.push_items(&items, in_quotes, fields),
                Value::Number => fields.push_quoted(&a_number()),
            },
            Piece::Command(list) => {
                let printed = without_final_line_ends(&self.substitution(list));
                self.push_value(&printed, in_quotes, fields);
            }
            Piece::ProcessOutput(list) => {
                fields.push_quoted(&Word::new(DESCRIPTOR_FOLDER));
                fields.push_quoted(&Word::made_from([&self.substitution(list)]));
            }
            Piece::ProcessInput(list) => {
                self.in_subshell(|this| {
                    this.context.input =
                        Some(Rc::new(Word::unknown(Extent::Text, Origin::Anywhere)));
                    this.list(list)
                });
                fields.push_quoted(&Word::new(DESCRIPTOR_FOLDER));
                fields.push_quoted(&a_number());
            }
            Piece::Arithmetic(expression) => {
                self.inside(|this| {
                    this.arithmetic(expression);
                    Word::default()
                });
                fields.push_quoted(&a_number());
            }
            Piece::Array(spellings) => {
                let items = self.inside(|this| Word::join(&this.array_items(spellings), " "));
                fields.push_quoted(&as_many(&Word::made_from([&items])));
            }
            Piece::GlobGroup {
                choices,
                is_negated,
            } => {
                let mut choices = self.inside(|this| this.expand_text(choices)).split("|");
                if *is_negated {
                    return fields.push_bare(&Word::new("*"));
                }
                // It may also stand for none of them, or for several in a row.
                choices.push(Word::unknown(Extent::Text, Origin::Anywhere));
                fields.push_quoted(&as_many(&Word::made_from(&choices)));
            }
            Piece::Unreadable => fields.push_quoted(&Word::unknown(Extent::Text, Origin::Anywhere)),
        }
    }

    fn substitution(&mut self, list: &List) -> Word {
        self.in_subshell(|this| {
            this.share_input();
            this.list(list)
        })
    }

    fn push_value(&mut self, value: &Word, in_quotes: bool, fields: &mut Fields) {
        if in_quotes {
            fields.push_quoted(&value.as_one_word());
        } else if fields.splits() && self.state.variables.contains_key("IFS") {
            // The call has changed the characters at which a value is split.
            fields.push_value(&Word::made_from([value]));
        } else {
            fields.push_value(value);
        }
    }

    fn push_items(&mut self, items: &[Word], in_quotes: bool, fields: &mut Fields) {
        for (position, item) in items.iter().enumerate() {
            if position > 0 {
                fields.end_word();
            }
            if in_quotes && fields.splits() {
                fields.push_quoted(item);
            } else {
                self.push_value(item, in_quotes, fields);
            }
        }
    }

    fn parameter(&mut self, parameter: &Parameter) -> Value {
        let name = parameter.name.as_str();
        let value = self.plain_parameter(parameter);
        let operand = match &parameter.operator {
            Operator::None => return value,
            Operator::Length => return Value::Number,
            Operator::Default { word, .. } | Operator::Indirect(word) | Operator::Other(word) => {
                word
            }
        };
        let has_text = matches!(&value, Value::One(value) if value.has_known_text());
        if has_text && matches!(parameter.operator, Operator::Default { .. }) {
            return value;
        }
        // An operand such as the `"$@"` of `${1:+"$@"}` can give several words, even in quotes.
        let may_be_many = has_many(operand);
        let mut operand = self.inside(|this| this.perhaps(|this| this.expand_text(operand)));
        match parameter.operator {
            Operator::Default { assigns: true, .. } => self.assign_unknown(name, &operand),
            Operator::Indirect(_) => operand = Word::unknown(Extent::Text, Origin::Anywhere),
            // The slashes of `${name/old/new}` are no path.
            Operator::Other(_) => operand = Word::join(&operand.split("/"), " "),
            Operator::None | Operator::Length | Operator::Default { .. } => {}
        }
        match value {
            Value::One(value) if !may_be_many => Value::One(Word::made_from([&value, &operand])),
            Value::One(value) => Value::Many(unknown_items(&[&[value, operand]])),
            Value::Many(items) => Value::Many(unknown_items(&[&items, &[operand], &[]])),
            Value::Number => Value::One(Word::made_from([&operand])),
        }
    }

    /// The value of a parameter before its operator is applied.
    fn plain_parameter(&mut self, parameter: &Parameter) -> Value {
        let name = parameter.name.as_str();
        if matches!(name, "#" | "?" | "$" | "!") {
            return Value::Number;
        }
        let subscript = match &parameter.subscript {
            Some(subscript) => self.inside(|this| this.expand_text(subscript)),
            None if matches!(name, "@" | "*") => Word::new(name),
            None => Word::new("0"),
        };
        self.forget_assigned_in(&subscript);
        let items = self.variable(name);
        let is_joined_by_spaces = !self.state.variables.contains_key("IFS");
        match subscript.known() {
            Some("@") => Value::Many(items),
            Some("*") if is_joined_by_spaces => Value::One(Word::join(items.iter(), " ")),
            index => Value::One(match index.and_then(|index| index.parse().ok()) {
                Some(index) => item_at(&items, index),
                None => Word::made_from(items.iter()),
            }),
        }
    }
}

/// Whether a word holds `$@` or an array's items.
fn has_many(spelling: &Spelling) -> bool {
    spelling.iter().any(|piece| match piece {
        Piece::DoubleQuoted(inner) => has_many(inner),
        Piece::Parameter(parameter) => parameter.name == "@" || parameter.subscript.is_some(),
        _ => false,
    })
}
