//! One request being judged: what a policy's clauses read from, and report to.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use super::content::Set;
use super::decision::{Decision, Verdict};
use super::field::Field;
use super::text::Text;
use super::time::TimeForm;
use super::value::Value;

/// A request, read from JSON or built in Rust.
pub trait Facts<'a> {
    fn get(&self, field: Field) -> Value<'a>;

    /// The position, among the policy's actions, of the one that the payload names.
    fn action(&self) -> Option<u32>;

    /// The first key of the envelope that is not one of the policy's fields.
    fn stray_envelope_key(&self) -> Option<Text<'a>> {
        None
    }
}

/// How many bytes the bodies of `all` may read from outside their lists. Past it, a request that
/// is built to take quadratic time is denied instead.
const LOOP_BUDGET: usize = 32 << 20;
/// A list longer than this many bytes is indexed before a loop searches it.
const SHORT_LIST: usize = 256;

pub struct Check<'a, 'd, F> {
    pub(super) facts: F,
    pub(super) now: f64,
    pub(super) confirmed: bool,
    pub(super) decision: &'d mut Decision,
    loop_cost: Cell<usize>,
    indexed: RefCell<Vec<(Field, Set)>>,
    request: core::marker::PhantomData<Value<'a>>,
}

impl<'a, 'd, F: Facts<'a>> Check<'a, 'd, F> {
    #[inline(always)]
    pub(super) fn new(facts: F, decision: &'d mut Decision) -> Self {
        let (loop_cost, indexed, request) = Default::default();
        Check {
            facts,
            now: 0.0,
            confirmed: false,
            decision,
            loop_cost,
            indexed,
            request,
        }
    }

    #[inline(always)]
    pub fn get(&self, field: Field) -> Value<'a> {
        self.facts.get(field)
    }

    #[inline(always)]
    pub fn now(&self) -> f64 {
        self.now
    }

    /// Whether a person has approved, which lifts every `confirm`.
    #[inline(always)]
    pub fn confirmed(&self) -> bool {
        self.confirmed
    }

    #[inline(always)]
    pub fn allowed(&self) -> bool {
        self.decision.verdict() == Verdict::Allow
    }

    /// Reads a field from inside `all`, where it may be read once for each item.
    pub fn get_in_loop(&self, field: Field) -> Value<'a> {
        if self.over_budget() {
            return Value::Absent;
        }
        let value = self.get(field);
        self.loop_cost.set(self.loop_cost.get() + value.size());
        value
    }

    pub(super) fn over_budget(&self) -> bool {
        self.loop_cost.get() > LOOP_BUDGET
    }

    /// `includes` from inside `all`.
    pub fn includes_in_loop(&self, field: Field, wanted: Value<'_>) -> bool {
        let (Ok(mut indexed), list) = (self.indexed.try_borrow_mut(), self.get(field)) else {
            return false;
        };
        if let Some((_, set)) = indexed.iter().find(|(known, _)| *known == field) {
            return set.contains(wanted);
        }
        if let Some(items) = list.items().filter(|_| list.size() > SHORT_LIST) {
            indexed.push((field, Set::of(items)));
        }
        list.includes(wanted)
    }

    /// Records a failure. What is said next is its reason.
    #[inline]
    pub fn fail(&mut self, verdict: Verdict, id: &str) -> &mut Decision {
        self.decision.fail(verdict, id)
    }

    /// Records the denial of a clause whose hole has no answer yet.
    pub fn fail_unanswered(&mut self, id: &str) {
        self.decision.fail_for_now(Verdict::Deny, id);
    }

    #[inline]
    pub fn say(&mut self, words: &str) {
        self.decision.say(words);
    }

    #[inline]
    pub fn say_value(&mut self, value: Value<'_>) {
        self.decision.say_value(value);
    }

    pub fn say_age(&mut self, value: Value<'_>, form: TimeForm) {
        self.decision
            .say_age(value, value.instant(form).map(|then| self.now - then));
    }

    pub fn say_used(&mut self, counter: &str, window_ms: u64) {
        self.decision.say_amount(self.used(counter, window_ms));
    }

    /// Lists the hole at `field` as open, unless it has an answer.
    pub fn ask(&mut self, field: Field, name: &str) {
        if !self.get(field).exists() {
            self.decision.open_hole(name);
        }
    }
}
