//! One request being judged: what a policy's clauses read from, and report to.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::marker::PhantomData;

use super::content::Set;
use super::decision::{Decision, Verdict};
use super::field::Field;
use super::text::Text;
use super::time::TimeForm;
use super::value::Value;

/// A request, read from JSON or built in Rust.
pub trait Facts<'a> {
    /// Whether the decision is to list its failures. If not, it has only the verdict and the memory.
    const LISTS_FAILURES: bool = true;

    /// The value at the field, or `Value::Absent`.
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

/// A request, and the decision on it so far.
pub struct Check<'a, 'd, F> {
    pub(super) facts: F,
    /// The request's time, in epoch seconds.
    pub(super) now: f64,
    pub(super) confirmed: bool,
    pub(super) decision: &'d mut Decision,
    /// How much of `LOOP_BUDGET` has been spent.
    loop_cost: Cell<usize>,
    /// The long lists that a loop has searched, each with its index.
    indexed: RefCell<Vec<(Field, Set)>>,
    /// Ties the values that `facts` gives to the lifetime `'a`.
    request: PhantomData<Value<'a>>,
}

impl<'a, 'd, F: Facts<'a>> Check<'a, 'd, F> {
    #[inline(always)]
    pub(super) fn new(facts: F, decision: &'d mut Decision) -> Self {
        Check {
            facts,
            now: 0.0,
            confirmed: false,
            decision,
            loop_cost: Cell::new(0),
            indexed: RefCell::default(),
            request: PhantomData,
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

    /// Whether nothing has failed so far.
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

    /// Whether loops have read too much. The request is then denied, whatever its clauses found.
    pub(super) fn over_budget(&self) -> bool {
        self.loop_cost.get() > LOOP_BUDGET
    }

    /// Whether the list at `field` includes `wanted`, asked from inside `all`. A long list is
    /// indexed the first time, so that the loop does not take quadratic time.
    pub fn includes_in_loop(&self, field: Field, wanted: Value<'_>) -> bool {
        let Ok(mut indexed) = self.indexed.try_borrow_mut() else {
            return false;
        };
        let list = self.get(field);
        if let Some((_, set)) = indexed.iter().find(|(known, _)| *known == field) {
            return set.contains(wanted);
        }
        let Some(items) = list.items() else {
            return false;
        };
        if list.size() > SHORT_LIST {
            indexed.push((field, Set::of(items)));
        }
        list.includes(wanted)
    }

    /// Records a failure. What is said next is its reason.
    #[inline(always)]
    pub fn fail(&mut self, verdict: Verdict, id: &str) -> &mut Self {
        if F::LISTS_FAILURES {
            self.decision.fail(verdict, id);
        } else {
            self.decision.tighten(verdict);
        }
        self
    }

    /// Records the denial of a clause whose hole has no answer yet.
    pub fn fail_unanswered(&mut self, id: &str) {
        if F::LISTS_FAILURES {
            self.decision.fail_for_now(Verdict::Deny, id);
        } else {
            self.decision.tighten(Verdict::Deny);
        }
    }

    /// Adds words to the reason of the last failure.
    #[inline(always)]
    pub fn say(&mut self, words: &str) -> &mut Self {
        if F::LISTS_FAILURES {
            self.decision.say(words);
        }
        self
    }

    #[inline(always)]
    pub fn say_value(&mut self, value: Value<'_>) -> &mut Self {
        if F::LISTS_FAILURES {
            self.decision.say_value(value);
        }
        self
    }

    /// Says how old a timestamp is.
    pub fn say_age(&mut self, value: Value<'_>, form: TimeForm) {
        if !F::LISTS_FAILURES {
            return;
        }
        let then = value.instant(form);
        if then.is_some_and(|then| value.is_too_late(then)) {
            self.decision.say_value(value);
            self.decision.say(", too large for a time in seconds");
        } else {
            self.decision
                .say_age(value, then.map(|then| self.now - then));
        }
    }

    /// Says how much of a counter was used within the window.
    pub fn say_used(&mut self, by: Option<Value<'_>>, counter: &str, window_ms: u64) {
        if F::LISTS_FAILURES {
            self.decision.say_amount(self.used(by, counter, window_ms));
        }
    }

    /// Lists the hole at `field` as open, unless it has an answer.
    pub fn ask(&mut self, field: Field, name: &str) {
        if F::LISTS_FAILURES && !self.get(field).exists() {
            self.decision.open_hole(name);
        }
    }
}
