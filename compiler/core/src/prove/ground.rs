//! Rewrites tests as formulas over places in a request, with every list given a few explicit items.
//!
//! A test on a list is settled by one item: the one that `includes` finds, or the one that makes
//! `all` fail. Dropping the other items changes no test. So a list needs only as many explicit
//! items as there are tests on it.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};
use skillguard_core::{Field, Kind, field};
use skillguard_format::program::{Constant, Fields, Operand, Predicate, Relation, Test};

use super::Proof;
use super::formula::{Atom, Edge, Formula, Grounding, Node, Place, REQUEST, implies, json_of};
use super::sat::Budget;

const STEPS_PER_TEST: usize = 20;
/// Every amount that a limit can add is less than this.
const AMOUNT_LIMIT: &str = "1e27";

/// The formulas of the tests, and the axioms of the places that they read.
pub(super) fn ground(fields: &Fields, tests: &[Test], budget: &Budget) -> Proof<Grounding> {
    let mut grounder = Grounder {
        out: Grounding::default(),
        fields,
        budget,
        atom_positions: HashMap::new(),
        tests_on_list: HashMap::new(),
        searches: Vec::new(),
    };
    grounder.add_place(REQUEST, Edge::Nowhere);
    for test in tests {
        grounder.note_list_tests(test, None);
    }
    for test in tests {
        let formula = grounder.test(test, None)?;
        grounder.out.formulas.push(formula);
    }
    grounder.envelope_axioms();
    grounder.place_axioms()?;
    Ok(grounder.out)
}

/// The state of grounding one list of tests.
pub(super) struct Grounder<'g> {
    /// The result so far.
    pub out: Grounding,
    fields: &'g Fields,
    pub budget: &'g Budget,
    /// Where each atom is in `out.atoms`.
    atom_positions: HashMap<Atom, usize>,
    /// The tests on each list, by its [`general_name`]. Each may need an item to settle it.
    tests_on_list: HashMap<String, HashSet<&'g Test>>,
    pub searches: Vec<Search>,
}

/// One `includes`, as grounded.
#[derive(Clone)]
pub(super) struct Search {
    pub list: Place,
    pub wanted: Place,
    /// The list has the wanted value.
    pub found: Formula,
}

/// The item that the body of an `all` is being grounded for.
#[derive(Clone, Copy)]
struct CurrentItem<'n> {
    place: Place,
    /// The [`general_name`] of its list.
    list: &'n str,
}

/// A name for an operand that is the same for every item of the enclosing list, which is `list`.
fn general_name(operand: &Operand, list: Option<&str>) -> String {
    match operand {
        Operand::Field(field) | Operand::FieldInLoop(field) => field.to_string(),
        Operand::Item => format!("{}[]", list.unwrap_or("")),
        Operand::Member(object, key) => format!("{}.{key:?}", general_name(object, list)),
        Operand::Constant(_)
        | Operand::Host(_)
        | Operand::Domain(_)
        | Operand::Length(_)
        | Operand::Phase { .. } => {
            format!("{operand:?}")
        }
    }
}

/// Whether the operand depends on the item of the enclosing `all`.
fn reads_item(operand: &Operand) -> bool {
    match operand {
        Operand::Item => true,
        Operand::Member(inner, _)
        | Operand::Host(inner)
        | Operand::Domain(inner)
        | Operand::Length(inner) => reads_item(inner),
        Operand::Field(_)
        | Operand::FieldInLoop(_)
        | Operand::Constant(_)
        | Operand::Phase { .. } => false,
    }
}

