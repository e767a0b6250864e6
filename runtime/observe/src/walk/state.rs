//! What a shell remembers from one command to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use crate::surroundings::Surroundings;
use crate::syntax::Command;
use crate::word::{Extent, Origin, Part, Word};

/// The items of a variable. One that is no array has one item, and one that is unset has none.
/// An item that splits stands for any number of items.
pub(super) type Items = Rc<[Word]>;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Folder {
    /// As `cd` reached it, which is what `$PWD` and `cd ..` go by.
    pub logical: PathBuf,
    /// With its links resolved.
    pub real: PathBuf,
}

#[derive(Clone)]
pub(super) struct Function {
    /// It has more than one body if branches define it differently.
    pub bodies: Vec<Rc<Command>>,
    /// If this is false, the name may still be that of a program.
    pub is_surely_defined: bool,
}

#[derive(Clone)]
pub(super) struct State {
    /// The working folder, if it is known.
    pub folder: Option<Folder>,
    /// What is known of the working folder if `folder` is `None`, such as `/tmp/tmp.…`.
    pub vague_folder: Option<Word>,
    /// The folders that `pushd` has left.
    pub pushed_folders: Vec<Option<Folder>>,
    pub variables: BTreeMap<String, Items>,
    /// `$1` and those after it.
    pub arguments: Items,
    pub functions: BTreeMap<String, Function>,
    /// Variables whose value may differ from what is assigned, as after `declare -i`.
    pub untracked: BTreeSet<String>,
    /// Any variable may change at any time, as after `declare -n`.
    pub tracks_nothing: bool,
    /// An `exit` has ended this branch, so it has no say in a merge.
    pub has_exited: bool,
}

/// The same word, as any number of words.
pub(super) fn as_many(word: &Word) -> Word {
    let parts = word.parts().iter().map(|part| match part {
        Part::Known { .. } => part.clone(),
        Part::Unknown { origin, .. } => Part::Unknown {
            extent: Extent::Words,
            origin: origin.clone(),
        },
    });
    parts.collect()
}

/// Items that stand for each of `alternatives`.
pub(super) fn unknown_items(alternatives: &[&[Word]]) -> Items {
    let joined: Vec<Word> = alternatives
        .iter()
        .map(|items| Word::join(*items, " "))
        .collect();
    let value = Word::made_from(&joined);
    let is_one_item = |items: &&[Word]| matches!(items, [item] if !item.splits());
    if alternatives.iter().all(is_one_item) {
        Rc::new([value])
    } else {
        Rc::new([as_many(&value)])
    }
}

fn merged_items(first: &Items, second: &Items) -> Items {
    if first == second {
        Rc::clone(first)
    } else {
        unknown_items(&[first, second])
    }
}

/// Whether `wide` already stands for all that `narrow` can be.
fn items_cover(wide: &Items, narrow: &Items) -> bool {
    let [value] = &**wide else {
        return wide == narrow;
    };
    let is_one_item = matches!(&**narrow, [item] if !item.splits());
    let is_any_text = value.starts_unknown() && !value.has_known_text();
    wide == narrow || is_any_text && (value.splits() || is_one_item)
}

/// The value of a variable that the call has not set.
pub(super) fn from_environment(name: &str) -> Items {
    let origin = Origin::Variable(name.to_owned());
    Rc::new([Word::unknown(Extent::Text, origin)])
}

/// The value that the environment is known to give a variable.
pub(super) fn known_value(name: &str, value: &str) -> Items {
    Rc::new([Word::from_iter([Part::Known {
        text: value.to_owned(),
        origin: Origin::Variable(name.to_owned()),
    }])])
}

impl State {
    pub fn new(around: &Surroundings<'_>) -> State {
        let known = around.variables.iter();
        State {
            folder: around.working_folder().map(|cwd| Folder {
                logical: cwd.clone(),
                real: cwd,
            }),
            vague_folder: None,
            pushed_folders: Vec::new(),
            variables: known
                .map(|(name, value)| (name.clone(), known_value(name, value)))
                .collect(),
            arguments: Rc::new([Word::unknown(Extent::Words, Origin::Argument)]),
            functions: BTreeMap::new(),
            untracked: BTreeSet::new(),
            tracks_nothing: false,
            has_exited: false,
        }
    }

    /// From here on, nothing is known of the working folder.
    pub fn lose_folder(&mut self) {
        self.folder = None;
        self.vague_folder = None;
    }

