//! The values that each place may take: the constants mentioned, and enough stand-ins for all
//! others.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use skillguard_format::program::{Constant, Predicate, Relation};

use super::formula::{Atom, Edge, Grounding, Place, is_list, is_object, json_of};
use super::numbers::{is_number, number_line, order};
use super::sat::Budget;
use super::{Proof, Purpose, samples};

/// The positions that every domain starts with.
pub(super) const ABSENT: usize = 0;
pub(super) const NULL: usize = 1;
pub(super) const BOOLS: Range<usize> = 2..4;

/// One value that a place may take.
pub(super) struct Element {
    /// What a request would hold. A stand-in for a list or an object has none, since it is built
    /// from its children. One for a number has none if no number in its gap can be written.
    pub sample: Option<Constant>,
    /// Whether it is that very value. If not, it stands in for any value that no test names.
    pub exact: bool,
    /// Whether it is a stand-in between two constants that have no integer between them.
    pub never_whole: bool,
}

impl Element {
    pub fn constant(value: Constant) -> Element {
        Element {
            sample: Some(value),
            exact: true,
            never_whole: false,
        }
    }

    fn stand_in(sample: Option<Constant>) -> Element {
        Element {
            sample,
            exact: false,
            never_whole: false,
        }
    }

    fn is(&self, constant: &Constant) -> bool {
        let sample = self.sample.as_ref();
        sample.is_some_and(|sample| sample.value().same(constant.value()))
    }
}

/// The values that a place may take: absent, null, false and true; then numbers in order, strings,
/// lists and objects. Each range gives the positions of one kind.
pub(super) struct Domain {
    pub elements: Vec<Element>,
    pub numbers: Range<usize>,
    pub strings: Range<usize>,
    pub lists: Range<usize>,
    pub objects: Range<usize>,
    string_positions: HashMap<String, usize>,
}

impl Domain {
    /// The position of the element that has this value as its sample.
    pub fn position(&self, constant: &Constant) -> Option<usize> {
        match constant {
            Constant::Text(text) => self.string_positions.get(text).copied(),
            Constant::Json(_) if is_number(constant) => self.number_position(constant),
            Constant::Json(_) => {
                let mut others = (NULL..BOOLS.end).chain(self.lists.start..self.objects.end);
                others.find(|at| self.elements[*at].is(constant))
            }
        }
    }

    /// A binary search, in which a stand-in with no sample sorts with whatever comes before it.
    fn number_position(&self, number: &Constant) -> Option<usize> {
        let numbers = &self.elements[self.numbers.clone()];
        let is_less = |at: usize| {
            let mut up_to_here = numbers[..=at].iter().rev();
            let sample = up_to_here.find_map(|element| element.sample.as_ref());
            sample.is_none_or(|sample| order(sample, number).is_lt())
        };
        let mut low = 0;
        let mut high = numbers.len();
        while low < high {
            let middle = low.midpoint(high);
            if is_less(middle) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let is_there = numbers.get(low)?.is(number);
        is_there.then_some(self.numbers.start + low)
    }
}

/// The domains of all places. Places that are compared with each other share one, so that comparing
/// their values is comparing their positions.
pub(super) struct Domains {
    domains: Vec<Domain>,
    /// For each place, the position of its domain.
    group_of: Vec<usize>,
}

impl Domains {
    pub fn new(grounding: &Grounding, purpose: Purpose, budget: &Budget) -> Proof<Domains> {
        let group_of = group_places(grounding);
        let mut groups = gather_groups(grounding, &group_of);
        let functions = functions(grounding, &group_of);

        if purpose == Purpose::Example {
            add_samples(&mut groups, &functions, budget)?;
        }
        for group in &mut groups {
            group.add_fresh_strings();
        }
        // Outwards: the result gets what the function makes of each value of the argument.
        for function in &functions {
            let results = groups[function.argument].results_of(function.edge);
            budget.spend(results.len())?;
            groups[function.result].values.extend(results);
        }

        let mut domains = Vec::new();
        for group in groups {
            budget.spend(group.size * group.size * (1 + group.values.len()))?;
            domains.push(group.into_domain());
        }
        Ok(Domains { domains, group_of })
    }

    pub fn of(&self, place: Place) -> &Domain {
        &self.domains[self.group_of[place]]
    }

