//! A list of facts, which can be searched by predicate and printed.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use skillguard_compiler::Location;
use skillguard_format::spelling::{joined, quoted};

use super::vocabulary::Predicate;

/// A fact whose name ends in this is evidence for the fact of the shorter name.
pub(crate) const EVIDENCE_SUFFIX: &str = "_evidence_text";

/// One well-formed fact: it has as many arguments as its predicate takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub predicate: Predicate,
    /// Evidence repeats a fact, with a quotation from the skill as one more argument.
    pub is_evidence: bool,
    pub arguments: Vec<String>,
    /// Its line, if it was read from text.
    pub at: Location,
}

impl Fact {
    pub fn new(predicate: Predicate, arguments: &[&str]) -> Fact {
        Fact {
            predicate,
            is_evidence: false,
            arguments: arguments.iter().copied().map(str::to_owned).collect(),
            at: Location::default(),
        }
    }

    /// The last of `arguments` is the quotation.
    pub fn evidence(predicate: Predicate, arguments: &[&str]) -> Fact {
        Fact {
            is_evidence: true,
            ..Fact::new(predicate, arguments)
        }
    }

    /// The words that it quotes from the skill, if it is evidence.
    pub fn quotation(&self) -> Option<&str> {
        if self.is_evidence {
            self.arguments.last().map(String::as_str)
        } else {
            None
        }
    }
}

impl Display for Fact {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let suffix = if self.is_evidence {
            EVIDENCE_SUFFIX
        } else {
            ""
        };
        let arguments = joined(self.arguments.iter().map(|text| quoted(text)), ", ");
        write!(formatter, "{}{suffix}({arguments}).", self.predicate)
    }
}

#[derive(Default)]
pub(crate) struct Program {
    facts: Vec<Fact>,
    /// The positions in `facts` of each predicate's facts and evidence.
    positions: HashMap<Predicate, Vec<usize>>,
}

impl Program {
    pub fn push(&mut self, fact: Fact) {
        let positions = self.positions.entry(fact.predicate).or_default();
        positions.push(self.facts.len());
        self.facts.push(fact);
    }

    /// All facts and evidence, in the order in which they were stated.
    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    /// The facts of one predicate, without their evidence.
    pub fn all(&self, predicate: Predicate) -> impl Iterator<Item = &Fact> {
        self.with(predicate).filter(|fact| !fact.is_evidence)
    }

    /// The evidence for the facts of one predicate.
    pub fn evidence(&self, predicate: Predicate) -> impl Iterator<Item = &Fact> {
        self.with(predicate).filter(|fact| fact.is_evidence)
    }

    fn with(&self, predicate: Predicate) -> impl Iterator<Item = &Fact> {
        let positions = self.positions.get(&predicate).into_iter().flatten();
        positions.map(|position| &self.facts[*position])
    }

    /// The arguments of each fact of a predicate that takes `N` of them.
    pub fn rows<const N: usize>(&self, predicate: Predicate) -> impl Iterator<Item = [&str; N]> {
        self.all(predicate).filter_map(|fact| {
            let arguments: &[String; N] = fact.arguments.as_slice().try_into().ok()?;
            Some(arguments.each_ref().map(String::as_str))
        })
    }

    /// The name of each call's effect, by the call's id. Of several effects, the last is taken.
    pub fn effect_names(&self) -> HashMap<&str, &str> {
        let rows = self.rows(Predicate::CallEffect);
        rows.map(|[call, effect]| (call, effect)).collect()
    }
}

impl Display for Program {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        for fact in &self.facts {
            writeln!(formatter, "{fact}")?;
        }
        Ok(())
    }
}

/// The id that the built-in lifter gives a value. It holds the phrase by which findings name the
/// value.
pub(crate) fn value_id(owner: &str, phrase: &str) -> String {
    format!("{owner}#{phrase}")
}

/// The phrase in an id that [`value_id`] made.
pub(crate) fn value_phrase(id: &str) -> Option<&str> {
    id.rsplit_once('#').map(|(_owner, phrase)| phrase)
}
