//! Writes a model out as a request.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value, json};
use skillguard_core::Decimal;

use super::encode::Encoding;
use super::ground::{Edge, Place, REQUEST, json_of};
use crate::request::{self, NOW};

const LONGEST_LIST: u64 = 10_000;

pub(super) fn request(encoding: &Encoding) -> Value {
    let mut builder = Builder {
        encoding,
        built: HashMap::new(),
    };
    let mut found = builder.value(REQUEST).unwrap_or_default();
    let message = found["envelope"]["type"].as_str().unwrap_or("command");
    let mut request = json!({"envelope": request::envelope(message, "agent"), "state": {}, "now": request::number(NOW)});
    if let Some(counters) = builder.counters() {
        request::write(
            &mut found,
            &["memory".to_owned(), "counters".to_owned()],
            Some(counters),
        );
    }
    request::merge(&mut request, found);
    request
}

struct Builder<'e> {
    encoding: &'e Encoding,
    /// Places that took the same stand-in get the same container.
    built: HashMap<(usize, usize), Value>,
}

impl Builder<'_> {
    fn value(&mut self, place: Place) -> Option<Value> {
        let (choice, domain) = (self.encoding.choice(place), self.encoding.domain(place));
        if choice.1 < domain.lists.start || domain.elements[choice.1].exact {
            return domain.elements[choice.1].sample.as_ref().map(json_of);
        }
        if !self.built.contains_key(&choice) {
            let container = if domain.lists.contains(&choice.1) {
                self.list(place)
            } else {
                self.object(place)
            };
            self.built.insert(choice, container);
        }
        self.built.get(&choice).cloned()
    }

    fn length(&mut self, place: Place) -> Option<usize> {
        let length = *self.encoding.grounding.nodes[place]
            .children
            .get(&Edge::Length)?;
        self.value(length)?
            .as_f64()
            .map(|length| (length as u64).min(LONGEST_LIST) as usize)
    }

    fn list(&mut self, place: Place) -> Value {
        let mut items: Vec<Value> = self
            .encoding
            .grounding
            .items(place)
            .filter_map(|item| self.value(item))
            .collect();
        match self.length(place) {
            Some(length) => items.resize(length, items.first().cloned().unwrap_or(json!("other"))),
            None => items.dedup(),
        }
        items.into()
    }

    fn object(&mut self, place: Place) -> Value {
        let members = self
            .encoding
            .grounding
            .members(place)
            .filter_map(|(key, member)| Some((key.clone(), self.value(member)?)));
        let mut object: Map<String, Value> = members.collect();
        let padding = object.len()..self.length(place).unwrap_or(0);
        object.extend(padding.map(|number| (format!("other_{number}"), Value::Null)));
        object.into()
    }

    /// Entries that bring each counter to its totals: what a longer window has beyond a shorter one
    /// is dated just outside the shorter.
    fn counters(&mut self) -> Option<Value> {
        let mut used: BTreeMap<&String, BTreeMap<u64, Decimal>> = BTreeMap::new();
        for (edge, total) in &self.encoding.grounding.nodes[REQUEST].children {
            if let Edge::Total {
                counter,
                window_ms,
                amount,
            } = edge
            {
                let [total, amount] = [*total, *amount].map(|place| {
                    self.value(place)
                        .and_then(|number| Decimal::parse(&number.to_string()))
                });
                used.entry(counter).or_default().extend(
                    total
                        .zip(amount)
                        .map(|(total, amount)| (*window_ms, total.minus(amount))),
                );
            }
        }
        let mut counters = Map::new();
        for (counter, windows) in used {
            let (mut entries, mut age_ms, mut so_far) = (Vec::new(), 0, Decimal::ZERO);
            for (window_ms, used) in windows {
                if used > so_far {
                    let mut amount = String::new();
                    used.minus(so_far).write(&mut amount);
                    entries.insert(
                        0,
                        json!([request::number(NOW - age_ms as f64 / 1000.0), amount]),
                    );
                }
                (age_ms, so_far) = (window_ms, used.max(so_far));
            }
            counters.extend((!entries.is_empty()).then(|| (counter.clone(), entries.into())));
        }
        (!counters.is_empty()).then(|| counters.into())
    }
}
