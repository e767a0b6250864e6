//! Rewrites tests as formulas over places in a request, with every list given a few explicit items.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};
use skillguard_core::envelope::{AGENT_STATES, MESSAGE_TYPES, TASK_STATES};
use skillguard_core::{Field, Kind, field};
use skillguard_format::program::{Constant, Fields, Operand, Predicate, Relation, Test};

use super::Proof;
use super::sat::Budget;

pub(super) type Place = usize;
pub(super) const REQUEST: Place = 0;

/// How a place is reached from its parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Edge {
    Key(String),
    Item(usize),
    Host,
    Length,
    /// Holds this JSON, and lies nowhere in the request.
    Constant(String),
    Nowhere,
    /// What a counter would come to over a window, with the amount at that place added.
    Total {
        counter: String,
        window_ms: u64,
        amount: Place,
    },
}

pub(super) struct Node {
    pub parent: Place,
    pub edge: Edge,
    pub children: BTreeMap<Edge, Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Holds(Place, Predicate),
    /// The place holds a number, which is less than the constant, or at most it, or the reverse.
    Bound {
        place: Place,
        limit: String,
        below: bool,
        strict: bool,
    },
    /// Any relation but `Includes`.
    Relates(Place, Relation, Place),
    /// The list has the value among the items that are not explicit.
    Hidden {
        list: Place,
        wanted: Place,
    },
    Unknown(String),
}

#[derive(Clone, Debug)]
pub(super) enum Formula {
    Atom(usize),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
}

impl std::ops::Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        Formula::Not(Box::new(self))
    }
}

fn implies(cause: Formula, effect: Formula) -> Formula {
    Formula::Or(vec![!cause, effect])
}

pub(super) fn json_of(constant: &Constant) -> Value {
    match constant {
        Constant::Text(text) => json!(text),
        Constant::Json(json) => serde_json::from_str(json).unwrap_or_default(),
    }
}

#[derive(Default)]
pub(super) struct Grounding {
    /// A parent comes before its children.
    pub nodes: Vec<Node>,
    pub atoms: Vec<Atom>,
    /// One for each test.
    pub formulas: Vec<Formula>,
    /// These hold of every request with a valid envelope.
    pub axioms: Vec<Formula>,
    numbers: HashMap<Atom, usize>,
}

impl Grounding {
    pub fn of(fields: &Fields, tests: &[Test], budget: &Budget) -> Proof<Grounding> {
        let root = Node {
            parent: REQUEST,
            edge: Edge::Nowhere,
            children: BTreeMap::new(),
        };
        let out = Grounding {
            nodes: vec![root],
            ..Grounding::default()
        };
        let mut grounder = Grounder {
            out,
            fields,
            budget,
            needs: HashMap::new(),
            searches: Vec::new(),
        };
        tests
            .iter()
            .for_each(|test| grounder.count_needs(test, None));
        for test in tests {
            let formula = grounder.test(test, None)?;
            grounder.out.formulas.push(formula);
        }
        grounder.envelope_axioms();
        grounder.place_axioms()?;
        Ok(grounder.out)
    }

    pub fn items(&self, list: Place) -> impl Iterator<Item = Place> {
        self.nodes[list]
            .children
            .iter()
            .filter(|(edge, _)| matches!(edge, Edge::Item(_)))
            .map(|(_, item)| *item)
    }

    pub fn members(&self, object: Place) -> impl Iterator<Item = (&String, Place)> {
        self.nodes[object]
            .children
            .iter()
            .filter_map(|(edge, member)| {
                if let Edge::Key(key) = edge {
                    Some((key, *member))
                } else {
                    None
                }
            })
    }
}

/// The item that a body is being grounded for, and its list with `[]` for each item on the way.
#[derive(Clone, Copy)]
struct Current<'n> {
    item: Place,
    list: &'n str,
}

struct Grounder<'g> {
    out: Grounding,
    fields: &'g Fields,
    budget: &'g Budget,
    /// The tests that may each need an item of a list as their witness.
    needs: HashMap<String, HashSet<&'g Test>>,
    /// Each `includes`: its list, what it looks for, and its formula.
    searches: Vec<(Place, Place, Formula)>,
}

