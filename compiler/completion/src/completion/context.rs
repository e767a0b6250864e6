//! What may stand at the cursor. The line there is half-written, so this reads tokens, not the
//! tree.

use skillguard_compiler::SourceFile;
use skillguard_compiler::schema::Type;
use skillguard_compiler::types::{Function, Types};
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::Span;
use skillguard_grammar::{Lexeme, Token};

use crate::Cursor;
use crate::vocabulary::{BECAUSE, BY, ELSE, EXCEPT, ON_SUCCESS, Word};

/// A path, and the type of what is there. Below an item of a list, there is only the type.
pub struct TypedPath {
    pub path: Option<Path>,
    pub of: Type,
}

impl TypedPath {
    pub fn new(types: Types<'_>, path: Path) -> Option<TypedPath> {
        Some(TypedPath {
            of: types.at(&path)?.of,
            path: Some(path),
        })
    }
}

/// What may stand at the cursor.
pub enum Wanted {
    Nothing,
    Statement {
        /// The keyword of the enclosing block. At the top level there is none.
        block: Option<Token>,
        /// Whether a condition may end just before, and so may go on.
        after_condition: bool,
    },
    /// One of these words, with which the statement on this line may go on.
    Continuation(&'static [Word]),
    /// The kind of binding in a short rule.
    Binding,
    /// What follows `by`.
    MemoryKey,
    /// A file to import, or the name of a built-in policy.
    ImportPath,
    /// The label of an imported rule.
    RuleLabel,
    /// The id of a clause that a test expects to fail.
    ClauseId,
    /// A key of an object.
    Key {
        parent: TypedPath,
        /// The dot before the key. In brackets there is none.
        dot: Option<Span>,
    },
    /// The start of a condition.
    Condition,
    /// An operator for a value of this type.
    Operator(Type),
    /// A value to compare with one of the type `of`.
    Value {
        of: Type,
        /// Whether a list of such values is wanted, as after `in`.
        as_list: bool,
    },
    Duration,
    Guard,
    Phase,
    Effect,
    /// The code in a waiver.
    Code,
    MessageType,
    /// The name of an action, in a test or an assertion.
    Action,
    TypeName,
    /// One of these words.
    Words(&'static [&'static str]),
}

/// What stands before the cursor. In its methods, a position is an index into `before`.
pub struct Context<'a> {
    text: &'a str,
    pub types: Types<'a>,
    /// The tokens from the start of the last item with a block up to the word that is being typed.
    before: &'a [Lexeme],
    /// The word that is being typed. It may be empty.
    pub word: Span,
    in_comment: bool,
    /// Whether the word is the first on its line.
    starts_line: bool,
}

/// The word that is being typed at `offset`, and all the tokens before it.
fn split_at_word(file: &SourceFile, offset: usize) -> (Span, &[Lexeme]) {
    let lexemes = &file.syntax.lexemes;
    let before = &lexemes[..lexemes.partition_point(|lexeme| lexeme.span.start < offset)];
    let no_word = (Span::new(offset, offset), before);
    let Some((last, rest)) = before.split_last() else {
        return no_word;
    };
    let is_being_typed = match last.token {
        // After its closing quote, a string is finished.
        Token::Text => offset < last.span.end,
        Token::Name | Token::Dashed | Token::Number | Token::Duration | Token::Invalid => {
            offset <= last.span.end
        }
        token => token.is_keyword() && offset <= last.span.end,
    };
    if !is_being_typed {
        return no_word;
    }
    // A string that is never closed runs to the end of the line, and the rest is not ours to
    // replace.
    let end = if last.token == Token::Invalid {
        offset
    } else {
        last.span.end
    };
    (Span::new(last.span.start, end), rest)
}

/// Where the last item with a block starts, of those that start before `offset`.
fn last_block_start(file: &SourceFile, offset: usize) -> usize {
    let items = file.syntax.items.iter();
    items
        .filter(|item| item.node.outline().is_some())
        .map(|item| item.span.start)
        .take_while(|start| *start < offset)
        .last()
        .unwrap_or(0)
}

