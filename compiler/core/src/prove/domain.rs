//! The values that each place may take: the constants mentioned, and enough stand-ins for all others.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde_json::{Value, json};
use skillguard_core::TimeForm;
use skillguard_format::program::{Constant, Predicate, Relation};

use super::Proof;
use super::ground::{Atom, Edge, Grounding, Place, json_of};
use super::sat::Budget;
use crate::request::{self, NOW};

const LONGEST_SAMPLE: usize = 2000;
const COMBINED_SAMPLES: usize = 6;

pub(super) struct Element {
    /// What a request would hold. A stand-in for a list or an object is built from its children,
    /// and one for a number may have no value at all.
    pub sample: Option<Constant>,
    /// It is that very value, not a stand-in for any that no test names.
    pub exact: bool,
    /// A stand-in between two constants that have no integer between them.
    pub never_whole: bool,
}

/// Absent, null, false and true; then numbers in order, strings, lists and objects.
pub(super) struct Domain {
    pub elements: Vec<Element>,
    pub numbers: Range<usize>,
    pub strings: Range<usize>,
    pub lists: Range<usize>,
    pub objects: Range<usize>,
    texts: HashMap<String, usize>,
}

pub(super) const BOOLS: Range<usize> = 2..4;

fn order(left: &Constant, right: &Constant) -> Ordering {
    left.value().order(right.value()).unwrap_or(Ordering::Equal)
}

impl Domain {
    pub fn position(&self, constant: &Constant) -> Option<usize> {
        match constant {
            Constant::Text(text) => self.texts.get(text).copied(),
            Constant::Json(_) => {
                let same = |at: &usize| {
                    self.elements[*at]
                        .sample
                        .as_ref()
                        .is_some_and(|sample| sample.value().same(constant.value()))
                };
                if !is_number(constant) {
                    return (1..BOOLS.end)
                        .chain(self.lists.start..self.objects.end)
                        .find(same);
                }
                // A stand-in with no value sorts with whatever comes before it.
                let below = |at: usize| {
                    self.elements[self.numbers.start..=at]
                        .iter()
                        .rev()
                        .find_map(|element| element.sample.as_ref())
                };
                let (mut low, mut high) = (self.numbers.start, self.numbers.end);
                while low < high {
                    let middle = low.midpoint(high);
                    if below(middle).is_none_or(|sample| order(sample, constant).is_lt()) {
                        low = middle + 1
                    } else {
                        high = middle
                    }
                }
                Some(low).filter(|at| *at < self.numbers.end && same(at))
            }
        }
    }
}

fn is_number(constant: &Constant) -> bool {
    matches!(constant.value(), skillguard_core::Value::Number(_))
}

/// Places that are compared with each other share a domain.
#[derive(Default)]
struct Group {
    size: usize,
    ordered: bool,
    /// With whether each is exact.
    values: Vec<(Constant, bool)>,
}

/// The domains, and which one each place takes.
pub(super) fn domains(grounding: &Grounding, budget: &Budget) -> Proof<(Vec<Domain>, Vec<usize>)> {
    let group_of = connected(grounding);
    let mut groups: Vec<Group> = (0..=group_of.iter().copied().max().unwrap_or(0))
        .map(|_| Group::default())
        .collect();
    group_of.iter().for_each(|group| groups[*group].size += 1);
    let mut predicates: Vec<Vec<&Predicate>> = vec![Vec::new(); groups.len()];
    for atom in &grounding.atoms {
        match atom {
            Atom::Holds(place, Predicate::OneOf(constants)) => {
                groups[group_of[*place]]
                    .values
                    .extend(constants.iter().map(|constant| (constant.clone(), true)));
            }
            Atom::Holds(place, predicate) => predicates[group_of[*place]].push(predicate),
            Atom::Bound { place, limit, .. } => {
                groups[group_of[*place]]
                    .values
                    .push((Constant::Json(limit.clone()), true));
                groups[group_of[*place]].ordered = true;
            }
            Atom::Relates(place, relation, _) => {
                groups[group_of[*place]].ordered |= *relation != Relation::Same
            }
            Atom::Hidden { .. } | Atom::Unknown(_) => {}
        }
    }
    for (group, predicates) in groups.iter_mut().zip(&predicates) {
        group.values.extend(
            samples(predicates, group.size.min(3))
                .iter()
                .map(|sample| (Constant::of(sample), false)),
        );
    }
    let derived: Vec<_> = grounding
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, node)| matches!(node.edge, Edge::Host | Edge::Length))
        .collect();
    for (place, node) in derived.iter().rev() {
        let sources = sources(
            &node.edge,
            &groups[group_of[*place]].values,
            &predicates[group_of[node.parent]],
        );
        groups[group_of[node.parent]].values.extend(
            sources
                .into_iter()
                .map(|text| (Constant::Text(text), false)),
        );
        budget.spend(groups[group_of[node.parent]].values.len())?;
    }
    groups.iter_mut().for_each(Group::add_fresh_strings);
    for (place, node) in derived {
        let values = groups[group_of[node.parent]].values.iter();
        let images: Vec<_> = values
            .filter_map(|(value, exact)| Some((image(&node.edge, value)?, *exact)))
            .collect();
        budget.spend(images.len())?;
        groups[group_of[place]].values.extend(images);
    }
    let domains = groups.into_iter().map(|group| {
        budget
            .spend(group.size * group.size * (1 + group.values.len()))
            .map(|()| group.finish())
    });
    Ok((domains.collect::<Proof<_>>()?, group_of))
}

