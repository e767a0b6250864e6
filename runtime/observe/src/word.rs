//! A word of a command, of which some parts may be known only at run time.

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The most origins that are kept for one unknown value.
const MAX_ORIGINS: usize = 24;

/// Where a part of a word comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The text of the call itself.
    Written,
    /// A variable of the environment, which the call did not set.
    Variable(String),
    /// An argument of the script, such as `$1` or `$@`.
    Argument,
    /// What an operation prints. This is the index of an earlier `Run` in the same observation.
    Output(usize),
    /// The content of this file.
    File(PathBuf),
    /// It may be this word, or be made from it: a default, or a value from one branch of an `if`.
    Choice(Rc<Word>),
    /// Something that holds no text of the call: a number, or the name of a file on disk.
    Computed,
    /// Any text of the call, because its flow could not be followed.
    Anywhere,
}

/// How much an unknown part can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Any text within one word, like `"$X"`.
    Text,
    /// Any text, which may split into several words or none, like `$X`.
    Words,
    /// Text with no `/` in it, within one word.
    FileName,
    /// Text with no `/` in it, in a word that the shell repeats for each file, like `*`.
    FileNames,
    /// One word that starts with a letter or a digit and leads to no other folder, like the name of a
    /// branch. It is no option, and stays whole even with no quotes.
    Name,
}

impl Extent {
    fn splits(self) -> bool {
        match self {
            Extent::Words | Extent::FileNames => true,
            Extent::Text | Extent::FileName | Extent::Name => false,
        }
    }

    pub fn may_hold_slash(self) -> bool {
        match self {
            Extent::Text | Extent::Words => true,
            Extent::FileName | Extent::FileNames | Extent::Name => false,
        }
    }

    fn within_one_word(self) -> Extent {
        match self {
            Extent::Text | Extent::Words => Extent::Text,
            Extent::FileName | Extent::FileNames => Extent::FileName,
            Extent::Name => Extent::Name,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Known { text: String, origin: Origin },
    Unknown { extent: Extent, origin: Origin },
}

impl Part {
    pub fn origin(&self) -> &Origin {
        match self {
            Part::Known { origin, .. } | Part::Unknown { origin, .. } => origin,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Part::Known { text, .. } => Some(text),
            Part::Unknown { .. } => None,
        }
    }

    pub fn extent(&self) -> Option<Extent> {
        match self {
            Part::Known { .. } => None,
            Part::Unknown { extent, .. } => Some(*extent),
        }
    }
}

/// A list of parts. An unknown value with several origins is several unknown parts in a row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    parts: Vec<Part>,
    /// The text before the first unknown part, joined, since most questions are about that.
    known_start: String,
    has_unknown_part: bool,
}

impl Word {
    /// Text that stands in the call.
    pub fn new(text: impl Into<String>) -> Word {
        Word::from_iter([Part::Known {
            text: text.into(),
            origin: Origin::Written,
        }])
    }

    pub fn unknown(extent: Extent, origin: Origin) -> Word {
        Word::from_iter([Part::Unknown { extent, origin }])
    }

    /// Any number of words, with any text.
    pub fn anything() -> Word {
        Word::unknown(Extent::Words, Origin::Computed)
    }

    /// An unknown value that is one of `sources`, or is made from them. It keeps their origins.
    pub fn made_from<'a>(sources: impl IntoIterator<Item = &'a Word>) -> Word {
        let mut origins = Vec::new();
        for source in sources {
            let choice = source.has_known_text().then(|| source.as_choice());
            let inherited = source.unknown_origins().cloned();
            for origin in choice.into_iter().chain(inherited) {
                if origins.len() <= MAX_ORIGINS && !origins.contains(&origin) {
                    origins.push(origin);
                }
            }
        }
        if origins.len() > MAX_ORIGINS {
            origins[MAX_ORIGINS] = Origin::Anywhere;
        }
        if origins.is_empty() {
            origins.push(Origin::Computed);
        }
        let extent = Extent::Text;
        let unknown = |origin| Part::Unknown { extent, origin };
        origins.into_iter().map(unknown).collect()
    }

