//! The tables that say what programs do with their arguments.

mod reading;
mod usage;

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

pub(crate) use self::reading::{Argument, Reading};
use self::usage::Value;
pub(crate) use self::usage::{Names, RequestRole, Role, Trait, Usage};
use crate::word::Word;

const TABLES: [&str; 6] = [
    include_str!("../../programs/files.toml"),
    include_str!("../../programs/interpreters.toml"),
    include_str!("../../programs/launchers.toml"),
    include_str!("../../programs/network.toml"),
    include_str!("../../programs/text.toml"),
    include_str!("../../programs/tools.toml"),
];

const ENTRY_START: &str = "\n[[program]]\nnames = \"";
/// The name of the entry for the programs that have none.
const ANY_PROGRAM: &str = "*";
/// A name that ends so may be followed by a version, as `python3.12` is.
const ANY_VERSION: char = '#';
/// Windows runs `git.exe` for `git`.
const WINDOWS_ENDINGS: [&str; 4] = [".exe", ".cmd", ".bat", ".com"];

/// One `[[program]]`. A hook starts anew for each call, so an entry is parsed only when it is needed.
struct Entry {
    source: &'static str,
    usage: OnceLock<Option<Usage>>,
}

struct Index {
    entries: Vec<Entry>,
    by_name: HashMap<&'static str, usize>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index {
        entries: Vec::new(),
        by_name: HashMap::with_capacity(1024),
    };
    for source in TABLES.into_iter().flat_map(entry_sources) {
        for name in names_in(source) {
            index.by_name.insert(name, index.entries.len());
        }
        index.entries.push(Entry {
            source,
            usage: OnceLock::new(),
        });
    }
    index
});

fn entry_sources(table: &str) -> Vec<&str> {
    let starts: Vec<usize> = table.match_indices(ENTRY_START).map(|(at, _)| at).collect();
    let ends = starts.iter().copied().skip(1).chain([table.len()]);
    let bounds = starts.iter().zip(ends);
    bounds.map(|(start, end)| &table[*start..end]).collect()
}

fn names_in(source: &str) -> impl Iterator<Item = &str> {
    let list = source[ENTRY_START.len()..].trim_start_matches('"');
    let list = list.split('"').next().unwrap_or_default();
    list.split_ascii_whitespace()
}

#[derive(Deserialize)]
struct Table {
    program: Vec<Usage>,
}

impl Entry {
    /// A test shows that each entry parses. One that did not would leave its program unknown.
    fn usage(&self) -> Option<&Usage> {
        let parse = || {
            toml_edit::de::from_str::<Table>(self.source)
                .ok()?
                .program
                .pop()
        };
        self.usage.get_or_init(parse).as_ref()
    }
}

/// The entry for a name that [`program_name`] gave.
pub(crate) fn usage_of(name: &str) -> Option<&'static Usage> {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let position = INDEX.by_name.get(name).or_else(|| {
        INDEX
            .by_name
            .get(format!("{unversioned}{ANY_VERSION}").as_str())
    })?;
    INDEX.entries[*position].usage()
}

/// What a program that has no entry most likely does with the value of `option`.
pub(crate) fn usual_role_of(option: &str) -> Option<Role> {
    usage_of(ANY_PROGRAM)?.role_of(option)
}

/// The name of the program at `path`: with no folder or `.exe`, and in lower case, since macOS and
/// Windows run `git` for `GIT`.
pub fn program_name(path: &str) -> String {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let file = file.to_ascii_lowercase();
    let bare = WINDOWS_ENDINGS
        .iter()
        .find_map(|end| file.strip_suffix(end));
    bare.unwrap_or(&file).to_owned()
}

/// Whether the tables have an entry for the program at `path`.
pub fn is_known_program(path: &str) -> bool {
    usage_of(&program_name(path)).is_some()
}

/// Whether the program at `path` is known to change nothing, as `echo` and `grep` are.
pub fn only_reads(path: &str) -> bool {
    usage_of(&program_name(path)).is_some_and(|usage| usage.traits.contains(&Trait::OnlyReads))
}

/// What the tables say of the options of a program, or of one of its verbs.
#[derive(Clone, Copy, Default)]
pub struct KnownOptions(Option<&'static Usage>);

impl KnownOptions {
    pub fn of(program: &str) -> KnownOptions {
        KnownOptions(usage_of(&program_name(program)))
    }

    /// The options that may follow the operand `word`, which is a verb if the program has any.
    pub fn after(self, word: &Word) -> KnownOptions {
        KnownOptions(self.0.and_then(|usage| {
            if usage.verbs.is_empty() {
                Some(usage)
            } else {
                usage.verb(word.known()?)
            }
        }))
    }

    /// Whether the word after `option` is its value. It is `None` if the option is not listed.
    pub fn takes_next_word(self, option: &str) -> Option<bool> {
        let role = self.0?.role_of(option)?;
        Some(role.value() == Value::AttachedOrNextWord)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_index_finds_each_entry_that_a_whole_table_has() {
        for table in TABLES {
            let whole: Table = toml_edit::de::from_str(table).unwrap();
            for usage in &whole.program {
                for name in usage.names.iter() {
                    let found = format!("{:?}", usage_of(name));
                    assert_eq!(found, format!("{:?}", Some(usage)), "{name}");
                }
            }
        }
    }

    #[test]
    fn no_option_has_two_roles() {
        fn check(usage: &Usage) {
            let mut seen = BTreeSet::new();
            for option in usage.options.values().flat_map(|names| names.iter()) {
                assert!(seen.insert(option), "{option} of {:?}", usage.names);
            }
            usage.verbs.iter().for_each(check);
        }
        for entry in &INDEX.entries {
            check(entry.usage().unwrap());
        }
    }
}