/// The type of `args` at the cursor. A guard or a test serves any action, so it is offered the
/// arguments of the first that has some.
fn arguments_at<'a>(cursor: &Cursor<'a>, before: &[Lexeme]) -> Option<&'a Type> {
    let actions = &cursor.analysis.index.actions;
    if let Some(enclosing) = actions.iter().find(|action| cursor.is_on(action.block)) {
        return enclosing.args.as_ref();
    }
    let never = before
        .windows(2)
        .rfind(|pair| pair[0].token == Token::Never);
    let asserted = never.map(|pair| pair[1].span.of(&cursor.file.text));
    let mut named = cursor.analysis.actions();
    match named.find(|(action, _)| asserted == Some(&quoted(&action.name))) {
        Some((_, source)) => source.args.as_ref(),
        None => actions.iter().find_map(|action| action.args.as_ref()),
    }
}

impl<'a> Context<'a> {
    pub fn at(cursor: &Cursor<'a>) -> Context<'a> {
        let Cursor { file, offset, .. } = *cursor;
        let (word, before) = split_at_word(file, offset);
        let block_start = last_block_start(file, word.start);
        let first = before.partition_point(|lexeme| lexeme.span.start < block_start);
        let mut comments = file.syntax.comments.iter();
        Context {
            text: &file.text,
            types: cursor
                .analysis
                .types(arguments_at(cursor, &before[first..])),
            before: &before[first..],
            word,
            in_comment: comments.any(|comment| comment.start < offset && offset <= comment.end),
            starts_line: file.before(word.start).trim().is_empty(),
        }
    }

    /// Whether the word that is being typed is a string.
    pub fn is_in_string(&self) -> bool {
        self.word.of(self.text).starts_with('"')
    }

    /// Where the last item with a block starts.
    pub fn item_start(&self) -> usize {
        self.before.first().map_or(0, |first| first.span.start)
    }

    pub fn wanted(&self) -> Wanted {
        if self.in_comment {
            return Wanted::Nothing;
        }
        let Some(last) = self.before.last() else {
            return Wanted::Statement {
                block: None,
                after_condition: false,
            };
        };
        let open = self.open_brackets();
        let keyword = self.governing_token(last.token);
        if open.iter().any(|bracket| self.opens_inline_type(*bracket)) {
            return match keyword {
                Token::Colon | Token::Bar | Token::OpenBracket => Wanted::TypeName,
                _ => Wanted::Nothing,
            };
        }
        if keyword == Token::Dot {
            return self.key(self.before.len() - 1, Some(last.span));
        }
        if let Some(&bracket) = open.last()
            && self.before[bracket].token == Token::OpenBracket
        {
            // It is the list after `in`, or else the brackets of `state["key"]`.
            if self.token_before(bracket, 1) == Some(Token::In) {
                return self.value(bracket - 1, false);
            }
            if self.token_before(bracket, 2) == Some(Token::Expect) {
                return Wanted::ClauseId;
            }
            return self.key(bracket, None);
        }
        self.wanted_after(keyword, &open)
    }

    /// What follows `keyword`, outside types and square brackets.
    fn wanted_after(&self, keyword: Token, open: &[usize]) -> Wanted {
        use Token::*;
        let last = self.before.len() - 1;
        let follows = |distance, token| self.token_before(last, distance) == Some(token);
        match keyword {
            Import => Wanted::ImportPath,
            // The label before the comma may be a string or a keyword.
            _ if follows(0, Comma) && self.line_starts_with(Import) => Wanted::RuleLabel,
            Except if self.line_starts_with(Import) => Wanted::RuleLabel,
            Except | Because => Wanted::Nothing,
            By => Wanted::MemoryKey,
            On if follows(2, Arrow) && self.line_starts_with(From) => Wanted::Words(&["success"]),
            Http => Wanted::Words(&["GET", "POST", "PUT", "PATCH", "DELETE", "ANY"]),
            Deny | Confirm | Replan if open.is_empty() && !follows(1, Else) => Wanted::Binding,
            Colon if open.is_empty() && !follows(2, Hole) => Wanted::Binding,
            Use => Wanted::Guard,
            Effect => Wanted::Effect,
            Waive => Wanted::Code,
            From | Arrow => Wanted::Phase,
            On | Event => Wanted::MessageType,
            Send | Never | After | Before => Wanted::Action,
            When => Wanted::Condition,
            Schema => Wanted::Words(&["state", "envelope"]),
            Privilege => Wanted::Words(&["high", "low"]),
            Expect => Wanted::Words(&["allow", "confirm", "replan", "deny"]),
            // `program "git" else`
            Else if follows(2, Program) => Wanted::Words(&["pass", "confirm", "deny"]),
            Else => Wanted::Words(&["confirm", "replan"]),
            Not => Wanted::Words(&["in", "like"]),
            FresherThan | Per | Wait => Wanted::Duration,
            // `all x in`
            In if follows(2, All) => Wanted::Condition,
            Eq | Neq | Lt | Le | Gt | Ge | Includes | Assign | In => {
                self.value(last, keyword == In)
            }
            // Here `deny` is a verdict, and ends its statement.
            Require | Deny if follows(1, Expect) || follows(1, Else) => self.statement(open),
            Require | Deny | And | Or | Colon | OpenParen | Set => Wanted::Condition,
            // The body of an `all`.
            OpenBrace if open.len() > 1 => Wanted::Condition,
            _ => self.operator().unwrap_or_else(|| self.statement(open)),
        }
    }

    fn spelled(&self, lexeme: &Lexeme) -> &'a str {
        lexeme.span.of(self.text)
    }