    /// A measure of the work that it takes to copy or merge it.
    pub fn size(&self) -> usize {
        let entries = self.variables.len()
            + self.functions.len()
            + self.untracked.len()
            + self.pushed_folders.len();
        16 * (1 + entries)
    }

    pub fn items(&self, name: &str) -> Items {
        let set = self.variables.get(name).cloned();
        set.unwrap_or_else(|| from_environment(name))
    }

    /// Makes this the state that holds after either of two branches.
    pub fn merge(&mut self, other: &State) {
        if self.has_exited != other.has_exited {
            if self.has_exited {
                self.clone_from(other);
            }
            return;
        }
        if self.folder != other.folder || self.vague_folder != other.vague_folder {
            self.lose_folder();
        }
        if self.pushed_folders != other.pushed_folders {
            self.pushed_folders.clear();
        }
        for name in other.variables.keys() {
            if !self.variables.contains_key(name) {
                self.variables.insert(name.clone(), from_environment(name));
            }
        }
        for (name, items) in &mut self.variables {
            *items = merged_items(items, &other.items(name));
        }
        self.arguments = merged_items(&self.arguments, &other.arguments);
        self.merge_functions(other);
        self.untracked.extend(other.untracked.iter().cloned());
        self.tracks_nothing |= other.tracks_nothing;
    }

    fn merge_functions(&mut self, other: &State) {
        for (name, function) in &mut self.functions {
            let theirs = other.functions.get(name);
            function.is_surely_defined &= theirs.is_some_and(|theirs| theirs.is_surely_defined);
        }
        for (name, theirs) in &other.functions {
            let function = self.functions.entry(name.clone()).or_insert(Function {
                bodies: Vec::new(),
                is_surely_defined: false,
            });
            for body in &theirs.bodies {
                if !function.has_body(body) {
                    function.bodies.push(Rc::clone(body));
                }
            }
        }
    }

    /// Whether this state already stands for all that `other` can be.
    pub fn covers(&self, other: &State) -> bool {
        let covers_variable = |(name, items): (&String, _)| items_cover(&self.items(name), items);
        let covers_function = |(name, theirs): (&String, &Function)| {
            self.functions.get(name).is_some_and(|function| {
                theirs.bodies.iter().all(|body| function.has_body(body))
                    && function.is_surely_defined <= theirs.is_surely_defined
            })
        };
        (self.folder.is_none() || self.folder == other.folder)
            && (self.vague_folder.is_none() || self.vague_folder == other.vague_folder)
            && (self.pushed_folders.is_empty() || self.pushed_folders == other.pushed_folders)
            && other.variables.iter().all(covers_variable)
            && items_cover(&self.arguments, &other.arguments)
            && other.functions.iter().all(covers_function)
            && other.untracked.is_subset(&self.untracked)
            && self.tracks_nothing >= other.tracks_nothing
    }

    /// Makes unknown each variable that the call has set. What the environment gave is kept.
    pub fn forget_variables(&mut self) {
        for (name, items) in &mut self.variables {
            if !is_from_environment(name, items) {
                *items = unknown_items(&[items]);
            }
        }
    }

    /// The operations from `first` on are being thrown away, so no origin may name one of them.
    pub fn forget_operations_from(&mut self, first: usize) {
        self.vague_folder = self
            .vague_folder
            .as_ref()
            .map(|folder| without_outputs_from(folder, first));
        for items in self.variables.values_mut().chain([&mut self.arguments]) {
            let words = items.iter();
            *items = words
                .map(|word| without_outputs_from(word, first))
                .collect();
        }
    }
}

/// The same word, in which the output of the operations from `first` on may come from anywhere.
pub(super) fn without_outputs_from(word: &Word, first: usize) -> Word {
    let parts = word.parts().iter().map(|part| match part {
        Part::Unknown {
            extent,
            origin: Origin::Output(index),
        } if *index >= first => Part::Unknown {
            extent: *extent,
            origin: Origin::Anywhere,
        },
        Part::Known { .. } | Part::Unknown { .. } => part.clone(),
    });
    parts.collect()
}

/// Whether a variable still has the value that the environment gave it.
fn is_from_environment(name: &str, items: &[Word]) -> bool {
    let [item] = items else {
        return false;
    };
    let [part] = item.parts() else {
        return false;
    };
    matches!(part.origin(), Origin::Variable(origin) if origin == name)
}

impl Function {
    fn has_body(&self, body: &Rc<Command>) -> bool {
        self.bodies.iter().any(|known| Rc::ptr_eq(known, body))
    }
}