/// The same for every item of a list.
fn general_name(operand: &Operand, list: Option<&str>) -> String {
    match operand {
        Operand::Field(field) | Operand::FieldInLoop(field) => field.to_string(),
        Operand::Item => format!("{}[]", list.unwrap_or("")),
        Operand::Member(object, key) => format!("{}.{key:?}", general_name(object, list)),
        other => format!("{other:?}"),
    }
}

fn reads_item(operand: &Operand) -> bool {
    match operand {
        Operand::Member(inner, _) | Operand::Host(inner) | Operand::Length(inner) => {
            reads_item(inner)
        }
        other => *other == Operand::Item,
    }
}

impl<'g> Grounder<'g> {
    fn count_needs(&mut self, test: &'g Test, current: Option<&str>) {
        match test {
            Test::Not(inner) => self.count_needs(inner, current),
            Test::And(parts) | Test::Or(parts) => parts
                .iter()
                .for_each(|part| self.count_needs(part, current)),
            Test::Relates(list, Relation::Includes, _) | Test::All(list, _) => {
                let name = general_name(list, current);
                if let Test::All(_, body) = test {
                    self.count_needs(body, Some(&name));
                }
                self.needs.entry(name).or_default().insert(test);
            }
            _ => {}
        }
    }

    fn child(&mut self, parent: Place, edge: Edge) -> Place {
        let next = self.out.nodes.len();
        let place = *self.out.nodes[parent]
            .children
            .entry(edge.clone())
            .or_insert(next);
        if place == next {
            self.out.nodes.push(Node {
                parent,
                edge,
                children: BTreeMap::new(),
            });
        }
        place
    }

    fn key(&mut self, parent: Place, key: &str) -> Place {
        self.child(parent, Edge::Key(key.to_owned()))
    }

    fn field(&mut self, field: Field) -> Place {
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

    fn place(&mut self, operand: &Operand, current: Option<Current<'_>>) -> Place {
        let (inner, edge) = match operand {
            Operand::Field(field) | Operand::FieldInLoop(field) => return self.field(*field),
            Operand::Item => {
                return current.map_or_else(|| self.field(field::NOWHERE), |current| current.item);
            }
            Operand::Constant(constant) => {
                return self.child(REQUEST, Edge::Constant(json_of(constant).to_string()));
            }
            Operand::Phase { .. } => (
                &Operand::Field(field::MEMORY),
                Edge::Key("phase".to_owned()),
            ),
            Operand::Member(object, key) => (&**object, Edge::Key(key.clone())),
            Operand::Host(url) => (&**url, Edge::Host),
            Operand::Length(inner) => (&**inner, Edge::Length),
        };
        let parent = self.place(inner, current);
        self.child(parent, edge)
    }

    fn atom(&mut self, atom: Atom) -> Formula {
        let Grounding { numbers, atoms, .. } = &mut self.out;
        Formula::Atom(*numbers.entry(atom).or_insert_with_key(|atom| {
            atoms.push(atom.clone());
            atoms.len() - 1
        }))
    }

    fn holds(&mut self, place: Place, predicate: Predicate) -> Formula {
        self.atom(Atom::Holds(place, predicate))
    }

    fn exists(&mut self, place: Place) -> Formula {
        self.holds(place, Predicate::Exists)
    }

    fn is(&mut self, place: Place, kind: Kind) -> Formula {
        self.holds(place, Predicate::Is(kind))
    }

    fn one_of<'v>(&mut self, place: Place, values: impl IntoIterator<Item = &'v Value>) -> Formula {
        self.holds(
            place,
            Predicate::OneOf(values.into_iter().map(Constant::of).collect()),
        )
    }

    fn at_least(&mut self, place: Place, limit: usize) -> Formula {
        self.atom(Atom::Bound {
            place,
            limit: limit.to_string(),
            below: false,
            strict: false,
        })
    }

    fn constant_at(&self, place: Place) -> Option<Value> {
        if let Edge::Constant(json) = &self.out.nodes[place].edge {
            serde_json::from_str(json).ok()
        } else {
            None
        }
    }