    /// The token that stands `distance` before a position.
    fn token_before(&self, position: usize, distance: usize) -> Option<Token> {
        Some(self.before[position.checked_sub(distance)?].token)
    }

    /// The token that decides what comes next: the last one, or after a comma the one that started
    /// the list, as in `effect a, `.
    fn governing_token(&self, last: Token) -> Token {
        if last != Token::Comma {
            return last;
        }
        let is_in_list = |token: &Token| {
            matches!(
                token,
                Token::Comma | Token::Name | Token::Dashed | Token::Dot
            )
        };
        let mut tokens = self.before.iter().map(|lexeme| lexeme.token);
        tokens.rfind(|token| !is_in_list(token)).unwrap_or(last)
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

    /// Whether the bracket is that of `args {` or of `schema state {`.
    fn opens_inline_type(&self, bracket: usize) -> bool {
        self.token_before(bracket, 1) == Some(Token::Args)
            || self.token_before(bracket, 2) == Some(Token::Schema)
    }

    /// A key of the path that ends just before `end`.
    fn key(&self, end: usize, dot: Option<Span>) -> Wanted {
        match self.path_before(end) {
            Some((parent, _)) => Wanted::Key { parent, dot },
            None => Wanted::Nothing,
        }
    }

    /// A value for the right of the operator at this position.
    fn value(&self, operator: usize, as_list: bool) -> Wanted {
        let is_negated = self.token_before(operator, 1) == Some(Token::Not);
        let operand_end = if is_negated { operator - 1 } else { operator };
        let mut of = self
            .operand_before(operand_end)
            .map_or_else(Type::any, |(of, _)| of);
        if self.before[operator].token == Token::Includes {
            of = self.types.schemas.items(&of);
        }
        Wanted::Value { of, as_list }
    }

    /// An operator, if the cursor follows the first operand of a condition.
    fn operator(&self) -> Option<Wanted> {
        use Token::*;
        let (of, start) = self.operand_before(self.before.len())?;
        match self.token_before(start, 1)? {
            Require | Deny | When | And | Or | Colon | OpenParen | OpenBrace => {
                Some(Wanted::Operator(of))
            }
            _ => None,
        }
    }

    fn statement(&self, open: &[usize]) -> Wanted {
        if self.is_in_string() {
            return Wanted::Nothing;
        }
        if let Some(words) = self.continuations(open.is_empty()) {
            return Wanted::Continuation(words);
        }
        let block = open.first().and_then(|brace| self.block_keyword(*brace));
        let holds_conditions = match block {
            None | Some(Token::Test) => false,
            Some(Token::Assert) => self.line().any(|token| token == Token::When),
            Some(_) => true,
        };
        Wanted::Statement {
            block,
            after_condition: holds_conditions && !self.starts_line,
        }
    }

    /// The tokens before the cursor on its line.
    fn line(&self) -> impl Iterator<Item = Token> {
        let start = self.text[..self.word.start].rfind('\n').unwrap_or(0);
        let on_line = self
            .before
            .iter()
            .filter(move |lexeme| lexeme.span.start >= start);
        on_line.map(|lexeme| lexeme.token)
    }

    fn line_starts_with(&self, keyword: Token) -> bool {
        self.line().next() == Some(keyword)
    }

    /// What may go on with the statement that starts the cursor's line, if it is of such a kind.
    fn continuations(&self, is_top_level: bool) -> Option<&'static [Word]> {
        use Token::*;
        Some(match self.line().next()? {
            Phases => &[BY],
            Limit => &[BY, ELSE],
            From => &[ON_SUCCESS, ELSE],
            first if first == Import || first.starts_binding() => &[EXCEPT],
            Program if self.line().any(|token| token == Else) => &[EXCEPT],
            Deny | Confirm | Replan | Except if is_top_level => &[EXCEPT, BECAUSE],
            _ => return None,
        })
    }