/// Places. Each is made when it is first asked for.
impl Grounder<'_> {
    fn add_place(&mut self, parent: Place, edge: Edge) -> Place {
        let children = BTreeMap::new();
        self.out.nodes.push(Node {
            parent,
            edge,
            children,
        });
        self.out.nodes.len() - 1
    }

    pub fn child(&mut self, parent: Place, edge: Edge) -> Place {
        if let Some(known) = self.out.nodes[parent].children.get(&edge) {
            return *known;
        }
        let place = self.add_place(parent, edge.clone());
        self.out.nodes[parent].children.insert(edge, place);
        place
    }

    pub fn key(&mut self, parent: Place, key: &str) -> Place {
        self.child(parent, Edge::Key(key.to_owned()))
    }

    pub fn field(&mut self, field: Field) -> Place {
        match field {
            field::ROOT => REQUEST,
            field::NOWHERE => self.child(REQUEST, Edge::Nowhere),
            _ => {
                let entry = &self.fields.entries()[field as usize];
                let parent = self.field(entry.parent);
                self.key(parent, &entry.key)
            }
        }
    }

    fn place(&mut self, operand: &Operand, current: Option<CurrentItem<'_>>) -> Place {
        let (parent, edge) = match operand {
            Operand::Field(field) | Operand::FieldInLoop(field) => return self.field(*field),
            Operand::Item => match current {
                Some(item) => return item.place,
                None => (REQUEST, Edge::Nowhere),
            },
            Operand::Constant(constant) => (REQUEST, Edge::Constant(json_of(constant).to_string())),
            Operand::Phase { by: Some(by), .. } => {
                (REQUEST, Edge::KeyedPhase(self.place(by, current)))
            }
            Operand::Phase { .. } => (self.field(field::MEMORY), Edge::Key("phase".to_owned())),
            Operand::Member(object, key) => (self.place(object, current), Edge::Key(key.clone())),
            Operand::Host(url) => (self.place(url, current), Edge::Host),
            Operand::Domain(address) => (self.place(address, current), Edge::Domain),
            Operand::Length(measured) => (self.place(measured, current), Edge::Length),
        };
        self.child(parent, edge)
    }

    /// The explicit items of the list whose general name is `name`: one for each test on it.
    fn explicit_items(&mut self, list: Place, name: &str) -> Vec<Place> {
        let count = self.tests_on_list.get(name).map_or(1, HashSet::len);
        (0..count)
            .map(|position| self.child(list, Edge::Item(position)))
            .collect()
    }

    /// The value of a place that stands for a constant.
    pub fn constant_at(&self, place: Place) -> Option<Value> {
        let Edge::Constant(json) = &self.out.nodes[place].edge else {
            return None;
        };
        serde_json::from_str(json).ok()
    }
}

/// Atoms. Each is made when it is first asked for.
impl Grounder<'_> {
    fn atom(&mut self, atom: Atom) -> Formula {
        let position = self.atom_positions.entry(atom).or_insert_with_key(|atom| {
            self.out.atoms.push(atom.clone());
            self.out.atoms.len() - 1
        });
        Formula::Atom(*position)
    }

    pub fn holds(&mut self, place: Place, predicate: Predicate) -> Formula {
        self.atom(Atom::Holds(place, predicate))
    }

    pub fn exists(&mut self, place: Place) -> Formula {
        self.holds(place, Predicate::Exists)
    }

    pub fn is(&mut self, place: Place, kind: Kind) -> Formula {
        self.holds(place, Predicate::Is(kind))
    }

    pub fn one_of<'v>(
        &mut self,
        place: Place,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Formula {
        let constants = values.into_iter().map(Constant::of).collect();
        self.holds(place, Predicate::OneOf(constants))
    }

    /// `place < limit` or `place <= limit`, as `relation` says.
    fn below(&mut self, place: Place, relation: Relation, limit: impl ToString) -> Formula {
        self.atom(Atom::Bound {
            place,
            limit: limit.to_string(),
            below: true,
            strict: relation == Relation::LessThan,
        })
    }

    /// `limit < place` or `limit <= place`, as `relation` says.
    fn above(&mut self, limit: impl ToString, relation: Relation, place: Place) -> Formula {
        self.atom(Atom::Bound {
            place,
            limit: limit.to_string(),
            below: false,
            strict: relation == Relation::LessThan,
        })
    }

    pub fn at_least(&mut self, place: Place, limit: usize) -> Formula {
        self.above(limit, Relation::AtMost, place)
    }

    /// A relation with a constant becomes a statement about one place, which is cheaper to encode.
    fn relate(&mut self, left: Place, relation: Relation, right: Place) -> Formula {
        match (self.constant_at(left), relation, self.constant_at(right)) {
            (_, Relation::Same, Some(value)) => self.one_of(left, [&value]),
            (Some(value), Relation::Same, _) => self.one_of(right, [&value]),
            (_, Relation::Same, _) => {
                self.atom(Atom::Relates(left.min(right), relation, left.max(right)))
            }
            (.., Some(Value::Number(limit))) => self.below(left, relation, limit),
            (Some(Value::Number(limit)), ..) => self.above(limit, relation, right),
            _ => self.atom(Atom::Relates(left, relation, right)),
        }
    }
}