    fn relate(&mut self, left: Place, relation: Relation, right: Place) -> Formula {
        let strict = relation == Relation::LessThan;
        match (self.constant_at(left), relation, self.constant_at(right)) {
            (_, Relation::Same, Some(value)) => self.one_of(left, [&value]),
            (Some(value), Relation::Same, _) => self.one_of(right, [&value]),
            (_, Relation::Same, _) => {
                self.atom(Atom::Relates(left.min(right), relation, left.max(right)))
            }
            (.., Some(Value::Number(limit))) => self.atom(Atom::Bound {
                place: left,
                limit: limit.to_string(),
                below: true,
                strict,
            }),
            (Some(Value::Number(limit)), ..) => self.atom(Atom::Bound {
                place: right,
                limit: limit.to_string(),
                below: false,
                strict,
            }),
            _ => self.atom(Atom::Relates(left, relation, right)),
        }
    }

    /// Dropping a list's other items changes no test, as long as each test keeps its witness.
    fn items(&mut self, list: Place, name: &str) -> Vec<Place> {
        (0..self.needs.get(name).map_or(1, HashSet::len))
            .map(|position| self.child(list, Edge::Item(position)))
            .collect()
    }

    fn test(&mut self, test: &Test, current: Option<Current<'_>>) -> Proof<Formula> {
        self.budget.spend(20)?;
        let outer_list = current.map(|current| current.list);
        Ok(match test {
            Test::Not(inner) => !self.test(inner, current)?,
            Test::And(parts) => Formula::And(
                parts
                    .iter()
                    .map(|part| self.test(part, current))
                    .collect::<Proof<_>>()?,
            ),
            Test::Or(parts) => Formula::Or(
                parts
                    .iter()
                    .map(|part| self.test(part, current))
                    .collect::<Proof<_>>()?,
            ),
            Test::Holds(operand, predicate) => {
                let place = self.place(operand, current);
                self.predicate(operand, place, predicate)?
            }
            Test::Relates(list, Relation::Includes, wanted) => {
                let (list_place, wanted_place) =
                    (self.place(list, current), self.place(wanted, current));
                let items = self.items(list_place, &general_name(list, outer_list));
                self.budget.spend(20 * items.len())?;
                let mut found: Vec<_> = items
                    .into_iter()
                    .map(|item| self.relate(item, Relation::Same, wanted_place))
                    .collect();
                // Each item of the outer list would need a witness of its own, and that may go in a circle.
                if reads_item(wanted) && !reads_item(list) {
                    let hidden = self.atom(Atom::Hidden {
                        list: list_place,
                        wanted: wanted_place,
                    });
                    found.push(Formula::And(vec![
                        hidden,
                        self.is(list_place, Kind::List),
                        self.exists(wanted_place),
                    ]));
                }
                self.searches
                    .push((list_place, wanted_place, Formula::Or(found.clone())));
                Formula::Or(found)
            }
            Test::Relates(left, relation, right) => {
                let (left, right) = (self.place(left, current), self.place(right, current));
                self.relate(left, *relation, right)
            }
            Test::All(list, body) => {
                let (place, name) = (self.place(list, current), general_name(list, outer_list));
                let mut parts = vec![self.is(place, Kind::List)];
                for item in self.items(place, &name) {
                    parts.push(implies(
                        self.exists(item),
                        self.test(body, Some(Current { item, list: &name }))?,
                    ));
                }
                Formula::And(parts)
            }
            Test::Fits {
                counter,
                window_ms,
                amount,
                cap,
            } => {
                let amount = self.place(amount, current);
                self.fits(
                    Edge::Total {
                        counter: counter.clone(),
                        window_ms: *window_ms,
                        amount,
                    },
                    amount,
                    cap,
                )
            }
            Test::Confirmed => {
                let confirmed = self.field(field::CONFIRMED);
                self.one_of(confirmed, [&json!(true)])
            }
            Test::MemoryIsValid | Test::Allowed => self.atom(Atom::Unknown(format!("{test:?}"))),
        })
    }

