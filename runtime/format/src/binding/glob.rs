//! The name of a program, a flag or a tool, in which `*` is any text.

use super::Piece;

/// The literal stretches before, between and after the stars. There is at least one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Glob(Vec<String>);

/// The parts of `text` around each `mark` that has no `\` before it. Escapes stay in the parts.
pub(super) fn split_unescaped(text: &str, mark: char) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, _) in text.match_indices(mark) {
        if !text[..at].ends_with('\\') {
            parts.push(&text[start..at]);
            start = at + mark.len_utf8();
        }
    }
    parts.push(&text[start..]);
    parts
}

/// The text that `written` stands for. A `\` escapes only `*` and `|`, and is otherwise itself.
pub(super) fn unescaped(written: &str) -> String {
    written.replace("\\*", "*").replace("\\|", "|")
}

/// How a binding has to spell the text, to match nothing else.
pub fn escaped(text: &str) -> String {
    text.replace('*', "\\*").replace('|', "\\|")
}

/// The choices of `a|b`. Text with no `|` is one choice.
pub(super) fn choices(written: &str) -> Result<Vec<&str>, String> {
    let choices = split_unescaped(written, '|');
    if choices.len() > 1 && choices.contains(&"") {
        return Err(format!(
            "`{written}` has nothing on one side of a `|`; write `a|b` for either word. \
             A pipe is no word of a command"
        ));
    }
    Ok(choices)
}

impl Glob {
    pub fn parse(written: &str) -> Glob {
        Glob(
            split_unescaped(written, '*')
                .into_iter()
                .map(unescaped)
                .collect(),
        )
    }

    /// Reads `a|b*`.
    pub fn parse_choices(written: &str) -> Result<Vec<Glob>, String> {
        Ok(choices(written)?.into_iter().map(Glob::parse).collect())
    }

    /// The glob that matches only this text.
    pub fn exactly(text: &str) -> Glob {
        Glob(vec![text.to_owned()])
    }

    /// The glob with a star for each piece that is not literal.
    pub fn of_pieces(pieces: &[Piece]) -> Glob {
        let stretches = pieces.split(|piece| !matches!(piece, Piece::Literal(_)));
        let text_of = |stretch: &[Piece]| match stretch {
            [Piece::Literal(text)] => text.clone(),
            _ => String::new(),
        };
        Glob(stretches.map(text_of).collect())
    }

    /// The glob with a star between each two of these texts, of which there must be one.
    pub fn around(stretches: Vec<String>) -> Glob {
        Glob(stretches)
    }

    /// The literal texts before, between and after its stars.
    pub fn stretches(&self) -> &[String] {
        &self.0
    }

    /// The one text that it matches, if it has no star.
    pub fn literal(&self) -> Option<&str> {
        (self.0.len() == 1).then(|| self.start())
    }

    /// What every text that it matches starts with.
    pub fn start(&self) -> &str {
        self.0.first().map_or("", String::as_str)
    }

    fn end(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The text that it matches with `filling` for each star.
    pub fn filled(&self, filling: &str) -> String {
        self.0.join(filling)
    }

    /// The same glob, with `change` applied to its literal text.
    #[must_use]
    pub fn map(&self, change: impl Fn(&str) -> String) -> Glob {
        Glob(self.0.iter().map(|stretch| change(stretch)).collect())
    }

    pub fn matches(&self, text: &str) -> bool {
        let [first, middle @ .., last] = self.0.as_slice() else {
            return self.start() == text;
        };
        let between = text
            .strip_prefix(first)
            .and_then(|rest| rest.strip_suffix(last));
        let find = |rest, stretch: &String| Some(str::split_once(rest, stretch.as_str())?.1);
        between
            .and_then(|rest| middle.iter().try_fold(rest, find))
            .is_some()
    }

    /// Whether it matches the name of a program, in which some systems ignore case.
    pub fn matches_program(&self, name: &str) -> bool {
        self.map(str::to_ascii_lowercase)
            .matches(&name.to_ascii_lowercase())
    }

    /// Whether some text matches both.
    pub fn overlaps(&self, other: &Glob) -> bool {
        match (self.literal(), other.literal()) {
            (Some(text), _) => other.matches(text),
            (_, Some(text)) => self.matches(text),
            (None, None) => {
                (self.start().starts_with(other.start()) || other.start().starts_with(self.start()))
                    && (self.end().ends_with(other.end()) || other.end().ends_with(self.end()))
            }
        }
    }

    /// Whether it matches all that `other` does. No literal text holds a NUL, so only a star can take
    /// the one that stands for each of the other's.
    pub fn covers(&self, other: &Glob) -> bool {
        match other.literal() {
            Some(text) => self.matches(text),
            None => self.matches(&other.filled("\0")),
        }
    }
}
