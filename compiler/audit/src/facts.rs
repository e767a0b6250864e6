//! The fact language: one `name("a", "b").` on each line.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use skillguard_compiler::{FileId, Location};
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::ast::Span;

#[derive(Clone, Debug)]
pub(crate) struct Fact {
    pub name: String,
    pub args: Vec<String>,
    pub at: Location,
}

#[derive(Default)]
pub(crate) struct Program {
    pub facts: Vec<Fact>,
    by_name: HashMap<String, Vec<usize>>,
}

impl Program {
    pub fn add(&mut self, name: &str, args: &[&str]) {
        self.push(Fact {
            name: name.to_owned(),
            args: args.iter().map(|arg| (*arg).to_owned()).collect(),
            at: Location::default(),
        });
    }

    pub fn push(&mut self, fact: Fact) {
        self.by_name
            .entry(fact.name.clone())
            .or_default()
            .push(self.facts.len());
        self.facts.push(fact);
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Fact> + use<'_> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(|position| &self.facts[*position])
    }

    /// The facts of a name that have `N` arguments.
    pub fn rows<const N: usize>(&self, name: &str) -> impl Iterator<Item = [&str; N]> + use<'_, N> {
        self.all(name).filter_map(|fact| {
            fact.args
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .try_into()
                .ok()
        })
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.facts.iter().try_for_each(|fact| {
            writeln!(
                f,
                "{}({}).",
                fact.name,
                joined(fact.args.iter().map(|arg| quoted(arg)), ", ")
            )
        })
    }
}

/// The fact that `text` starts with, and what follows it.
fn fact(text: &str) -> Option<(&str, Vec<String>, &str)> {
    let (name, mut rest) = text.split_once('(')?;
    let mut args = Vec::new();
    loop {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        args.push(strings.next()?.ok()?);
        rest = rest[strings.byte_offset()..].trim_start();
        match rest.strip_prefix(',') {
            Some(more) => rest = more,
            None => {
                return Some((
                    name.trim(),
                    args,
                    rest.strip_prefix(')')?
                        .trim_start()
                        .strip_prefix('.')?
                        .trim_start(),
                ));
            }
        }
    }
}

/// The facts, and the place of each line that is none.
pub(crate) fn parse(text: &str, file: FileId) -> (Vec<Fact>, Vec<Location>) {
    let (mut facts, mut broken, mut start) = (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive(['\n', '\r']) {
        let (at, mut rest) = (
            file.at(Span::new(start, start + line.trim_end().len())),
            line.trim(),
        );
        start += line.len();
        while !rest.is_empty() && !rest.starts_with('#') && !rest.starts_with("//") {
            let Some((name, args, after)) = fact(rest) else {
                broken.push(at);
                break;
            };
            facts.push(Fact {
                name: name.to_owned(),
                args,
                at,
            });
            rest = after;
        }
    }
    (facts, broken)
}