    fn predicate(
        &mut self,
        operand: &Operand,
        place: Place,
        predicate: &Predicate,
    ) -> Proof<Formula> {
        Ok(match (operand, predicate) {
            (Operand::Phase { initial }, _)
                if predicate.holds_for(skillguard_core::Value::text(initial), 0.0) =>
            {
                Formula::Or(vec![
                    !self.exists(place),
                    self.holds(place, predicate.clone()),
                ])
            }
            (_, Predicate::IsAmount) => self.is_amount(place),
            (_, Predicate::Like(glob)) if !glob.contains(['*', '?', '\\']) => {
                self.one_of(place, [&json!(glob)])
            }
            (_, Predicate::Like(glob)) if glob.bytes().all(|byte| byte == b'*') => {
                self.is(place, Kind::String)
            }
            (_, Predicate::OneOf(constants)) => {
                self.budget.spend(constants.len())?;
                self.holds(place, predicate.clone())
            }
            _ => self.holds(place, predicate.clone()),
        })
    }

    fn is_amount(&mut self, place: Place) -> Formula {
        let small = self.atom(Atom::Bound {
            place,
            limit: "1e27".to_owned(),
            below: true,
            strict: true,
        });
        Formula::And(vec![self.at_least(place, 0), small])
    }

    fn fits(&mut self, total: Edge, amount: Place, cap: &str) -> Formula {
        const EXACT_DIGITS: usize = 15;
        let (place, usable) = (self.child(REQUEST, total), self.is_amount(amount));
        let grows = self.relate(amount, Relation::AtMost, place);
        self.out.axioms.push(implies(usable.clone(), grows));
        // A sum is decimal. Past the digits that a double tells apart, nothing is assumed of it.
        let within = match cap.trim_matches('0').len() {
            ..=EXACT_DIGITS if cap.len() <= 19 => Atom::Bound {
                place,
                limit: cap.to_owned(),
                below: true,
                strict: false,
            },
            _ => Atom::Unknown(format!("{place} {cap}")),
        };
        Formula::And(vec![usable, self.atom(within)])
    }

    /// The rules of the built-in envelope, for the keys that some test reads.
    fn envelope_axioms(&mut self) {
        let (envelope, message) = (self.field(field::ENVELOPE), self.field(field::TYPE));
        let names = |names: &[&str]| Predicate::OneOf(Constant::texts(names.iter().copied()));
        let known_type = self.holds(message, names(&MESSAGE_TYPES.map(|known| known.name)));
        self.out.axioms.push(known_type);
        for number in (field::ID..=field::AGENT_STATE).filter(|number| *number != field::TYPE) {
            let key = Edge::Key(field::BUILT_IN[number as usize].1.to_owned());
            let Some(&place) = self.out.nodes[envelope].children.get(&key) else {
                continue;
            };
            let valid = match number {
                field::PAYLOAD => self.is(place, Kind::Object),
                field::VERSION | field::TIMESTAMP => Formula::Or(vec![
                    self.is(place, Kind::String),
                    self.is(place, Kind::Number),
                ]),
                field::HOP_COUNT => {
                    Formula::And(vec![self.is(place, Kind::Integer), self.at_least(place, 0)])
                }
                field::TASK_STATE => self.holds(place, names(&TASK_STATES)),
                field::AGENT_STATE => self.holds(place, names(&AGENT_STATES)),
                _ => self.is(place, Kind::String),
            };
            let mut types = |pick: fn(&skillguard_core::envelope::MessageType) -> &[Field]| {
                let having = MESSAGE_TYPES
                    .iter()
                    .filter(|known| pick(known).contains(&number))
                    .map(|known| known.name);
                self.holds(message, Predicate::OneOf(Constant::texts(having)))
            };
            let (required, forbidden) =
                (types(|known| known.requires), types(|known| known.forbids));
            let present = self.exists(place);
            self.out.axioms.extend([
                implies(present.clone(), valid),
                implies(forbidden, !present.clone()),
            ]);
            self.out.axioms.push(if number <= field::PAYLOAD {
                present
            } else {
                implies(required, present)
            });
        }
    }