fn connected(grounding: &Grounding) -> Vec<usize> {
    let mut leader: Vec<Place> = (0..grounding.nodes.len()).collect();
    fn find(leader: &mut [Place], mut place: Place) -> Place {
        while leader[place] != place {
            leader[place] = leader[leader[place]];
            place = leader[place];
        }
        place
    }
    for atom in &grounding.atoms {
        if let Atom::Relates(left, _, right) = atom {
            let (left, right) = (find(&mut leader, *left), find(&mut leader, *right));
            leader[left] = right;
        }
    }
    let mut numbers = HashMap::new();
    let mut number = |place| {
        let next = numbers.len();
        *numbers.entry(find(&mut leader, place)).or_insert(next)
    };
    (0..grounding.nodes.len()).map(&mut number).collect()
}

/// What `host` or `len` makes of a value.
pub(super) fn image(edge: &Edge, value: &Constant) -> Option<Constant> {
    match if *edge == Edge::Host {
        value.value().host()
    } else {
        value.value().length()
    } {
        skillguard_core::Value::Text(host) => Some(Constant::Text(host.chars().collect())),
        skillguard_core::Value::Integer(length) => Some(Constant::Json(length.to_string())),
        _ => None,
    }
}

/// A string that the glob matches, with `run` in place of its first `*`.
fn instance(glob: &str, mut run: &str) -> String {
    let (mut text, mut chars) = (String::new(), glob.chars());
    while let Some(c) = chars.next() {
        match c {
            '*' => text.push_str(std::mem::take(&mut run)),
            '?' => text.push('x'),
            '\\' => text.push(chars.next().unwrap_or('\\')),
            _ => text.push(c),
        }
    }
    text
}

fn globs<'p>(predicates: &[&'p Predicate]) -> Vec<String> {
    let glob = |predicate: &&'p Predicate| match predicate {
        Predicate::Like(glob) => Some(glob.clone()),
        Predicate::Under(folder) => Some(format!("{}/*", folder.trim_end_matches('/'))),
        Predicate::IsAbsolutePath => Some("/*".to_owned()),
        _ => None,
    };
    predicates.iter().filter_map(glob).collect()
}

/// Values on both sides of each predicate, so that a real request can be found.
fn samples(predicates: &[&Predicate], copies: usize) -> Vec<Value> {
    let (mut samples, mut ages, globs) = (Vec::new(), Vec::new(), globs(predicates));
    for (position, glob) in globs.iter().enumerate() {
        samples.extend(
            ["x", "y", "z"][..copies]
                .iter()
                .chain(&[""])
                .map(|run| json!(instance(glob, run))),
        );
        for other in globs
            .iter()
            .take(COMBINED_SAMPLES)
            .filter(|_| position < COMBINED_SAMPLES)
        {
            samples.push(json!(instance(glob, &instance(other, "x"))));
            samples.push(json!(instance(glob, "x") + &instance(other, "")));
        }
    }
    let mut takes_text = false;
    for predicate in predicates {
        let (window, form) = match predicate {
            Predicate::FresherThan(window, form) => (Some(window.get()), form),
            Predicate::InFuture(form) => (None, form),
            _ => continue,
        };
        takes_text |= *form == TimeForm::EpochOrText;
        ages.extend(
            window
                .into_iter()
                .chain([0.0, 86_400.0, -3600.0])
                .flat_map(|age| (0..copies).map(move |copy| age + copy as f64)),
        );
    }
    samples.extend(ages.iter().map(|age| request::number(NOW - age)));
    samples.extend(
        ages.iter()
            .filter(|_| takes_text)
            .map(|age| request::rfc3339(NOW - age)),
    );
    samples
}

