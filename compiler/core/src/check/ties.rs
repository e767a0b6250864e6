//! Finds ties: two bindings that one call could match, with neither the more specific.

use std::collections::BTreeMap;

use skillguard_format::binding::{Piece, Template};
use skillguard_format::spelling::quoted;

use super::Checker;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;

/// This many comparisons of two templates count as one unit of the checker's work.
const COMPARISONS_PER_WORK: usize = 32;

/// A binding's template, with its action and where it was written.
pub(super) struct PlacedBinding {
    pub template: Template,
    pub action: String,
    pub at: Location,
}

impl PlacedBinding {
    /// The word at `position`, if every matching call has that very word.
    fn literal_at(&self, position: usize) -> Option<&str> {
        let word = self.template.words.get(position)?;
        match word.pieces.as_slice() {
            [Piece::Literal(text)] if !word.optional => Some(text),
            _ => None,
        }
    }
}

impl Checker<'_, '_> {
    pub(super) fn check_ties(&mut self) {
        let bindings = std::mem::take(&mut self.seen.bindings);
        // Of two bindings for one target, the one with more literal words wins. So only those with
        // equally many can tie.
        let mut groups: BTreeMap<(String, usize), Vec<&PlacedBinding>> = BTreeMap::new();
        for binding in &bindings {
            let template = &binding.template;
            let key = (format!("{:?}", template.target), template.literal_words());
            groups.entry(key).or_default().push(binding);
        }
        for group in groups.values() {
            self.check_ties_among(group, 0);
        }
    }

    /// The group agrees on the words before `position`. It is split further where that is possible,
    /// so that a loop over thousands of actions is not compared pair by pair.
    fn check_ties_among(&mut self, group: &[&PlacedBinding], position: usize) {
        if group.len() > 1
            && let Some(parts) = split_by_literal(group, position)
        {
            for part in parts.values() {
                self.check_ties_among(part, position + 1);
            }
            return;
        }
        for (count, binding) in group.iter().enumerate() {
            if self
                .spend(count / COMPARISONS_PER_WORK, binding.at)
                .is_none()
            {
                return;
            }
            let mut earlier = group[..count].iter();
            // Two spellings of one action may overlap.
            let ties = |rival: &&&PlacedBinding| {
                rival.action != binding.action && rival.template.ties_with(&binding.template)
            };
            if let Some(rival) = earlier.find(ties) {
                self.report(tie(binding, rival));
            }
        }
    }
}

/// The bindings by their word at `position`, if all of them have a literal there.
fn split_by_literal<'b>(
    group: &[&'b PlacedBinding],
    position: usize,
) -> Option<BTreeMap<&'b str, Vec<&'b PlacedBinding>>> {
    let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &binding in group {
        let literal = binding.literal_at(position)?;
        parts.entry(literal).or_default().push(binding);
    }
    Some(parts)
}

fn tie(binding: &PlacedBinding, rival: &PlacedBinding) -> Diagnostic {
    let message = format!(
        "a call could match both {} and {}, and neither has more literal words",
        quoted(&rival.action),
        quoted(&binding.action)
    );
    let mut tie = Diagnostic::new(Code::BadBinding, binding.at, message);
    if rival.at != binding.at {
        tie = tie.related(rival.at, "the other binding");
    }
    tie.help("add a word that tells the two apart, or make them one action with an argument")
}