    /// A number that is the same for exactly those places that share a domain.
    pub fn group_of(&self, place: Place) -> usize {
        self.group_of[place]
    }
}

/// Gives the groups values on both sides of each predicate, for stand-ins to take.
fn add_samples(groups: &mut [Group<'_>], functions: &[Function<'_>], budget: &Budget) -> Proof<()> {
    for group in groups.iter_mut() {
        for sample in samples::for_predicates(&group.predicates, group.size) {
            group.values.push(Candidate::sample(Constant::of(&sample)));
        }
    }
    // Inwards: the argument of a function gets strings that give each value of the result.
    for function in functions.iter().rev() {
        let results = groups[function.result].values.iter();
        let wanted: Vec<_> = results.map(|result| json_of(&result.value)).collect();
        let argument = &mut groups[function.argument];
        argument.add_arguments_for(function.edge, &wanted);
        budget.spend(argument.values.len())?;
    }
    Ok(())
}

/// A value for a domain, before it has a position.
pub(super) struct Candidate {
    pub value: Constant,
    /// Whether a test names this very value. If not, it is a sample for a stand-in.
    pub exact: bool,
}

impl Candidate {
    fn exact(value: Constant) -> Candidate {
        Candidate { value, exact: true }
    }

    fn sample(value: Constant) -> Candidate {
        Candidate {
            value,
            exact: false,
        }
    }
}

/// Places that are compared with each other, and what the tests ask of them.
#[derive(Default)]
struct Group<'g> {
    /// How many places it has.
    size: usize,
    /// Whether some test asks if one of them is less than something.
    is_ordered: bool,
    predicates: Vec<&'g Predicate>,
    values: Vec<Candidate>,
}

/// One use of a function, with the groups of its argument and its result.
struct Function<'g> {
    edge: &'g Edge,
    argument: usize,
    result: usize,
}

/// The number of each place's group. Groups are numbered in the order of their first places.
fn group_places(grounding: &Grounding) -> Vec<usize> {
    // Union-find: from any place of a group, `leaders` leads to the same one.
    fn find_leader(leaders: &mut [Place], mut place: Place) -> Place {
        while leaders[place] != place {
            leaders[place] = leaders[leaders[place]];
            place = leaders[place];
        }
        place
    }
    let places = 0..grounding.nodes.len();
    let mut leaders: Vec<Place> = places.clone().collect();
    for atom in &grounding.atoms {
        if let Atom::Relates(left, _, right) = atom {
            let left = find_leader(&mut leaders, *left);
            leaders[left] = find_leader(&mut leaders, *right);
        }
    }
    let mut group_of_leader = HashMap::new();
    let mut group_of = Vec::new();
    for place in places {
        let leader = find_leader(&mut leaders, place);
        let next_group = group_of_leader.len();
        group_of.push(*group_of_leader.entry(leader).or_insert(next_group));
    }
    group_of
}

/// The groups, with the constants and the predicates that the atoms mention.
fn gather_groups<'g>(grounding: &'g Grounding, group_of: &[usize]) -> Vec<Group<'g>> {
    let count = group_of.iter().max().map_or(0, |last| last + 1);
    let mut groups = Vec::new();
    groups.resize_with(count, Group::default);
    for group in group_of {
        groups[*group].size += 1;
    }
    for atom in &grounding.atoms {
        match atom {
            Atom::Holds(place, Predicate::OneOf(constants)) => {
                let named = constants.iter().cloned().map(Candidate::exact);
                groups[group_of[*place]].values.extend(named);
            }
            Atom::Holds(place, predicate) => groups[group_of[*place]].predicates.push(predicate),
            Atom::Bound { place, limit, .. } => {
                let group = &mut groups[group_of[*place]];
                group
                    .values
                    .push(Candidate::exact(Constant::Json(limit.clone())));
                group.is_ordered = true;
            }
            Atom::Relates(place, relation, _) => {
                groups[group_of[*place]].is_ordered |= *relation != Relation::Same;
            }
            Atom::Hidden { .. } | Atom::Unknown(_) => {}
        }
    }
    groups
}

/// Every use of a function. In `len(host(x))`, the `host` comes first.
fn functions<'g>(grounding: &'g Grounding, group_of: &[usize]) -> Vec<Function<'g>> {
    let mut functions = Vec::new();
    for (place, node) in grounding.nodes.iter().enumerate() {
        if node.edge.is_function() {
            functions.push(Function {
                edge: &node.edge,
                argument: group_of[node.parent],
                result: group_of[place],
            });
        }
    }
    functions
}

/// What a function makes of a value. `None` means that the result is absent.
pub(super) fn apply_function(edge: &Edge, argument: &Constant) -> Option<Constant> {
    let result = match edge {
        Edge::Host => argument.value().host(),
        Edge::Domain => argument.value().domain(),
        _ => argument.value().length(),
    };
    match result {
        skillguard_core::Value::Text(host) => Some(Constant::Text(host.chars().collect())),
        skillguard_core::Value::Integer(length) => Some(Constant::Json(length.to_string())),
        _ => None,
    }
}