    /// The keyword of the block that opens at `brace`.
    fn block_keyword(&self, brace: usize) -> Option<Token> {
        use Token::*;
        let mut tokens = self.before[..brace].iter().map(|lexeme| lexeme.token);
        tokens.rfind(|token| matches!(token, Action | Guard | Contract | On | Test | Assert))
    }

    /// The type of the path, or of a function of one, that ends just before `end`; and the
    /// position where it starts.
    fn operand_before(&self, end: usize) -> Option<(Type, usize)> {
        if self.token_before(end, 1)? != Token::CloseParen {
            let (path, start) = self.path_before(end)?;
            return Some((path.of, start));
        }
        let (_, argument_start) = self.path_before(end - 1)?;
        // The function's name stands before the opening parenthesis.
        let start = argument_start.checked_sub(2)?;
        let function = Function::named(self.spelled(&self.before[start]))?;
        Some((self.types.result_of(function), start))
    }

    /// The path that ends just before `end`, and the position where it starts.
    fn path_before(&self, end: usize) -> Option<(TypedPath, usize)> {
        let (start, keys) = self.keys_before(end)?;
        let mut path = match self.spelled(&self.before[start]) {
            root @ ("state" | "envelope") => Path::of(&[root]),
            "args" if self.types.args.is_some() => Path::of(&ARGS),
            "hole" => Path::of(&["holes"]),
            variable => {
                let item = self.item_type(variable, start)?;
                let of = self.types.schemas.member_at(&item, &keys)?.of;
                return Some((TypedPath { path: None, of }, start));
            }
        };
        path.0.extend(keys);
        Some((TypedPath::new(self.types, path)?, start))
    }

    /// Reads a path backwards from `end`. Gives the position of its root, and its keys.
    fn keys_before(&self, end: usize) -> Option<(usize, Vec<String>)> {
        let mut keys = Vec::new();
        let mut rest = self.before.get(..end)?;
        loop {
            match rest {
                [earlier @ .., dot, key] if dot.token == Token::Dot => {
                    keys.push(self.spelled(key).to_owned());
                    rest = earlier;
                }
                [earlier @ .., open, key, close]
                    if open.token == Token::OpenBracket && close.token == Token::CloseBracket =>
                {
                    keys.push(serde_json::from_str(self.spelled(key)).ok()?);
                    rest = earlier;
                }
                _ => break,
            }
        }
        keys.reverse();
        Some((rest.len().checked_sub(1)?, keys))
    }

    /// The type of `name`, if that is the variable of the last `all name in list {` before
    /// `used_at`.
    fn item_type(&self, name: &str, used_at: usize) -> Option<Type> {
        let token_at = |position: &usize| self.before[*position].token;
        let all = (0..used_at).rfind(|position| token_at(position) == Token::All)?;
        let brace = (all..used_at).find(|position| token_at(position) == Token::OpenBrace)?;
        if self.spelled(self.before.get(all + 1)?) != name {
            return None;
        }
        let (list, _) = self.path_before(brace)?;
        Some(self.types.schemas.items(&list.of))
    }
}
