//! Puts a skill's memory into words.

use skillguard_core::{Decimal, MAX_KEYS, PHASE_LIFE_MS};
use skillguard_format::Policy;
use skillguard_format::bundle::{Limit, Rule};
use skillguard_format::spelling::{duration, joined};
use skillguard_hosts::clock::spoken;
use skillguard_judge::Record;

use crate::terminal::count;

/// One limit, on one record of memory at one moment.
pub(super) struct Usage {
    cap: Decimal,
    /// When each amount in the window leaves it, the earliest first.
    entries: Vec<(f64, Decimal)>,
}

impl Usage {
    pub fn of(limit: &Limit, record: &Record, now: f64) -> Usage {
        let window = limit.window_ms as f64 / 1000.0;
        let entries = record.counters.get(&limit.counter).into_iter().flatten();
        let entries =
            entries.map(|(at, amount)| (at + window, Decimal::parse(amount).unwrap_or_default()));
        Usage {
            cap: Decimal::parse(&limit.cap).unwrap_or_default(),
            entries: entries.filter(|(end, _)| *end > now).collect(),
        }
    }

    fn used(&self) -> Decimal {
        self.entries
            .iter()
            .fold(Decimal::ZERO, |sum, (_, amount)| sum.plus(*amount))
    }

    fn is_full(&self) -> bool {
        self.used() >= self.cap
    }

    /// When enough will have left the window for `amount` more to fit, if that takes any waiting and
    /// waiting helps.
    pub fn room_at(&self, amount: Decimal) -> Option<f64> {
        let mut needed = self.used().plus(amount);
        let mut entries = self.entries.iter();
        let mut end = None;
        while needed > self.cap {
            let (leaves_at, freed) = entries.next()?;
            needed = needed.minus(*freed);
            end = Some(*leaves_at);
        }
        end
    }
}

/// A line for the phase, and one for each limit.
pub(super) fn in_words(policy: &Policy, stored: Option<&str>, now: f64) -> Vec<String> {
    let memory = match stored.filter(|json| *json != "null") {
        Some(json) => Record::parse(json),
        None => Some(Record::default()),
    };
    let Some(mut memory) = memory else {
        return vec![
            "warning: its memory is damaged; `skillc enable --reset-memory` starts it again"
                .to_owned(),
        ];
    };
    let phase_life = PHASE_LIFE_MS as f64 / 1000.0;
    memory
        .keys
        .retain(|_, record| record.until > now || record.used + phase_life > now);
    let mut lines = Vec::from_iter(phase_line(policy, &memory));
    for limit in policy.rules().flat_map(Rule::limits) {
        let line = limit_line(limit, &memory, now);
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    if !memory.keys.is_empty() {
        lines.push(format!(
            "memory holds {} of {MAX_KEYS} keys",
            memory.keys.len()
        ));
    }
    lines
}

fn phase_line(policy: &Policy, memory: &Record) -> Option<String> {
    let initial = policy.phases.first()?;
    let Some(term) = policy.rules().find_map(|rule| rule.phase_by.as_ref()) else {
        let phase = memory.phase.as_ref().unwrap_or(initial);
        let pending = memory.pending.as_ref();
        let pending =
            pending.map(|pending| format!(", and `{}` once a call has succeeded", pending.to));
        return Some(format!(
            "the phase is `{phase}`{}",
            pending.unwrap_or_default()
        ));
    };
    let mut parts = Vec::new();
    for phase in &policy.phases {
        let records = memory.keys.values();
        let values = records
            .filter(|record| record.phase.as_ref() == Some(phase))
            .count();
        if values > 0 {
            parts.push(format!("`{phase}` for {}", count(values, "value")));
        }
    }
    let rest = if parts.is_empty() {
        "every value"
    } else {
        "the others"
    };
    parts.push(format!("`{initial}` for {rest}"));
    Some(format!("the phase, by {term}: {}", joined(parts, ", ")))
}

/// Such as "hourly (per 1h): 3 of 3 used, the next at 14:05".
fn limit_line(limit: &Limit, memory: &Record, now: f64) -> String {
    let name = format!(
        "{} (per {})",
        limit.counter,
        duration(limit.window_ms as f64 / 1000.0)
    );
    let Some(term) = &limit.by else {
        let usage = Usage::of(limit, memory, now);
        let mut used = String::new();
        usage.used().write(&mut used);
        let least = Decimal::parse(if limit.sum.is_some() { "1e-9" } else { "1" });
        let next = least.and_then(|least| usage.room_at(least));
        let next = next.map(|next| format!(", the next {}", spoken(next)));
        return format!(
            "{name}: {used} of {} used{}",
            limit.cap,
            next.unwrap_or_default()
        );
    };
    let usages = memory
        .keys
        .values()
        .map(|record| Usage::of(limit, record, now));
    let usages: Vec<_> = usages.filter(|usage| !usage.entries.is_empty()).collect();
    let full = usages.iter().filter(|usage| usage.is_full()).count();
    let values = count(usages.len(), "value");
    format!(
        "{name}: {} for each {term}; {values} counted, {full} at the limit",
        limit.cap
    )
}