impl Group<'_> {
    /// Adds strings of which a function makes the `wanted` values, or values beside them.
    fn add_arguments_for(&mut self, edge: &Edge, wanted: &[serde_json::Value]) {
        let strings = match edge {
            Edge::Host => samples::with_hosts(wanted, &self.predicates),
            Edge::Domain => samples::with_domains(wanted, &self.predicates),
            _ => samples::with_lengths(wanted, &self.predicates),
        };
        for text in strings {
            self.values.push(Candidate::sample(Constant::Text(text)));
        }
    }

    /// What a function makes of each value.
    fn results_of(&self, edge: &Edge) -> Vec<Candidate> {
        let result = |argument: &Candidate| {
            let value = apply_function(edge, &argument.value)?;
            Some(Candidate {
                value,
                exact: argument.exact,
            })
        };
        self.values.iter().filter_map(result).collect()
    }

    /// Adds as many new strings as there are places, so that all of them can differ from each other
    /// and from every constant.
    fn add_fresh_strings(&mut self) {
        let taken: HashSet<&Constant> = self.values.iter().map(|known| &known.value).collect();
        let numbered = (2..).map(|number| format!("other_{number}"));
        let fresh: Vec<_> = std::iter::once("other".to_owned())
            .chain(numbered)
            .map(Constant::Text)
            .filter(|name| !taken.contains(name))
            .take(self.size)
            .collect();
        // The last string added comes first in the domain, and is the one that requests prefer.
        self.values
            .extend(fresh.into_iter().rev().map(Candidate::sample));
    }

    fn into_domain(self) -> Domain {
        let mut numbers = Vec::new();
        let mut strings = Vec::new();
        let mut lists = Vec::new();
        let mut objects = Vec::new();
        for candidate in self.values {
            if let Constant::Text(text) = candidate.value {
                strings.push((text, candidate.exact));
            } else if is_number(&candidate.value) {
                numbers.push(candidate);
            } else if is_list(&candidate.value) {
                lists.push(candidate.value);
            } else if is_object(&candidate.value) {
                objects.push(candidate.value);
            }
        }

        let absent = Element {
            sample: None,
            exact: true,
            never_whole: false,
        };
        let mut elements = vec![absent];
        for json in ["null", "false", "true"] {
            elements.push(Element::constant(Constant::Json(json.to_owned())));
        }
        let mut append = |section: Vec<Element>| {
            let start = elements.len();
            elements.extend(section);
            start..elements.len()
        };
        let numbers = append(number_line(numbers, self.size, self.is_ordered));
        let strings = append(string_elements(strings, self.size));
        let lists = append(container_elements(lists, self.size));
        let objects = append(container_elements(objects, self.size));

        let mut string_positions = HashMap::new();
        for at in strings.clone() {
            if let Some(Constant::Text(text)) = &elements[at].sample {
                string_positions.insert(text.clone(), at);
            }
        }
        Domain {
            elements,
            numbers,
            strings,
            lists,
            objects,
            string_positions,
        }
    }
}

/// Each string once: the stand-ins, then the exact ones, both with the last added first. `strings`
/// says of each whether it is exact.
fn string_elements(strings: Vec<(String, bool)>, places: usize) -> Vec<Element> {
    let exact_strings = strings.iter().filter(|(_, exact)| *exact);
    let named: HashSet<&String> = exact_strings.map(|(text, _)| text).collect();
    let mut seen = HashSet::new();
    let mut stand_ins = Vec::new();
    let mut constants = Vec::new();
    for (text, _) in strings.iter().rev() {
        if !seen.insert(text) {
            continue;
        }
        let value = Constant::Text(text.clone());
        if named.contains(text) {
            constants.push(Element::constant(value));
        } else {
            stand_ins.push(Element::stand_in(Some(value)));
        }
    }
    // A fresh string may have turned out to be the host of a constant, and then it stands in for
    // nothing else.
    let missing = places.saturating_sub(stand_ins.len());
    let mut elements = stand_ins;
    elements.extend(constants);
    elements.extend((0..missing).map(|_| Element::stand_in(None)));
    elements
}

/// A stand-in for each place, then each of the constant lists, or of the constant objects, once.
fn container_elements(constants: Vec<Constant>, places: usize) -> Vec<Element> {
    let mut elements: Vec<_> = (0..places).map(|_| Element::stand_in(None)).collect();
    for constant in constants {
        if !elements[places..].iter().any(|known| known.is(&constant)) {
            elements.push(Element::constant(constant));
        }
    }
    elements
}