/// Strings whose host or length is among the `wanted` values, or just beside one.
fn sources(edge: &Edge, wanted: &[(Constant, bool)], predicates: &[&Predicate]) -> Vec<String> {
    let mut globs = globs(predicates);
    globs.truncate(COMBINED_SAMPLES);
    let (wanted, mut sources) = (wanted.iter().map(|(value, _)| json_of(value)), Vec::new());
    if *edge == Edge::Host {
        for host in wanted
            .filter_map(|value| value.as_str().map(str::to_owned))
            .chain(["other.example".to_owned()])
        {
            let runs = [format!("https://{host}/"), format!("{host}/")];
            sources.extend(
                globs
                    .iter()
                    .flat_map(|glob| runs.iter().map(|run| instance(glob, run))),
            );
            sources.extend(runs.into_iter().take(1));
        }
        return sources;
    }
    globs.push("*".to_owned());
    for length in wanted
        .filter_map(|value| value.as_f64())
        .map(|length| length as usize)
        .filter(|length| *length < LONGEST_SAMPLE)
    {
        for (glob, length) in globs.iter().flat_map(|glob| {
            [length.saturating_sub(1), length, length + 1].map(|length| (glob, length))
        }) {
            sources.push(instance(
                glob,
                &"x".repeat(length.saturating_sub(instance(glob, "").chars().count())),
            ));
        }
    }
    sources
}

impl Group {
    /// As many as there are places, so that all of them can differ from each other and from every constant.
    fn add_fresh_strings(&mut self) {
        let taken: std::collections::HashSet<_> =
            self.values.iter().map(|(value, _)| value.clone()).collect();
        let names = (1..).map(|number| {
            Constant::Text(if number == 1 {
                "other".to_owned()
            } else {
                format!("other_{number}")
            })
        });
        let fresh: Vec<_> = names
            .filter(|name| !taken.contains(name))
            .take(self.size)
            .collect();
        // The last string added comes first in the domain, and is the one that requests prefer.
        self.values
            .extend(fresh.into_iter().rev().map(|name| (name, false)));
    }

    fn finish(self) -> Domain {
        let (mut numbers, mut strings, mut containers) =
            (Vec::new(), BTreeMap::new(), Vec::<Constant>::new());
        let mut fresh_first = Vec::new();
        for (value, exact) in self.values {
            match &value {
                Constant::Text(text) => {
                    fresh_first.push(text.clone());
                    *strings.entry(text.clone()).or_insert(false) |= exact;
                }
                _ if is_number(&value) => numbers.push((value, exact)),
                Constant::Json(json)
                    if json.starts_with(['[', '{'])
                        && !containers
                            .iter()
                            .any(|known| known.value().same(value.value())) =>
                {
                    containers.push(value)
                }
                Constant::Json(_) => {}
            }
        }
        let known = |sample: Constant, exact| Element {
            sample: Some(sample),
            exact,
            never_whole: false,
        };
        let stand_in = || Element {
            sample: None,
            exact: false,
            never_whole: false,
        };
        let mut elements = vec![Element {
            exact: true,
            ..stand_in()
        }];
        elements.extend(
            ["null", "false", "true"].map(|json| known(Constant::Json(json.to_owned()), true)),
        );
        let mut section = |more: Vec<Element>| {
            let start = elements.len();
            elements.extend(more);
            start..elements.len()
        };
        let numbers = section(number_line(numbers, self.size, self.ordered));
        let missing = self
            .size
            .saturating_sub(strings.values().filter(|exact| !**exact).count());
        let mut texts: Vec<_> = fresh_first
            .into_iter()
            .rev()
            .filter_map(|text| strings.remove_entry(&text))
            .collect();
        texts.sort_by_key(|(_, exact)| *exact);
        let positions = texts
            .iter()
            .enumerate()
            .map(|(at, (text, _))| (text.clone(), numbers.end + at))
            .collect();
        let strings = section(
            texts
                .into_iter()
                .map(|(text, exact)| known(Constant::Text(text), exact))
                .chain((0..missing).map(|_| stand_in()))
                .collect(),
        );
        let [lists, objects] = ['[', '{'].map(|bracket| {
            let constants = containers
                .iter()
                .filter(|value| matches!(value, Constant::Json(json) if json.starts_with(bracket)));
            section(
                (0..self.size)
                    .map(|_| stand_in())
                    .chain(constants.map(|value| known(value.clone(), true)))
                    .collect(),
            )
        });
        Domain {
            elements,
            numbers,
            strings,
            lists,
            objects,
            texts: positions,
        }
    }
}