    /// The unknown parts of a choice lose their origins, so that choices never nest.
    fn as_choice(&self) -> Origin {
        let plain = self.parts.iter().map(|part| match part {
            Part::Known { .. } => part.clone(),
            Part::Unknown { extent, .. } => Part::Unknown {
                extent: extent.within_one_word(),
                origin: Origin::Computed,
            },
        });
        Origin::Choice(Rc::new(plain.collect()))
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn push(&mut self, part: Part) {
        match &part {
            Part::Known { text, .. } if text.is_empty() => return,
            Part::Known { text, .. } if !self.has_unknown_part => self.known_start += text,
            Part::Known { .. } => {}
            Part::Unknown { .. } => self.has_unknown_part = true,
        }
        match (self.parts.last_mut(), &part) {
            (Some(Part::Known { text, origin }), Part::Known { text: more, .. })
                if origin == part.origin() =>
            {
                *text += more;
            }
            (Some(last @ Part::Unknown { .. }), Part::Unknown { .. }) if *last == part => {}
            _ => self.parts.push(part),
        }
    }

    pub fn push_text(&mut self, text: &str) {
        self.push(Part::Known {
            text: text.to_owned(),
            origin: Origin::Written,
        });
    }

    pub fn append(&mut self, other: &Word) {
        for part in &other.parts {
            self.push(part.clone());
        }
    }

    pub fn join<'a>(words: impl IntoIterator<Item = &'a Word>, separator: &str) -> Word {
        let mut joined = Word::default();
        for (position, word) in words.into_iter().enumerate() {
            if position > 0 {
                joined.push_text(separator);
            }
            joined.append(word);
        }
        joined
    }