    /// Ties each place to its parent. Places that this adds are visited in their turn.
    fn place_axioms(&mut self) -> Proof<()> {
        let mut place = REQUEST;
        while let Some(&Node {
            parent, ref edge, ..
        }) = self.out.nodes.get(place)
        {
            self.budget.spend(self.out.atoms.len() / 8)?;
            let axiom = match edge.clone() {
                _ if place == REQUEST => self.is(place, Kind::Object),
                Edge::Nowhere => !self.exists(place),
                Edge::Constant(_) => self.one_of(place, &self.constant_at(place)),
                Edge::Total { .. } => self.at_least(place, 0),
                Edge::Key(_) => implies(self.exists(place), self.is(parent, Kind::Object)),
                Edge::Host => implies(
                    self.exists(place),
                    Formula::And(vec![
                        self.is(place, Kind::String),
                        self.is(parent, Kind::String),
                    ]),
                ),
                Edge::Item(0) => implies(self.exists(place), self.is(parent, Kind::List)),
                Edge::Item(position) => {
                    let previous = self.child(parent, Edge::Item(position - 1));
                    implies(self.exists(place), self.exists(previous))
                }
                Edge::Length => self.length_axiom(parent, place),
            };
            self.out.axioms.push(axiom);
            self.content_axioms(place);
            place += 1;
        }
        Ok(())
    }

    fn length_axiom(&mut self, parent: Place, length: Place) -> Formula {
        let measurable = Formula::Or(
            [Kind::String, Kind::List, Kind::Object]
                .map(|kind| self.is(parent, kind))
                .into(),
        );
        let is_count = Formula::And(vec![
            self.is(length, Kind::Integer),
            self.at_least(length, 0),
        ]);
        let mut parts = vec![
            implies(measurable.clone(), is_count),
            implies(self.exists(length), measurable),
        ];
        for (position, item) in self.out.items(parent).enumerate().collect::<Vec<_>>() {
            parts.push(implies(
                self.exists(item),
                self.at_least(length, position + 1),
            ));
            if position == 0 {
                parts.push(implies(
                    Formula::And(vec![self.is(parent, Kind::List), self.at_least(length, 1)]),
                    self.exists(item),
                ));
            }
        }
        Formula::And(parts)
    }

    /// What follows for a place's children when it equals a constant list or object, and the keys
    /// that a test for stray ones needs.
    fn content_axioms(&mut self, place: Place) {
        let (mut containers, mut known_keys) = (Vec::new(), None);
        for atom in &self.out.atoms {
            match atom {
                Atom::Holds(own, Predicate::OneOf(constants)) if *own == place => {
                    containers.extend(constants.iter().filter(|constant| matches!(constant, Constant::Json(json) if json.starts_with(['[', '{']))).map(json_of));
                }
                Atom::Holds(own, Predicate::HasStrayKey(known)) if *own == place => known_keys
                    .get_or_insert_with(Vec::new)
                    .extend(known.iter().map(json_of)),
                _ => {}
            }
        }
        let mut spare_key = None;
        if let Some(known) = known_keys {
            known
                .iter()
                .filter_map(Value::as_str)
                .for_each(|key| _ = self.key(place, key));
            let mut spare = "undeclared".to_owned();
            while self.out.members(place).any(|(key, _)| *key == spare) {
                spare.push('_');
            }
            spare_key = Some(self.key(place, &spare));
        }
        for container in containers {
            let elements = container.as_array().map_or(&[][..], Vec::as_slice);
            let mut effects = Vec::new();
            // The spare key stands for every unnamed one, so a constant says nothing of it.
            for (edge, child) in self.out.nodes[place]
                .children
                .clone()
                .into_iter()
                .filter(|(_, child)| Some(*child) != spare_key)
            {
                effects.extend(match edge {
                    Edge::Key(key) if container.get(&key).is_some() => {
                        Some(self.one_of(child, container.get(key)))
                    }
                    Edge::Key(_) => Some(!self.exists(child)),
                    Edge::Item(_) => {
                        Some(implies(self.exists(child), self.one_of(child, elements)))
                    }
                    _ => None,
                });
            }
            let first = self
                .out
                .items(place)
                .next()
                .filter(|_| !elements.is_empty());
            effects.extend(first.map(|first| self.exists(first)));
            for (_, wanted, found) in self
                .searches
                .clone()
                .into_iter()
                .filter(|(list, ..)| *list == place)
            {
                effects.push(implies(self.one_of(wanted, elements), found));
            }
            let equal = self.one_of(place, [&container]);
            self.out.axioms.push(implies(equal, Formula::And(effects)));
        }
    }
}
