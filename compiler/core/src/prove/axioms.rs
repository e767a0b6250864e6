//! What holds of every request, whatever the policy says. A proof may assume these and nothing
//! else.

use serde_json::Value;
use skillguard_core::envelope::{AGENT_STATES, MESSAGE_TYPES, MessageType, TASK_STATES};
use skillguard_core::{Field, Kind, field};
use skillguard_format::program::{Constant, Predicate};

use super::Proof;
use super::formula::{Atom, Edge, Formula, Place, REQUEST, implies, is_list, is_object, json_of};
use super::ground::Grounder;

/// Each place is compared with every atom. This many comparisons cost one step.
const ATOMS_PER_STEP: usize = 8;

impl Grounder<'_> {
    fn assume(&mut self, axiom: Formula) {
        self.out.axioms.push(axiom);
    }

    fn is_named<'n>(&mut self, place: Place, names: impl IntoIterator<Item = &'n str>) -> Formula {
        self.holds(place, Predicate::OneOf(Constant::texts(names)))
    }

    /// The message is of one of the types that `is_wanted` takes.
    fn message_is(&mut self, is_wanted: impl Fn(&MessageType) -> bool) -> Formula {
        let place = self.field(field::TYPE);
        let types = MESSAGE_TYPES.iter().filter(|known| is_wanted(known));
        self.is_named(place, types.map(|known| known.name))
    }

    /// The rules of the built-in envelope, for the keys that some test reads.
    pub fn envelope_axioms(&mut self) {
        let envelope = self.field(field::ENVELOPE);
        let has_known_type = self.message_is(|_| true);
        self.assume(has_known_type);
        for field in (field::ID..=field::AGENT_STATE).filter(|field| *field != field::TYPE) {
            let (_, key) = field::BUILT_IN[field as usize];
            let members = &self.out.nodes[envelope].children;
            let Some(&place) = members.get(&Edge::Key(key.to_owned())) else {
                continue;
            };
            let is_valid = self.is_valid_in_envelope(field, place);
            let is_required = self.message_is(|known| known.requires.contains(&field));
            let is_forbidden = self.message_is(|known| known.forbids.contains(&field));
            let is_present = self.exists(place);
            self.assume(implies(is_present.clone(), is_valid));
            self.assume(implies(is_forbidden, !is_present.clone()));
            // The fields up to the payload are in every envelope.
            if field <= field::PAYLOAD {
                self.assume(is_present);
            } else {
                self.assume(implies(is_required, is_present));
            }
        }
    }

    /// The value at `place` is one that this field of the envelope may have.
    fn is_valid_in_envelope(&mut self, field: Field, place: Place) -> Formula {
        match field {
            field::PAYLOAD => self.is(place, Kind::Object),
            field::VERSION | field::TIMESTAMP => self.is_any(place, &[Kind::String, Kind::Number]),
            field::HOP_COUNT => self.is_count(place),
            field::TASK_STATE => self.is_named(place, TASK_STATES),
            field::AGENT_STATE => self.is_named(place, AGENT_STATES),
            _ => self.is(place, Kind::String),
        }
    }

    fn is_any(&mut self, place: Place, kinds: &[Kind]) -> Formula {
        Formula::Or(kinds.iter().map(|kind| self.is(place, *kind)).collect())
    }

    fn is_count(&mut self, place: Place) -> Formula {
        Formula::And(vec![self.is(place, Kind::Integer), self.at_least(place, 0)])
    }

    /// Ties each place to its parent and to its children. Places that this adds get their turn too.
    pub fn place_axioms(&mut self) -> Proof<()> {
        let mut place = REQUEST;
        while place < self.out.nodes.len() {
            self.budget.spend(self.out.atoms.len() / ATOMS_PER_STEP)?;
            let axiom = self.edge_axiom(place);
            self.assume(axiom);
            let containers = self.containers_compared_with(place);
            let spare_key = self.add_places_for_stray_keys(place);
            for container in &containers {
                let consequences = self.consequences_of_equality(place, container, spare_key);
                let is_equal = self.one_of(place, [container]);
                self.assume(implies(is_equal, consequences));
            }
            place += 1;
        }
        Ok(())
    }

    /// What follows from the way that a place is reached.
    fn edge_axiom(&mut self, place: Place) -> Formula {
        if place == REQUEST {
            return self.is(place, Kind::Object);
        }
        let parent = self.out.nodes[place].parent;
        match self.out.nodes[place].edge {
            Edge::Nowhere => !self.exists(place),
            Edge::Constant(_) => self.one_of(place, &self.constant_at(place)),
            Edge::KeyedPhase(_) => Formula::And(Vec::new()),
            Edge::Total { .. } => self.at_least(place, 0),
            Edge::Key(_) => implies(self.exists(place), self.is(parent, Kind::Object)),
            Edge::Host | Edge::Domain => {
                let is_present = self.exists(place);
                let are_strings = [place, parent].map(|place| self.is(place, Kind::String));
                implies(is_present, Formula::And(are_strings.into()))
            }
            Edge::Item(0) => implies(self.exists(place), self.is(parent, Kind::List)),
            Edge::Item(position) => {
                let previous = self.child(parent, Edge::Item(position - 1));
                implies(self.exists(place), self.exists(previous))
            }
            Edge::Length => self.length_axiom(parent, place),
        }
    }

    /// Exactly strings, lists and objects have a length, and a list's counts its explicit items.
    fn length_axiom(&mut self, measured: Place, length: Place) -> Formula {
        let is_measurable = self.is_any(measured, &[Kind::String, Kind::List, Kind::Object]);
        let mut parts = vec![
            implies(is_measurable.clone(), self.is_count(length)),
            implies(self.exists(length), is_measurable),
        ];
        let items: Vec<Place> = self.out.items(measured).collect();
        for (position, item) in items.into_iter().enumerate() {
            parts.push(implies(
                self.exists(item),
                self.at_least(length, position + 1),
            ));
            if position == 0 {
                let has_items = vec![self.is(measured, Kind::List), self.at_least(length, 1)];
                parts.push(implies(Formula::And(has_items), self.exists(item)));
            }
        }
        Formula::And(parts)
    }

    /// The predicates that some test asks of the place.
    fn predicates_on(&self, place: Place) -> impl Iterator<Item = &Predicate> {
        self.out.atoms.iter().filter_map(move |atom| match atom {
            Atom::Holds(subject, predicate) if *subject == place => Some(predicate),
            _ => None,
        })
    }

    /// The constant lists and objects that the place is compared with.
    fn containers_compared_with(&self, place: Place) -> Vec<Value> {
        let mut containers = Vec::new();
        for predicate in self.predicates_on(place) {
            if let Predicate::OneOf(constants) = predicate {
                let constants = constants.iter();
                let found = constants.filter(|constant| is_list(constant) || is_object(constant));
                containers.extend(found.map(json_of));
            }
        }
        containers
    }

    /// If a test asks whether the object has a stray key, gives it a place for each key that is not
    /// stray, and a spare one that stands for all others. Returns the spare one.
    fn add_places_for_stray_keys(&mut self, object: Place) -> Option<Place> {
        let mut is_asked = false;
        let mut known_keys = Vec::new();
        for predicate in self.predicates_on(object) {
            if let Predicate::HasStrayKey(known) = predicate {
                is_asked = true;
                known_keys.extend(known.iter().map(json_of));
            }
        }
        if !is_asked {
            return None;
        }
        for key in known_keys.iter().filter_map(Value::as_str) {
            self.key(object, key);
        }
        let mut spare = "undeclared".to_owned();
        while self.out.members(object).any(|(key, _)| *key == spare) {
            spare.push('_');
        }
        Some(self.key(object, &spare))
    }

    /// What follows for the place's children if it equals a constant list or object.
    fn consequences_of_equality(
        &mut self,
        place: Place,
        container: &Value,
        spare_key: Option<Place>,
    ) -> Formula {
        let elements = container.as_array().map_or(&[][..], Vec::as_slice);
        let mut parts = Vec::new();
        for (edge, child) in self.out.nodes[place].children.clone() {
            // The spare key stands for every unnamed one, so a constant says nothing of it.
            if Some(child) == spare_key {
                continue;
            }
            if let Edge::Key(key) = &edge {
                parts.push(match container.get(key) {
                    Some(member) => self.one_of(child, [member]),
                    None => !self.exists(child),
                });
            } else if let Edge::Item(_) = edge {
                parts.push(implies(self.exists(child), self.one_of(child, elements)));
            }
        }
        let first_item = self.out.items(place).next();
        if let Some(first_item) = first_item
            && !elements.is_empty()
        {
            parts.push(self.exists(first_item));
        }
        for search in self.searches.clone() {
            if search.list == place {
                parts.push(implies(self.one_of(search.wanted, elements), search.found));
            }
        }
        Formula::And(parts)
    }
}
