//! Turns places, their domains and formulas into clauses. A place's value is order-encoded: it has
//! one variable for each position in its domain, which says "this one or a later one".

use std::collections::HashMap;
use std::ops::Range;

use batsat::Lit;
use skillguard_core::{Kind, TimeForm};
use skillguard_format::program::{Constant, Predicate, Relation, Test};

use super::Proof;
use super::domain::{BOOLS, Domain, domains, image};
use super::ground::{Atom, Edge, Formula, Grounding, Place};
use super::implication::{Link, link};
use super::sat::{Budget, Sat};
use crate::request::NOW;

pub(super) struct Encoding {
    pub grounding: Grounding,
    pub sat: Sat,
    /// When it holds, each stand-in is its own sample, and so a model is a real request.
    pub concrete: Lit,
    domains: Vec<Domain>,
    domain_of: Vec<usize>,
    ladders: Vec<Vec<Lit>>,
    /// The literal of each test that was grounded.
    leaves: Vec<Lit>,
}

/// What the encoding of opaque predicates shares between places.
#[derive(Default)]
struct Opaque<'a> {
    /// By domain, predicate and position, so that places with the same value agree.
    truths: HashMap<(usize, &'a Predicate, usize), Lit>,
    asked: HashMap<Place, Vec<(&'a Predicate, Lit)>>,
}

impl Encoding {
    pub fn new(mut grounding: Grounding, budget: Budget) -> Proof<Encoding> {
        let (domains, domain_of) = domains(&grounding, &budget)?;
        let mut sat = Sat::new(budget);
        let mut ladders = Vec::new();
        for domain in &domain_of {
            sat.budget.spend(1)?;
            let mut ladder = vec![sat.always];
            ladder.extend((1..domains[*domain].elements.len()).map(|_| sat.variable()));
            ladder
                .windows(2)
                .skip(1)
                .for_each(|pair| sat.clause([!pair[1], pair[0]]));
            ladder.push(!sat.always);
            ladders.push(ladder);
        }
        let (atoms, formulas, axioms) = (
            std::mem::take(&mut grounding.atoms),
            std::mem::take(&mut grounding.formulas),
            std::mem::take(&mut grounding.axioms),
        );
        let mut encoding = Encoding {
            grounding,
            concrete: sat.variable(),
            sat,
            domains,
            domain_of,
            ladders,
            leaves: Vec::new(),
        };
        let mut opaque = Opaque::default();
        let atoms: Vec<Lit> = atoms
            .iter()
            .map(|atom| encoding.atom(atom, &mut opaque))
            .collect::<Proof<_>>()?;
        (0..encoding.ladders.len()).for_each(|place| encoding.constrain(place));
        for axiom in &axioms {
            let holds = encoding.formula(axiom, &atoms);
            encoding.sat.clause([holds]);
        }
        encoding.leaves = formulas
            .iter()
            .map(|formula| encoding.formula(formula, &atoms))
            .collect();
        Ok(encoding)
    }

    pub fn domain(&self, place: Place) -> &Domain {
        &self.domains[self.domain_of[place]]
    }

    /// Which domain the place has, and its position there in the latest model.
    pub fn choice(&self, place: Place) -> (usize, usize) {
        (
            self.domain_of[place],
            self.ladders[place]
                .partition_point(|rung| self.sat.holds(*rung))
                .saturating_sub(1),
        )
    }

    /// One of these holds unless the place's value is in the range.
    fn outside(&self, place: Place, range: Range<usize>) -> [Lit; 2] {
        [
            !self.ladders[place][range.start],
            self.ladders[place][range.end],
        ]
    }

    fn within(&mut self, place: Place, range: Range<usize>) -> Lit {
        if range.is_empty() {
            !self.sat.always
        } else {
            !self.sat.or(self.outside(place, range))
        }
    }

    fn formula(&mut self, formula: &Formula, atoms: &[Lit]) -> Lit {
        let mut each = |parts: &[Formula]| {
            parts
                .iter()
                .map(|part| self.formula(part, atoms))
                .collect::<Vec<_>>()
        };
        match formula {
            Formula::Atom(atom) => atoms[*atom],
            Formula::Not(inner) => !self.formula(inner, atoms),
            Formula::And(parts) => {
                let parts = each(parts);
                self.sat.and(parts)
            }
            Formula::Or(parts) => {
                let parts = each(parts);
                self.sat.or(parts)
            }
        }
    }

    /// The literal of a test whose leaves were all grounded, at these positions.
    pub fn combine(&mut self, test: &Test, positions: &HashMap<Test, usize>) -> Lit {
        fn formula(test: &Test, positions: &HashMap<Test, usize>) -> Formula {
            let each = |parts: &[Test]| parts.iter().map(|part| formula(part, positions)).collect();
            match test {
                Test::Not(inner) => !formula(inner, positions),
                Test::And(parts) => Formula::And(each(parts)),
                Test::Or(parts) => Formula::Or(each(parts)),
                leaf => Formula::Atom(positions[leaf]),
            }
        }
        let leaves = std::mem::take(&mut self.leaves);
        let literal = self.formula(&formula(test, positions), &leaves);
        self.leaves = leaves;
        literal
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
                let domain = self.domain(*place);
                let (numbers, at) = (
                    domain.numbers.clone(),
                    domain
                        .position(&Constant::Json(limit.clone()))
                        .ok_or(super::OverBudget)?,
                );
                let range = if *below {
                    numbers.start..at + usize::from(!strict)
                } else {
                    at + usize::from(*strict)..numbers.end
                };
                self.within(*place, range)
            }
            Atom::Relates(left, Relation::Same, right) => self.same(*left, *right),
            Atom::Relates(left, relation, right) => {
                let (numbers, ordered) = (self.domain(*left).numbers.clone(), self.sat.variable());
                for at in numbers.clone() {
                    let later =
                        self.ladders[*right][at + usize::from(*relation == Relation::LessThan)];
                    self.sat
                        .equate(&self.outside(*left, at..at + 1), ordered, later);
                }
                let both = [*left, *right].map(|place| self.within(place, numbers.clone()));
                self.sat.and([both[0], both[1], ordered])
            }
            Atom::Hidden { .. } => {
                let hidden = self.sat.variable();
                self.sat.clause([!self.concrete, !hidden]);
                hidden
            }
            Atom::Unknown(_) => self.sat.variable(),
        })
    }

    fn same(&mut self, left: Place, right: Place) -> Lit {
        let same = self.sat.variable();
        for at in 1..self.domain(left).elements.len() {
            self.sat
                .equate(&[!same], self.ladders[left][at], self.ladders[right][at]);
            let differ = [left, right].map(|place| self.outside(place, at..at + 1));
            self.sat.clause(differ.into_iter().flatten().chain([same]));
        }
        self.sat.clause([!same, self.ladders[left][1]]);
        same
    }

    fn predicate<'a>(
        &mut self,
        place: Place,
        predicate: &'a Predicate,
        opaque: &mut Opaque<'a>,
    ) -> Proof<Lit> {
        let domain = self.domain(place);
        let (numbers, strings) = (domain.numbers.clone(), domain.strings.clone());
        let takes = match predicate {
            Predicate::Exists => return Ok(self.ladders[place][1]),
            Predicate::Is(Kind::Bool) => return Ok(self.within(place, BOOLS)),
            Predicate::Is(Kind::String) => return Ok(self.within(place, strings)),
            Predicate::Is(Kind::List) => return Ok(self.within(place, domain.lists.clone())),
            Predicate::Is(Kind::Object) => return Ok(self.within(place, domain.objects.clone())),
            Predicate::OneOf(constants) => {
                let positions: Option<Vec<_>> = constants
                    .iter()
                    .map(|constant| domain.position(constant))
                    .collect();
                let choices: Vec<_> = positions
                    .ok_or(super::OverBudget)?
                    .into_iter()
                    .map(|at| self.within(place, at..at + 1))
                    .collect();
                return Ok(self.sat.or(choices));
            }
            Predicate::HasStrayKey(known) => {
                let strays = self
                    .grounding
                    .members(place)
                    .filter(|(key, _)| !known.contains(&Constant::Text((*key).clone())));
                let present: Vec<_> = strays.map(|(_, member)| self.ladders[member][1]).collect();
                return Ok(self.sat.or(present));
            }
            Predicate::FresherThan(window, _) if window.get() <= 0.0 => {
                return Ok(!self.sat.always);
            }
            Predicate::FresherThan(_, TimeForm::EpochOrText)
            | Predicate::InFuture(TimeForm::EpochOrText) => numbers.start..strings.end,
            Predicate::FresherThan(..)
            | Predicate::InFuture(_)
            | Predicate::Is(Kind::Number | Kind::Integer)
            | Predicate::IsAmount => numbers.clone(),
            Predicate::Like(_) | Predicate::Under(_) | Predicate::IsAbsolutePath => strings,
        };
        let holds = self.sat.variable();
        self.outside(place, takes.clone())
            .into_iter()
            .for_each(|outside| self.sat.clause([!holds, !outside]));
        for at in takes {
            let truth = *opaque
                .truths
                .entry((self.domain_of[place], predicate, at))
                .or_insert_with(|| self.truth(place, predicate, at));
            self.sat
                .equate(&self.outside(place, at..at + 1), holds, truth);
        }
        let earlier = opaque.asked.entry(place).or_default();
        self.sat.budget.spend(earlier.len() * 40)?;
        for &(other, other_holds) in earlier.iter() {
            for (link, cause, effect) in [
                (link(predicate, other), holds, other_holds),
                (link(other, predicate), other_holds, holds),
            ] {
                match link {
                    Some(Link::Implies) => self.sat.clause([!cause, effect]),
                    Some(Link::ImpliesForNumbers) => self.sat.clause(
                        self.outside(place, numbers.clone())
                            .into_iter()
                            .chain([!cause, effect]),
                    ),
                    Some(Link::Excludes) => self.sat.clause([!cause, !effect]),
                    None => {}
                }
            }
        }
        earlier.push((predicate, holds));
        Ok(holds)
    }

    /// Whether an opaque predicate holds of one value. It is settled only for a constant, and never
    /// where it depends on the clock.
    fn truth(&mut self, place: Place, predicate: &Predicate, at: usize) -> Lit {
        let element = &self.domain(place).elements[at];
        let sampled = self.sat.constant(
            element
                .sample
                .as_ref()
                .is_some_and(|sample| predicate.holds_for(sample.value(), NOW)),
        );
        match predicate {
            Predicate::FresherThan(..) | Predicate::InFuture(_) => {}
            Predicate::Is(Kind::Integer) if element.never_whole => return !self.sat.always,
            _ if element.exact => return sampled,
            _ => {}
        }
        let open = self.sat.variable();
        self.sat.equate(&[!self.concrete], open, sampled);
        open
    }

    /// Keeps a concrete model off values that cannot be written, and ties `host` and `len` to their source.
    fn constrain(&mut self, place: Place) {
        for at in BOOLS.end..self.domain(place).lists.start {
            if self.domain(place).elements[at].sample.is_none() {
                self.sat.clause(
                    self.outside(place, at..at + 1)
                        .into_iter()
                        .chain([!self.concrete]),
                );
            }
        }
        let (source, edge) = (
            self.grounding.nodes[place].parent,
            self.grounding.nodes[place].edge.clone(),
        );
        if !matches!(edge, Edge::Host | Edge::Length) {
            return;
        }
        for at in self.domain(source).strings.start..self.domain(source).elements.len() {
            let element = &self.domain(source).elements[at];
            let Some(sample) = &element.sample else {
                continue;
            };
            let target =
                image(&edge, sample).map_or(Some(0), |image| self.domain(place).position(&image));
            let certain = element.exact
                && target.is_some_and(|target| self.domain(place).elements[target].exact);
            let follows = target.map_or(!self.sat.always, |target| {
                self.within(place, target..target + 1)
            });
            let unless_abstract = (!certain).then_some(!self.concrete);
            self.sat.clause(
                self.outside(source, at..at + 1)
                    .into_iter()
                    .chain(unless_abstract)
                    .chain([follows]),
            );
        }
    }

    /// What makes a request easy to read, most wanted first: few fields, plain ones, and low totals.
    pub fn plain_choices(&mut self) -> Vec<Lit> {
        let places = 0..self.ladders.len();
        let mut choices: Vec<Lit> = places
            .clone()
            .rev()
            .map(|place| !self.ladders[place][1])
            .collect();
        for place in places {
            let (numbers, strings) = (
                self.domain(place).numbers.clone(),
                self.domain(place).strings.clone(),
            );
            choices.push(!self.ladders[place][strings.end]);
            choices.push(self.within(place, numbers.start..strings.end));
            match self.grounding.nodes[place].edge {
                Edge::Total { .. } | Edge::Length => {
                    choices.extend(numbers.map(|at| !self.ladders[place][at + 1]))
                }
                _ => choices.push(self.within(place, strings.start..strings.start + 1)),
            }
        }
        choices
    }

    /// The abstraction does not say when two built containers come out the same, so a model that
    /// did not replay is tried again with one of them, or of their parts, chosen otherwise.
    pub fn rule_out_containers(&mut self) {
        let mut differ = Vec::new();
        for (place, node) in self.grounding.nodes.iter().enumerate() {
            let (at, domain) = (self.choice(place).1, self.domain(place));
            let is_compared = domain.lists.len() > 1 || domain.objects.len() > 1;
            if (is_compared && at >= domain.lists.start)
                || matches!(node.edge, Edge::Item(_) | Edge::Length | Edge::Total { .. })
            {
                let others = if at >= domain.lists.start {
                    domain.lists.start..domain.objects.end
                } else {
                    at..at + 1
                };
                differ.extend(self.outside(place, others));
            }
        }
        self.sat.clause(differ);
    }
}
