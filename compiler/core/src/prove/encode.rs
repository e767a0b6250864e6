//! Turns places, their domains and formulas into clauses.
//!
//! A place's value is order-encoded. The place has a ladder with one rung for each position in its
//! domain, and a rung is a variable that says "this position or a later one". So any range of
//! positions is two literals.

use std::collections::HashMap;
use std::ops::Range;

use batsat::Lit;
use skillguard_core::{Kind, TimeForm};
use skillguard_format::program::{Constant, Predicate, Relation, Test};

use super::domain::{ABSENT, BOOLS, Domain, Domains, NULL, apply_function};
use super::formula::{Atom, Edge, Formula, Grounding, Place};
use super::implication::{Link, link};
use super::sat::{Budget, Sat};
use super::{OverBudget, Proof, Purpose};
use crate::request::NOW;

/// What it costs to work out the links between two opaque predicates.
const STEPS_PER_LINK: usize = 40;
/// Only this many of a place's predicates are linked with each other, so that a long list of globs
/// does not take quadratic time. A proof holds without the links, and just knows less.
const MAX_LINKED_PREDICATES: usize = 128;

/// The clauses for one grounding, in a solver.
pub(super) struct Encoding {
    /// Only its places are kept. Its atoms and formulas have become clauses.
    pub grounding: Grounding,
    pub sat: Sat,
    purpose: Purpose,
    domains: Domains,
    /// Each place's rungs, and one more at the end that never holds.
    ladders: Vec<Vec<Lit>>,
    /// The literal of each test that was grounded.
    leaves: Vec<Lit>,
}

/// One element of one domain.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Choice {
    /// The group of places whose domain it is.
    pub group: usize,
    pub position: usize,
}