    /// Its text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        (!self.has_unknown_part).then_some(&self.known_start)
    }

    /// Whether it is known to be exactly `text`.
    pub fn is(&self, text: &str) -> bool {
        self.known() == Some(text)
    }

    /// The text before its first unknown part.
    pub fn known_start(&self) -> &str {
        &self.known_start
    }

    pub fn has_known_text(&self) -> bool {
        self.parts.iter().any(|part| part.text().is_some())
    }

    pub fn starts_unknown(&self) -> bool {
        self.has_unknown_part && self.known_start.is_empty()
    }

    /// Whether, as a path, it may start in any folder, as `"$DIR/a"` does and `*/a` does not.
    pub fn may_start_anywhere(&self) -> bool {
        let first = self.parts.first().and_then(Part::extent);
        first.is_some_and(Extent::may_hold_slash)
    }

    /// Whether it starts with an unknown part that is an [`Extent::Name`].
    pub fn starts_with_name(&self) -> bool {
        self.parts.first().and_then(Part::extent) == Some(Extent::Name)
    }

    /// The same word, if its unknown parts were plain names.
    pub fn with_names_for_unknowns(&self) -> Word {
        let parts = self.parts.iter().map(|part| match part {
            Part::Unknown { extent, origin } if extent.may_hold_slash() => Part::Unknown {
                extent: Extent::Name,
                origin: origin.clone(),
            },
            Part::Known { .. } | Part::Unknown { .. } => part.clone(),
        });
        parts.collect()
    }

    /// The origins of its unknown parts.
    pub fn unknown_origins(&self) -> impl Iterator<Item = &Origin> {
        let unknown = self.parts.iter().filter(|part| part.text().is_none());
        unknown.map(Part::origin)
    }

    /// Whether it may turn into several words, or none.
    pub fn splits(&self) -> bool {
        self.extents().any(Extent::splits)
    }

    /// Whether the words that it splits into can be anything. Those of a glob all look like it.
    pub fn splits_freely(&self) -> bool {
        self.extents().any(|extent| extent == Extent::Words)
    }

    pub fn extents(&self) -> impl Iterator<Item = Extent> {
        self.parts.iter().filter_map(Part::extent)
    }

    /// One of the words that it turns into, if it keeps its form.
    pub fn as_one_word(&self) -> Word {
        let parts = self.parts.iter().map(|part| match part {
            Part::Known { .. } => part.clone(),
            Part::Unknown { extent, origin } => Part::Unknown {
                extent: extent.within_one_word(),
                origin: origin.clone(),
            },
        });
        parts.collect()
    }

    /// A measure of the work that it takes to copy it.
    pub(crate) fn size(&self) -> usize {
        let size = |part: &Part| 16 + part.text().map_or(0, str::len);
        16 + self.parts.iter().map(size).sum::<usize>()
    }

    /// The stretches of known text around its unknown parts. The first and last may be empty.
    pub fn known_stretches(&self) -> Vec<String> {
        let mut stretches = Vec::new();
        let mut current = String::new();
        for part in &self.parts {
            match part {
                Part::Known { text, .. } => current += text,
                Part::Unknown { .. } if current.is_empty() && !stretches.is_empty() => {}
                Part::Unknown { .. } => stretches.push(std::mem::take(&mut current)),
            }
        }
        stretches.push(current);
        stretches
    }

    /// Whether its unknown parts can be filled in so that it is `wanted`.
    pub fn could_be(&self, wanted: &str) -> bool {
        if let Some(text) = self.known() {
            return text == wanted;
        }
        let stretches = self.known_stretches();
        let [first, middle @ .., last] = stretches.as_slice() else {
            return false;
        };
        let between = wanted
            .strip_prefix(first)
            .and_then(|rest| rest.strip_suffix(last));
        let Some(mut rest) = between else {
            return false;
        };
        for stretch in middle {
            match rest.split_once(stretch) {
                Some((_, after)) => rest = after,
                None => return false,
            }
        }
        true
    }

    pub fn strip_prefix(&self, prefix: &str) -> Option<Word> {
        if !self.known_start.starts_with(prefix) {
            return None;
        }
        let mut to_drop = prefix.len();
        let parts = self.parts.iter().map(|part| match part {
            Part::Known { text, origin } => {
                let dropped = to_drop.min(text.len());
                to_drop -= dropped;
                Part::Known {
                    text: text[dropped..].to_owned(),
                    origin: origin.clone(),
                }
            }
            Part::Unknown { .. } => part.clone(),
        });
        Some(parts.collect())
    }

    /// Splits at each `separator` in its known text. The result is never empty.
    pub fn split(&self, separator: &str) -> Vec<Word> {
        let mut pieces = Vec::new();
        let mut current = Word::default();
        for part in &self.parts {
            let Part::Known { text, origin } = part else {
                current.push(part.clone());
                continue;
            };
            for (position, piece) in text.split(separator).enumerate() {
                if position > 0 {
                    pieces.push(std::mem::take(&mut current));
                }
                current.push(Part::Known {
                    text: piece.to_owned(),
                    origin: origin.clone(),
                });
            }
        }
        pieces.push(current);
        pieces
    }

    /// Splits at the first `separator` in its known text.
    pub fn split_once(&self, separator: &str) -> Option<(Word, Word)> {
        let pieces = self.split(separator);
        let (before, after) = pieces.split_first()?;
        (!after.is_empty()).then(|| (before.clone(), Word::join(after, separator)))
    }

    /// What follows the last `/` of its known text.
    pub fn file_name(&self) -> Word {
        self.split("/").pop().unwrap_or_default()
    }

    /// The same word, with `change` applied to each known part.
    pub fn map_text(&self, change: impl Fn(&str) -> String) -> Word {
        let parts = self.parts.iter().map(|part| match part {
            Part::Known { text, origin } => Part::Known {
                text: change(text),
                origin: origin.clone(),
            },
            Part::Unknown { .. } => part.clone(),
        });
        parts.collect()
    }

    /// The same word, with `value` for each `placeholder` in its known text.
    pub(crate) fn replace(&self, placeholder: &str, value: &Word) -> Word {
        let mut replaced = Word::default();
        for (position, piece) in self.split(placeholder).iter().enumerate() {
            if position > 0 {
                replaced.append(value);
            }
            replaced.append(piece);
        }
        replaced
    }

    /// The words that result when its first unknown value is one of that value's choices.
    pub(crate) fn choices(&self) -> Vec<Word> {
        let is_known = |part: &Part| part.text().is_some();
        let start = self.parts.iter().take_while(|part| is_known(part)).count();
        let (before, rest) = self.parts.split_at(start);
        let length = rest.iter().take_while(|part| !is_known(part)).count();
        let (value, after) = rest.split_at(length);
        let mut choices = Vec::new();
        for part in value {
            if let Origin::Choice(choice) = part.origin() {
                let parts = before.iter().chain(&choice.parts).chain(after);
                choices.push(parts.cloned().collect());
            }
        }
        choices
    }

    /// The last name in a path, which is the same for `a/b` and `a/b/`.
    pub(crate) fn last_name(&self) -> Word {
        let mut names = self.split("/").into_iter();
        names.rfind(|name| !name.is("")).unwrap_or_default()
    }

    /// As a path: the absolute path that its first, known names make, and the names after those. It is
    /// `None` if the path may start in any folder.
    pub fn split_known_path(&self, cwd: Option<&Path>) -> Option<(PathBuf, Vec<Word>)> {
        let mut names = self.split("/");
        let known = names.iter().take_while(|name| name.known().is_some());
        let rest = names.split_off(known.count());
        let mut start = Word::join(&names, "/");
        if self.known_start.starts_with('/') {
            start.push_text("/");
        }
        let start = start
            .path_from(cwd)
            .filter(|_| !self.may_start_anywhere())?;
        Some((start, rest))
    }

    /// As an absolute path, if it is known and `cwd` is not needed or known.
    pub fn path_from(&self, cwd: Option<&Path>) -> Option<PathBuf> {
        let path = Path::new(self.known()?);
        if path.has_root() {
            Some(path.to_owned())
        } else {
            Some(cwd?.join(path))
        }
    }
}

impl FromIterator<Part> for Word {
    fn from_iter<I: IntoIterator<Item = Part>>(parts: I) -> Word {
        let mut word = Word::default();
        for part in parts {
            word.push(part);
        }
        word
    }
}

/// Its known text, with `…` for each unknown value.
impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.known_stretches().join("…"))
    }
}