/// The numbers in order, with at least `places` stand-ins in every gap between constants. Where no
/// test orders them, one gap is enough.
fn number_line(mut numbers: Vec<(Constant, bool)>, places: usize, ordered: bool) -> Vec<Element> {
    let tidy = |numbers: &mut Vec<(Constant, bool)>| {
        numbers.sort_by(|left, right| order(&left.0, &right.0).then(right.1.cmp(&left.1)));
        numbers.dedup_by(|later, first| order(&later.0, &first.0).is_eq());
    };
    tidy(&mut numbers);
    let (mut line, mut low, mut gap) = (Vec::new(), None::<Constant>, Vec::new());
    for next in numbers.into_iter().map(Some).chain([None]) {
        let high = match next {
            Some((sample, false)) => {
                gap.push((sample, false));
                continue;
            }
            next => next.map(|(constant, _)| constant),
        };
        let fills = ordered || high.is_none();
        let inside = |value: &Constant| {
            low.iter().all(|low| order(low, value).is_lt())
                && high.iter().all(|high| order(value, high).is_lt())
        };
        let (whole, fractions) = if fills {
            fillers(low.as_ref(), high.as_ref(), places)
        } else {
            Default::default()
        };
        let bounded = |bound: &Option<Constant>| {
            bound
                .as_ref()
                .is_some_and(|bound| approximate(bound).abs() < 1e15)
        };
        let never_whole = ordered && bounded(&low) && bounded(&high) && !whole.iter().any(inside);
        gap.extend(
            whole
                .into_iter()
                .chain(fractions)
                .filter(inside)
                .map(|value| (value, false)),
        );
        tidy(&mut gap);
        let ghosts = (gap.len()..if fills { places } else { 0 }).map(|_| None);
        line.extend(
            gap.drain(..)
                .map(|(value, _)| Some(value))
                .chain(ghosts)
                .map(|sample| Element {
                    sample,
                    exact: false,
                    never_whole,
                }),
        );
        line.extend(high.clone().map(|constant| Element {
            sample: Some(constant),
            exact: true,
            never_whole: false,
        }));
        low = high;
    }
    line
}

fn approximate(number: &Constant) -> f64 {
    number.value().instant(TimeForm::Epoch).unwrap_or(0.0)
}

/// Integers and fractions that may lie between two bounds.
fn fillers(
    low: Option<&Constant>,
    high: Option<&Constant>,
    count: usize,
) -> (Vec<Constant>, Vec<Constant>) {
    let floor = |bound: &Constant| {
        json_of(bound)
            .as_number()
            .and_then(serde_json::Number::as_i128)
            .unwrap_or(approximate(bound).floor() as i128)
    };
    let steps = 1..=count as i128;
    let whole: Vec<i128> = match (low, high) {
        (None, Some(high)) => steps.map(|step| floor(high).saturating_sub(step)).collect(),
        _ => steps
            .map(|step| low.map_or(0, floor).saturating_add(step))
            .collect(),
    };
    let (from, to) = match (low.map(approximate), high.map(approximate)) {
        (Some(low), Some(high)) => (low, high),
        (None, Some(high)) => (high - high.abs() - 1.0, high),
        (low, None) => (
            low.unwrap_or(0.0),
            low.map_or(1.0, |low| low + low.abs() + 1.0),
        ),
    };
    let between = (1..=count)
        .map(|step| from + (to - from) * step as f64 / (count + 1) as f64)
        .chain([from + 0.5]);
    let whole = whole
        .into_iter()
        .filter_map(serde_json::Number::from_i128)
        .map(|number| Constant::Json(number.to_string()));
    (
        whole.collect(),
        between
            .filter(|number| number.is_finite())
            .map(|number| Constant::of(&request::number(number)))
            .collect(),
    )
}