/// What has been encoded of the opaque predicates, such as `like` and `fresher_than`.
#[derive(Default)]
struct Opaque<'a> {
    /// Whether a predicate holds of a value. Places that take the same value share the answer.
    truths: HashMap<(Choice, &'a Predicate), Lit>,
    /// The predicates that have been asked of each place, with their literals.
    asked: HashMap<Place, Vec<(&'a Predicate, Lit)>>,
}

/// The rungs for a domain with this many elements. Each implies the one below it.
fn ladder(sat: &mut Sat, elements: usize) -> Vec<Lit> {
    let mut rungs = vec![sat.always];
    rungs.extend((1..elements).map(|_| sat.variable()));
    for pair in rungs[1..].windows(2) {
        sat.clause([!pair[1], pair[0]]);
    }
    rungs.push(!sat.always);
    rungs
}

/// The range that holds just one position.
fn only(position: usize) -> Range<usize> {
    position..position + 1
}

impl Encoding {
    pub fn new(grounding: Grounding, purpose: Purpose, budget: Budget) -> Proof<Encoding> {
        let domains = Domains::new(&grounding, purpose, &budget)?;
        let Grounding {
            nodes,
            atoms,
            formulas,
            axioms,
        } = grounding;
        let places = 0..nodes.len();
        let mut sat = Sat::new(budget);
        let mut ladders = Vec::new();
        for place in places.clone() {
            sat.budget.spend(1)?;
            ladders.push(ladder(&mut sat, domains.of(place).elements.len()));
        }
        let mut encoding = Encoding {
            grounding: Grounding {
                nodes,
                ..Grounding::default()
            },
            purpose,
            sat,
            domains,
            ladders,
            leaves: Vec::new(),
        };

        let mut opaque = Opaque::default();
        let mut atom_literals = Vec::new();
        for atom in &atoms {
            atom_literals.push(encoding.atom(atom, &mut opaque)?);
        }
        for place in places {
            if purpose == Purpose::Example {
                encoding.keep_writable(place);
            }
            if encoding.grounding.nodes[place].edge.is_function() {
                encoding.tie_to_argument(place);
            }
        }
        for axiom in &axioms {
            let holds = encoding.formula(axiom, &atom_literals);
            encoding.sat.clause([holds]);
        }
        encoding.leaves = encoding.formulas(&formulas, &atom_literals);
        Ok(encoding)
    }

    pub fn domain(&self, place: Place) -> &Domain {
        self.domains.of(place)
    }

    /// The value that the place has in the latest model.
    pub fn choice(&self, place: Place) -> Choice {
        let rungs_held = self.ladders[place].partition_point(|rung| self.sat.holds(*rung));
        Choice {
            group: self.domains.group_of(place),
            position: rungs_held.saturating_sub(1),
        }
    }

    /// The literal of a test whose leaves were all grounded. `positions` says which leaf is which.
    pub fn test(&mut self, test: &Test, positions: &HashMap<Test, usize>) -> Lit {
        match test {
            Test::Not(inner) => !self.test(inner, positions),
            Test::And(parts) => {
                let parts = self.tests(parts, positions);
                self.sat.and(parts)
            }
            Test::Or(parts) => {
                let parts = self.tests(parts, positions);
                self.sat.or(parts)
            }
            leaf => self.leaves[positions[leaf]],
        }
    }

    fn tests(&mut self, tests: &[Test], positions: &HashMap<Test, usize>) -> Vec<Lit> {
        tests
            .iter()
            .map(|test| self.test(test, positions))
            .collect()
    }

    /// The place is not absent.
    fn present(&self, place: Place) -> Lit {
        self.ladders[place][NULL]
    }

    /// One of these two holds exactly when the place's value is outside the range.
    fn outside(&self, place: Place, range: Range<usize>) -> [Lit; 2] {
        let ladder = &self.ladders[place];
        [!ladder[range.start], ladder[range.end]]
    }

    /// The place's value is in the range.
    fn within(&mut self, place: Place, range: Range<usize>) -> Lit {
        if range.is_empty() {
            return !self.sat.always;
        }
        !self.sat.or(self.outside(place, range))
    }

    /// Demands that one of `literals` holds whenever the place's value is in the range.
    fn clause_within(&mut self, place: Place, range: Range<usize>, literals: &[Lit]) {
        let outside = self.outside(place, range);
        self.sat.clause(outside.iter().chain(literals).copied());
    }

    /// The position of a constant that a test names. The domain was made to have it; if it does
    /// not, the proof is given up rather than made on a guess.
    fn position_of(&self, place: Place, constant: &Constant) -> Proof<usize> {
        self.domain(place).position(constant).ok_or(OverBudget)
    }

    fn formula(&mut self, formula: &Formula, atoms: &[Lit]) -> Lit {
        match formula {
            Formula::Atom(atom) => atoms[*atom],
            Formula::Not(inner) => !self.formula(inner, atoms),
            Formula::And(parts) => {
                let parts = self.formulas(parts, atoms);
                self.sat.and(parts)
            }
            Formula::Or(parts) => {
                let parts = self.formulas(parts, atoms);
                self.sat.or(parts)
            }
        }
    }

    fn formulas(&mut self, formulas: &[Formula], atoms: &[Lit]) -> Vec<Lit> {
        formulas
            .iter()
            .map(|formula| self.formula(formula, atoms))
            .collect()
    }

    fn atom<'a>(&mut self, atom: &'a Atom, opaque: &mut Opaque<'a>) -> Proof<Lit> {
        self.sat.budget.spend(1)?;
        Ok(match atom {
            Atom::Holds(place, predicate) => self.predicate(*place, predicate, opaque)?,
            Atom::Bound {
                place,
                limit,
                below,
                strict,
            } => {
                let numbers = &self.domain(*place).numbers;
                let at = self.position_of(*place, &Constant::Json(limit.clone()))?;
                let range = match (below, strict) {
                    (true, true) => numbers.start..at,
                    (true, false) => numbers.start..at + 1,
                    (false, true) => at + 1..numbers.end,
                    (false, false) => at..numbers.end,
                };
                self.within(*place, range)
            }
            Atom::Relates(left, Relation::Same, right) => self.same(*left, *right),
            Atom::Relates(left, relation, right) => self.ordered(*left, *relation, *right),
            // An example has only the explicit items.
            Atom::Hidden { .. } if self.purpose == Purpose::Example => !self.sat.always,
            Atom::Hidden { .. } | Atom::Unknown(_) => self.sat.variable(),
        })
    }

    /// Both places are present, and have the same value. They share a domain.
    fn same(&mut self, left: Place, right: Place) -> Lit {
        let same = self.sat.variable();
        for at in NULL..self.domain(left).elements.len() {
            self.sat
                .equate(&[!same], self.ladders[left][at], self.ladders[right][at]);
            let [right_is_lower, right_is_higher] = self.outside(right, only(at));
            self.clause_within(left, only(at), &[right_is_lower, right_is_higher, same]);
        }
        self.sat.clause([!same, self.present(left)]);
        same
    }

    /// Both places hold numbers, and `left < right` or `left <= right`, as `relation` says.
    fn ordered(&mut self, left: Place, relation: Relation, right: Place) -> Lit {
        let numbers = self.domain(left).numbers.clone();
        let in_order = self.sat.variable();
        for at in numbers.clone() {
            let least_right = if relation == Relation::LessThan {
                at + 1
            } else {
                at
            };
            let right_is_enough = self.ladders[right][least_right];
            self.sat
                .equate(&self.outside(left, only(at)), in_order, right_is_enough);
        }
        let left_is_number = self.within(left, numbers.clone());
        let right_is_number = self.within(right, numbers);
        self.sat.and([left_is_number, right_is_number, in_order])
    }

    fn predicate<'a>(
        &mut self,
        place: Place,
        predicate: &'a Predicate,
        opaque: &mut Opaque<'a>,
    ) -> Proof<Lit> {
        let domain = self.domain(place);
        let numbers = domain.numbers.clone();
        let strings = domain.strings.clone();
        Ok(match predicate {
            Predicate::Exists => self.present(place),
            Predicate::Is(Kind::Bool) => self.within(place, BOOLS),
            Predicate::Is(Kind::String) => self.within(place, strings),
            Predicate::Is(Kind::List) => self.within(place, domain.lists.clone()),
            Predicate::Is(Kind::Object) => self.within(place, domain.objects.clone()),
            Predicate::OneOf(constants) => self.one_of(place, constants)?,
            Predicate::HasStrayKey(known) => self.has_stray_key(place, known),
            Predicate::FresherThan(window, _) if window.get() <= 0.0 => !self.sat.always,
            Predicate::FresherThan(_, TimeForm::EpochOrText)
            | Predicate::InFuture(TimeForm::EpochOrText) => {
                self.opaque(place, predicate, numbers.start..strings.end, opaque)?
            }
            Predicate::FresherThan(..)
            | Predicate::InFuture(_)
            | Predicate::Is(Kind::Number | Kind::Integer)
            | Predicate::IsAmount => self.opaque(place, predicate, numbers, opaque)?,
            Predicate::Like(_)
            | Predicate::Matches(_)
            | Predicate::Under(_)
            | Predicate::IsAbsolutePath => self.opaque(place, predicate, strings, opaque)?,
        })
    }

    fn one_of(&mut self, place: Place, constants: &[Constant]) -> Proof<Lit> {
        let mut choices = Vec::new();
        for constant in constants {
            let at = self.position_of(place, constant)?;
            choices.push(self.within(place, only(at)));
        }
        Ok(self.sat.or(choices))
    }

    fn has_stray_key(&mut self, object: Place, known: &[Constant]) -> Lit {
        let mut strays = Vec::new();
        for (key, member) in self.grounding.members(object) {
            if !known.contains(&Constant::Text(key.clone())) {
                strays.push(self.present(member));
            }
        }
        self.sat.or(strays)
    }

    /// An opaque predicate, which can hold only of the values at the positions `candidates`.
    fn opaque<'a>(
        &mut self,
        place: Place,
        predicate: &'a Predicate,
        candidates: Range<usize>,
        opaque: &mut Opaque<'a>,
    ) -> Proof<Lit> {
        self.sat.budget.spend(candidates.len())?;
        let group = self.domains.group_of(place);
        let mut ways = Vec::new();
        for position in candidates {
            let truth = match self.settled_truth(place, predicate, position) {
                Some(false) => continue,
                Some(true) => self.sat.always,
                None => {
                    let entry = opaque.truths.entry((Choice { group, position }, predicate));
                    *entry.or_insert_with(|| self.sat.variable())
                }
            };
            let has_value = self.within(place, only(position));
            ways.push(self.sat.and([has_value, truth]));
        }
        let holds = self.sat.or(ways);

        // In an example every truth is settled, so there is nothing left for a link to say.
        let earlier = opaque.asked.entry(place).or_default();
        if self.purpose == Purpose::Proof && earlier.len() < MAX_LINKED_PREDICATES {
            self.sat.budget.spend(earlier.len() * STEPS_PER_LINK)?;
            for &(other, other_holds) in earlier.iter() {
                self.add_link(place, link(predicate, other), holds, other_holds);
                self.add_link(place, link(other, predicate), other_holds, holds);
            }
            earlier.push((predicate, holds));
        }
        Ok(holds)
    }

    /// Demands what the link says of two predicates on the place.
    fn add_link(&mut self, place: Place, link: Option<Link>, first: Lit, second: Lit) {
        match link {
            Some(Link::Implies) => self.sat.clause([!first, second]),
            Some(Link::ImpliesForNumbers) => {
                let numbers = self.domain(place).numbers.clone();
                self.clause_within(place, numbers, &[!first, second]);
            }
            Some(Link::Excludes) => self.sat.clause([!first, !second]),
            None => {}
        }
    }

    /// Whether an opaque predicate holds of one value, unless that is left open. In a proof it is
    /// settled only for a constant, and never where it depends on the clock.
    fn settled_truth(&self, place: Place, predicate: &Predicate, position: usize) -> Option<bool> {
        let element = &self.domain(place).elements[position];
        if element.never_whole && *predicate == Predicate::Is(Kind::Integer) {
            return Some(false);
        }
        let reads_clock = matches!(
            predicate,
            Predicate::FresherThan(..) | Predicate::InFuture(_)
        );
        if self.purpose == Purpose::Proof && (!element.exact || reads_clock) {
            return None;
        }
        let sample = element.sample.as_ref();
        Some(sample.is_some_and(|sample| predicate.holds_for(sample.value(), NOW)))
    }

    /// Keeps an example off the numbers and strings that have no sample to write.
    fn keep_writable(&mut self, place: Place) {
        for at in BOOLS.end..self.domain(place).lists.start {
            if self.domain(place).elements[at].sample.is_none() {
                self.clause_within(place, only(at), &[]);
            }
        }
    }

    /// Ties the result of a function to each value that its argument may have. For a stand-in
    /// that holds only in an example.
    fn tie_to_argument(&mut self, result: Place) {
        let argument = self.grounding.nodes[result].parent;
        for at in self.domain(argument).strings.start..self.domain(argument).elements.len() {
            let element = &self.domain(argument).elements[at];
            let Some(sample) = &element.sample else {
                continue;
            };
            let results = self.domain(result);
            let target = match apply_function(&self.grounding.nodes[result].edge, sample) {
                Some(value) => results.position(&value),
                None => Some(ABSENT),
            };
            let is_certain =
                element.exact && target.is_some_and(|target| results.elements[target].exact);
            if !is_certain && self.purpose == Purpose::Proof {
                continue;
            }
            let has_target = match target {
                Some(target) => self.within(result, only(target)),
                None => !self.sat.always,
            };
            self.clause_within(argument, only(at), &[has_target]);
        }
    }

    /// What makes a request easy to read, most wanted first: few fields, plain ones, and low
    /// totals.
    pub fn plain_choices(&mut self) -> Vec<Lit> {
        let places = 0..self.ladders.len();
        let mut choices: Vec<Lit> = places
            .clone()
            .rev()
            .map(|place| !self.present(place))
            .collect();
        for place in places {
            let numbers = self.domain(place).numbers.clone();
            let strings = self.domain(place).strings.clone();
            let is_no_container = !self.ladders[place][strings.end];
            choices.push(is_no_container);
            choices.push(self.within(place, numbers.start..strings.end));
            if matches!(
                self.grounding.nodes[place].edge,
                Edge::Total { .. } | Edge::Length
            ) {
                let at_most = |at: usize| !self.ladders[place][at + 1];
                choices.extend(numbers.map(at_most));
            } else {
                choices.push(self.within(place, only(strings.start)));
            }
        }
        choices
    }

    /// Rules out the latest model, which did not replay. The abstraction does not say when two
    /// built containers come out the same, so the next model has to choose one of them, or one of
    /// their parts, otherwise.
    pub fn rule_out_containers(&mut self) {
        let mut differs = Vec::new();
        for (place, node) in self.grounding.nodes.iter().enumerate() {
            let domain = self.domain(place);
            let at = self.choice(place).position;
            let containers = domain.lists.start..domain.objects.end;
            let is_container = containers.contains(&at);
            let is_compared = domain.lists.len() > 1 || domain.objects.len() > 1;
            let is_part = matches!(node.edge, Edge::Item(_) | Edge::Length | Edge::Total { .. });
            if (is_container && is_compared) || is_part {
                let ruled_out = if is_container { containers } else { only(at) };
                differs.extend(self.outside(place, ruled_out));
            }
        }
        self.sat.clause(differs);
    }
}
