//! Writes the solver's latest model out as a request.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value, json};
use skillguard_core::{Decimal, Key};
use skillguard_format::condition::Path;
use skillguard_format::program::Constant;

use super::encode::{Choice, Encoding};
use super::formula::{Edge, Place, REQUEST, json_of};
use crate::request::{self, DAY, NOW, USUAL_SENDER};

/// The most items or keys that a list or an object is padded to.
const MAX_LENGTH: usize = 10_000;

/// The model's values, laid over a valid request that has as little in it as possible.
pub(super) fn request(encoding: &Encoding) -> Value {
    let mut builder = Builder {
        encoding,
        containers: HashMap::new(),
    };
    let mut model = builder.value(REQUEST).unwrap_or_default();
    builder.write_keyed_phases(&mut model);
    builder.write_counters(&mut model);
    let message = model["envelope"]["type"].as_str().unwrap_or("command");
    let mut request = json!({
        "envelope": request::envelope(message, USUAL_SENDER),
        "state": {},
        "now": request::number(NOW),
    });
    request::merge(&mut request, model);
    request
}

struct Builder<'e> {
    encoding: &'e Encoding,
    /// What was built for each stand-in, so that places that took the same one are equal.
    containers: HashMap<Choice, Value>,
}

impl Builder<'_> {
    /// `None` if the place is absent.
    fn value(&mut self, place: Place) -> Option<Value> {
        let choice = self.encoding.choice(place);
        let domain = self.encoding.domain(place);
        let element = &domain.elements[choice.position];
        if choice.position < domain.lists.start || element.exact {
            return element.sample.as_ref().map(json_of);
        }
        if let Some(built) = self.containers.get(&choice) {
            return Some(built.clone());
        }
        let container = if domain.lists.contains(&choice.position) {
            self.list(place)
        } else {
            self.object(place)
        };
        self.containers.insert(choice, container.clone());
        Some(container)
    }

    /// The length that the model gives the place, if a test asks for it.
    fn length(&mut self, place: Place) -> Option<usize> {
        let children = &self.encoding.grounding.nodes[place].children;
        let length = self.value(*children.get(&Edge::Length)?)?.as_f64()?;
        Some((length as usize).min(MAX_LENGTH))
    }

    fn list(&mut self, place: Place) -> Value {
        let places = self.encoding.grounding.items(place);
        let mut items: Vec<Value> = places.filter_map(|item| self.value(item)).collect();
        match self.length(place) {
            Some(length) => {
                // More of an item that is there already changes no test but the length.
                let padding = items.first().cloned().unwrap_or(json!("other"));
                items.resize(length, padding);
            }
            None => items.dedup(),
        }
        items.into()
    }

    fn object(&mut self, place: Place) -> Value {
        let mut object = Map::new();
        for (key, member) in self.encoding.grounding.members(place) {
            if let Some(value) = self.value(member) {
                object.insert(key.clone(), value);
            }
        }
        for number in object.len()..self.length(place).unwrap_or(0) {
            object.insert(format!("other_{number}"), Value::Null);
        }
        object.into()
    }

    fn decimal(&mut self, place: Place) -> Option<Decimal> {
        Decimal::parse(&self.value(place)?.to_string())
    }

    /// Where memory keeps the record for the value at `by`, or its own record.
    fn record(&mut self, by: Option<Place>) -> Option<Path> {
        let Some(by) = by else {
            return Some(Path::of(&["memory"]));
        };
        let mut key = String::new();
        Key::of(Constant::of(&self.value(by)?).value())?.write(&mut key);
        Some(Path::of(&["memory", "keys", &key]))
    }

    fn write_keyed_phases(&mut self, request: &mut Value) {
        for (edge, phase) in &self.encoding.grounding.nodes[REQUEST].children {
            if let Edge::KeyedPhase(by) = edge
                && let Some(phase) = self.value(*phase)
                && let Some(record) = self.record(Some(*by))
            {
                request::write(request, &record.join("used").0, Some(request::number(NOW)));
                request::write(request, &record.join("phase").0, Some(phase));
            }
        }
    }

    /// Writes the counters that bring each total of the model about.
    fn write_counters(&mut self, request: &mut Value) {
        // For each counter and window, what was used before this request.
        let mut used: BTreeMap<(Option<Place>, &String), BTreeMap<u64, Decimal>> = BTreeMap::new();
        for (edge, total) in &self.encoding.grounding.nodes[REQUEST].children {
            if let Edge::Total {
                by,
                counter,
                window_ms,
                amount,
            } = edge
                && let Some(total) = self.decimal(*total)
                && let Some(amount) = self.decimal(*amount)
            {
                let windows = used.entry((*by, counter)).or_default();
                windows.insert(*window_ms, total.minus(amount));
            }
        }
        for ((by, counter), windows) in used {
            let entries = counter_entries(windows);
            let Some(record) = self.record(by).filter(|_| !entries.is_empty()) else {
                continue;
            };
            if by.is_some() {
                let until = request::number(NOW + DAY);
                request::write(request, &record.join("until").0, Some(until));
            }
            let path = record.join("counters").join(counter);
            request::write(request, &path.0, Some(entries.into()));
        }
    }
}

/// One counter's entries, the oldest first, from what was used in each window. What a longer window
/// has beyond a shorter one is dated just outside the shorter.
fn counter_entries(windows: BTreeMap<u64, Decimal>) -> Vec<Value> {
    let mut entries = Vec::new();
    let mut shorter_window_ms = 0;
    let mut used_so_far = Decimal::ZERO;
    for (window_ms, used) in windows {
        if used > used_so_far {
            let time = request::number(NOW - shorter_window_ms as f64 / 1000.0);
            let mut amount = String::new();
            used.minus(used_so_far).write(&mut amount);
            entries.push(json!([time, amount]));
            used_so_far = used;
        }
        shorter_window_ms = window_ms;
    }
    entries.reverse();
    entries
}
