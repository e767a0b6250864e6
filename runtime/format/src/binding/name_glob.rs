//! The pattern of one name in a path: `*`, `?` and `[a-z]`, as in `.gitignore`.

use super::Glob;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Symbol {
    Char(char),
    /// `*`
    AnyText,
    /// One character that lies in one of the ranges, or with `is_negated` in none. `?` has none.
    Class {
        is_negated: bool,
        ranges: Vec<(char, char)>,
    },
}

impl Symbol {
    /// Whether it takes just this character. `None` is a stretch of unknown text.
    fn takes(&self, found: Option<char>) -> bool {
        found.is_some_and(|found| match self {
            Symbol::Char(wanted) => *wanted == found,
            Symbol::AnyText => false,
            Symbol::Class { is_negated, ranges } => {
                let is_inside = |(first, last): &(char, char)| (*first..=*last).contains(&found);
                ranges.iter().any(is_inside) != *is_negated
            }
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameGlob {
    /// The same pattern with a star for each wildcard, which may match more.
    outline: Glob,
    /// It is empty if the outline is exact, as it is with no `?` and no `[`.
    symbols: Vec<Symbol>,
}

/// Reads what follows a `[`, up to its `]`.
fn class(chars: &mut std::str::Chars<'_>) -> Result<Symbol, String> {
    let rest = chars.as_str();
    let is_negated = rest.starts_with(['!', '^']);
    let rest = &rest[usize::from(is_negated)..];
    // A `]` in the first place is a member.
    let end = rest.char_indices().skip(1).find(|(_, c)| *c == ']');
    let (end, _) = end.ok_or("a `[` is not closed; write `\\\\[` for the character itself")?;
    *chars = rest[end + 1..].chars();
    let members = Vec::from_iter(rest[..end].chars());
    let mut members = members.as_slice();
    let mut ranges = Vec::new();
    loop {
        let (first, last, later) = match members {
            [first, '-', last, later @ ..] => (*first, *last, later),
            [only, later @ ..] => (*only, *only, later),
            [] => return Ok(Symbol::Class { is_negated, ranges }),
        };
        if first > last {
            return Err(format!(
                "the range `{first}-{last}` is empty; swap its ends"
            ));
        }
        ranges.push((first, last));
        members = later;
    }
}

impl NameGlob {
    pub(super) fn parse(written: &str) -> Result<NameGlob, String> {
        if !written.contains(['?', '[', '\\']) {
            return Ok(NameGlob {
                outline: Glob::around(written.split('*').map(str::to_owned).collect()),
                symbols: Vec::new(),
            });
        }
        let mut symbols = Vec::new();
        let mut chars = written.chars();
        while let Some(c) = chars.next() {
            symbols.push(match c {
                '*' => Symbol::AnyText,
                '?' => Symbol::Class {
                    is_negated: true,
                    ranges: Vec::new(),
                },
                '[' => class(&mut chars)?,
                '\\' => Symbol::Char(chars.next().ok_or("a name ends with a `\\`")?),
                other => Symbol::Char(other),
            });
        }
        let char_of = |symbol: &Symbol| match symbol {
            Symbol::Char(c) => Some(*c),
            Symbol::AnyText | Symbol::Class { .. } => None,
        };
        let stretches = symbols.split(|symbol| char_of(symbol).is_none());
        let stretches = stretches.map(|stretch| stretch.iter().filter_map(char_of).collect());
        Ok(NameGlob {
            outline: Glob::around(stretches.collect()),
            symbols,
        })
    }

    /// The same pattern with a star for each wildcard.
    pub fn outline(&self) -> &Glob {
        &self.outline
    }

    /// Whether it matches the name, whatever the stars in `name` stand for.
    pub fn covers(&self, name: &Glob) -> bool {
        self.outline.covers(name) && (self.symbols.is_empty() || self.symbols_take(name))
    }

    /// Whether it may match the name.
    pub fn overlaps(&self, name: &Glob) -> bool {
        match name.literal() {
            Some(_) => self.covers(name),
            None => self.outline.overlaps(name),
        }
    }

    fn symbols_take(&self, name: &Glob) -> bool {
        let known = |c| (c != '\0').then_some(c);
        let text = Vec::from_iter(name.filled("\0").chars().map(known));
        // `taken[n]` says whether the symbols so far match the first `n` characters.
        let mut taken = Vec::from_iter((0..=text.len()).map(|count| count == 0));
        for symbol in &self.symbols {
            let before = taken.clone();
            taken[0] &= *symbol == Symbol::AnyText;
            for (at, found) in text.iter().enumerate() {
                taken[at + 1] = match symbol {
                    Symbol::AnyText => before[at + 1] || taken[at],
                    Symbol::Char(_) | Symbol::Class { .. } => before[at] && symbol.takes(*found),
                };
            }
        }
        taken[text.len()]
    }

    /// A name that it matches, unless a class makes that hard to find.
    pub(super) fn sample(&self) -> String {
        if self.symbols.is_empty() {
            return self.outline.filled("x");
        }
        let char_for = |symbol: &Symbol| match symbol {
            Symbol::Char(c) => *c,
            Symbol::Class {
                is_negated: false,
                ranges,
            } => ranges.first().map_or('x', |(first, _)| *first),
            Symbol::AnyText | Symbol::Class { .. } => 'x',
        };
        self.symbols.iter().map(char_for).collect()
    }
}