/// Tests.
impl<'g> Grounder<'g> {
    /// Fills in `tests_on_list`. `outer` is the general name of the enclosing `all`'s list.
    fn note_list_tests(&mut self, test: &'g Test, outer: Option<&str>) {
        match test {
            Test::Not(inner) => self.note_list_tests(inner, outer),
            Test::And(parts) | Test::Or(parts) => {
                for part in parts {
                    self.note_list_tests(part, outer);
                }
            }
            Test::Relates(list, Relation::Includes, _) | Test::All(list, _) => {
                let name = general_name(list, outer);
                if let Test::All(_, body) = test {
                    self.note_list_tests(body, Some(&name));
                }
                self.tests_on_list.entry(name).or_default().insert(test);
            }
            Test::Holds(..)
            | Test::Relates(..)
            | Test::Fits { .. }
            | Test::HasRoom { .. }
            | Test::IsAwaited
            | Test::MemoryIsValid
            | Test::Confirmed
            | Test::Allowed => {}
        }
    }

    fn test(&mut self, test: &Test, current: Option<CurrentItem<'_>>) -> Proof<Formula> {
        self.budget.spend(STEPS_PER_TEST)?;
        Ok(match test {
            Test::Not(inner) => !self.test(inner, current)?,
            Test::And(parts) => Formula::And(self.tests(parts, current)?),
            Test::Or(parts) => Formula::Or(self.tests(parts, current)?),
            Test::Holds(operand, predicate) => self.predicate(operand, predicate, current)?,
            Test::Relates(list, Relation::Includes, wanted) => {
                self.includes(list, wanted, current)?
            }
            Test::Relates(left, relation, right) => {
                let left = self.place(left, current);
                let right = self.place(right, current);
                self.relate(left, *relation, right)
            }
            Test::All(list, body) => self.for_all(list, body, current)?,
            Test::Fits {
                by,
                counter,
                window_ms,
                amount,
                cap,
            } => {
                let amount = self.place(amount, current);
                let by = by.as_ref().map(|by| self.place(by, current));
                self.fits(by, counter, *window_ms, amount, cap)
            }
            Test::Confirmed => {
                let confirmed = self.field(field::CONFIRMED);
                self.one_of(confirmed, [&json!(true)])
            }
            Test::HasRoom { .. } | Test::IsAwaited | Test::MemoryIsValid | Test::Allowed => {
                self.atom(Atom::Unknown(format!("{test:?}")))
            }
        })
    }

    fn tests(&mut self, tests: &[Test], current: Option<CurrentItem<'_>>) -> Proof<Vec<Formula>> {
        tests.iter().map(|test| self.test(test, current)).collect()
    }

