//! The numbers of a domain: the constants in order, with stand-ins in the gaps between them.

use std::cmp::Ordering;

use serde_json::Number;
use skillguard_core::TimeForm;
use skillguard_format::program::Constant;

use super::domain::{Candidate, Element};
use super::formula::json_of;
use crate::request;

/// Below this size, a double tells every integer from its neighbours with room to spare.
const MAX_EXACT_SIZE: f64 = 1e15;

pub(super) fn is_number(constant: &Constant) -> bool {
    matches!(constant.value(), skillguard_core::Value::Number(_))
}

/// How two numbers compare, as the evaluator has it.
pub(super) fn order(left: &Constant, right: &Constant) -> Ordering {
    left.value().order(right.value()).unwrap_or(Ordering::Equal)
}

/// The numbers in order, with at least `places` stand-ins in every gap between constants, so that
/// all the places can lie in one gap and differ. If no test orders them, the last gap is enough.
pub(super) fn number_line(
    mut numbers: Vec<Candidate>,
    places: usize,
    is_ordered: bool,
) -> Vec<Element> {
    // Of two equal numbers, the exact one comes first and is kept.
    numbers
        .sort_by(|left, right| order(&left.value, &right.value).then(right.exact.cmp(&left.exact)));
    numbers.dedup_by(|later, first| order(&later.value, &first.value).is_eq());

    let mut line = Vec::new();
    let mut gap = Gap::default();
    for Candidate { value, exact } in numbers {
        if !exact {
            gap.samples.push(value);
            continue;
        }
        gap.high = Some(value.clone());
        let never_whole = is_ordered && gap.has_no_integer(places);
        line.extend(gap.stand_ins(if is_ordered { places } else { 0 }, never_whole));
        line.push(Element::constant(value.clone()));
        gap = Gap {
            low: Some(value),
            ..Gap::default()
        };
    }
    line.extend(gap.stand_ins(places, false));
    line
}

/// The numbers between two neighbouring constants. The first gap has no `low`, the last no `high`.
#[derive(Default)]
struct Gap {
    low: Option<Constant>,
    high: Option<Constant>,
    /// The samples that lie in it already.
    samples: Vec<Constant>,
}

impl Gap {
    fn contains(&self, number: &Constant) -> bool {
        self.low.iter().all(|low| order(low, number).is_lt())
            && self.high.iter().all(|high| order(number, high).is_lt())
    }

    /// Whether it is certain that no integer lies in the gap.
    fn has_no_integer(&self, places: usize) -> bool {
        let is_small = |bound: &Option<Constant>| {
            bound
                .as_ref()
                .is_some_and(|bound| approximate(bound).abs() < MAX_EXACT_SIZE)
        };
        is_small(&self.low)
            && is_small(&self.high)
            && !self
                .integers(places)
                .iter()
                .any(|integer| self.contains(integer))
    }

    /// The gap's samples in order, and more until there are `least` stand-ins. Where no more
    /// numbers can be written, the rest have no sample.
    fn stand_ins(&self, least: usize, never_whole: bool) -> Vec<Element> {
        let mut samples = self.samples.clone();
        if least > 0 {
            let fillers = self
                .integers(least)
                .into_iter()
                .chain(self.fractions(least));
            samples.extend(fillers.filter(|number| self.contains(number)));
        }
        samples.sort_by(order);
        samples.dedup_by(|later, first| order(later, first).is_eq());
        let mut samples: Vec<_> = samples.into_iter().map(Some).collect();
        samples.resize(samples.len().max(least), None);
        let stand_in = |sample| Element {
            sample,
            exact: false,
            never_whole,
        };
        samples.into_iter().map(stand_in).collect()
    }

    /// `count` integers that may lie in the gap: those above its start, or else below its end.
    fn integers(&self, count: usize) -> Vec<Constant> {
        let (start, direction) = match (&self.low, &self.high) {
            (Some(low), _) => (floor(low), 1),
            (None, Some(high)) => (floor(high), -1),
            (None, None) => (0, 1),
        };
        (1..=count as i128)
            .map(|step| start.saturating_add(direction * step))
            .filter_map(Number::from_i128)
            .map(|number| Constant::Json(number.to_string()))
            .collect()
    }

    /// `count` numbers that are spread evenly over the gap, and one that is just above its start.
    fn fractions(&self, count: usize) -> Vec<Constant> {
        let low = self.low.as_ref().map(approximate);
        let high = self.high.as_ref().map(approximate);
        let (from, to) = match (low, high) {
            (Some(low), Some(high)) => (low, high),
            (Some(low), None) => (low, low + low.abs() + 1.0),
            (None, Some(high)) => (high - high.abs() - 1.0, high),
            (None, None) => (0.0, 1.0),
        };
        (1..=count)
            .map(|step| from + (to - from) * step as f64 / (count + 1) as f64)
            .chain([from + 0.5])
            .filter(|number| number.is_finite())
            .map(|number| Constant::of(&request::number(number)))
            .collect()
    }
}

/// The nearest double.
fn approximate(number: &Constant) -> f64 {
    number.value().instant(TimeForm::Epoch).unwrap_or(0.0)
}

fn floor(number: &Constant) -> i128 {
    let integer = json_of(number).as_number().and_then(Number::as_i128);
    integer.unwrap_or(approximate(number).floor() as i128)
}