    fn predicate(
        &mut self,
        operand: &Operand,
        predicate: &Predicate,
        current: Option<CurrentItem<'_>>,
    ) -> Proof<Formula> {
        let place = self.place(operand, current);
        // Memory that names no phase means the initial one.
        if let Operand::Phase { initial, .. } = operand
            && predicate.holds_for(skillguard_core::Value::text(initial), 0.0)
        {
            let is_unnamed = !self.exists(place);
            let holds = self.holds(place, predicate.clone());
            return Ok(Formula::Or(vec![is_unnamed, holds]));
        }
        // Where a predicate can be said exactly in other words, nothing about it is left open.
        Ok(match predicate {
            Predicate::IsAmount => self.is_amount(place),
            Predicate::Like(glob) if !glob.contains(['*', '?', '\\']) => {
                self.one_of(place, [&json!(glob)])
            }
            Predicate::Like(glob) if glob.bytes().all(|byte| byte == b'*') => {
                self.is(place, Kind::String)
            }
            Predicate::OneOf(constants) => {
                self.budget.spend(constants.len())?;
                self.holds(place, predicate.clone())
            }
            _ => self.holds(place, predicate.clone()),
        })
    }

    fn includes(
        &mut self,
        list: &Operand,
        wanted: &Operand,
        current: Option<CurrentItem<'_>>,
    ) -> Proof<Formula> {
        // In `all x in a { b includes x }`, each item of `a` would need an item of `b`, and another
        // test may need the reverse, without end. So there the item may also be a hidden one.
        let may_be_hidden = reads_item(wanted) && !reads_item(list);
        let name = general_name(list, current.map(|item| item.list));
        let list = self.place(list, current);
        let wanted = self.place(wanted, current);
        let items = self.explicit_items(list, &name);
        self.budget.spend(STEPS_PER_TEST * items.len())?;
        let mut ways = Vec::new();
        for item in items {
            ways.push(self.relate(item, Relation::Same, wanted));
        }
        if may_be_hidden {
            ways.push(Formula::And(vec![
                self.atom(Atom::Hidden { list, wanted }),
                self.is(list, Kind::List),
                self.exists(wanted),
            ]));
        }
        let found = Formula::Or(ways);
        self.searches.push(Search {
            list,
            wanted,
            found: found.clone(),
        });
        Ok(found)
    }

    fn for_all(
        &mut self,
        list: &Operand,
        body: &Test,
        current: Option<CurrentItem<'_>>,
    ) -> Proof<Formula> {
        let name = general_name(list, current.map(|item| item.list));
        let list = self.place(list, current);
        let mut parts = vec![self.is(list, Kind::List)];
        for place in self.explicit_items(list, &name) {
            let is_there = self.exists(place);
            let meets_body = self.test(body, Some(CurrentItem { place, list: &name }))?;
            parts.push(implies(is_there, meets_body));
        }
        Ok(Formula::And(parts))
    }

    /// The place holds a number that a limit can add.
    fn is_amount(&mut self, place: Place) -> Formula {
        let is_small = self.below(place, Relation::LessThan, AMOUNT_LIMIT);
        Formula::And(vec![self.at_least(place, 0), is_small])
    }

    /// With `amount` added, the counter's total over the window is at most `cap`.
    fn fits(
        &mut self,
        by: Option<Place>,
        counter: &str,
        window_ms: u64,
        amount: Place,
        cap: &str,
    ) -> Formula {
        let counter = counter.to_owned();
        let total = self.child(
            REQUEST,
            Edge::Total {
                by,
                counter,
                window_ms,
                amount,
            },
        );
        let is_usable = self.is_amount(amount);
        let is_in_total = self.relate(amount, Relation::AtMost, total);
        self.out
            .axioms
            .push(implies(is_usable.clone(), is_in_total));
        let is_within_cap = if is_exact_as_double(cap) {
            self.below(total, Relation::AtMost, cap)
        } else {
            self.atom(Atom::Unknown(format!("{total} {cap}")))
        };
        Formula::And(vec![is_usable, is_within_cap])
    }
}

/// Whether a double tells this cap from its neighbours. A sum is decimal and the proof's numbers
/// are not, so nothing is assumed of a longer cap.
fn is_exact_as_double(cap: &str) -> bool {
    const MAX_SIGNIFICANT_DIGITS: usize = 15;
    const MAX_DIGITS: usize = 19;
    cap.trim_matches('0').len() <= MAX_SIGNIFICANT_DIGITS && cap.len() <= MAX_DIGITS
}
