//! The outcome of a request, and its one spelling as JSON.

use alloc::string::String;
use alloc::vec::Vec;

use super::decimal::Decimal;
use super::next_memory::Edits;
use super::number::write_digits;
use super::text::{Text, push, push_escaped};
use super::value::Value;

/// What to do with a request, from the most permissive to the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// Go ahead.
    Allow,
    /// Ask a person, and if they agree, ask again with `confirmed`.
    Confirm,
    /// Not like this: the agent should try another way.
    Replan,
    /// Refuse.
    #[default]
    Deny,
}

impl Verdict {
    /// The verdict as a decision spells it.
    pub const fn name(self) -> &'static str {
        match self {
            Verdict::Allow => "allow",
            Verdict::Confirm => "confirm",
            Verdict::Replan => "replan",
            Verdict::Deny => "deny",
        }
    }
}

/// A clause that the request did not meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure<'d> {
    /// The clause's label, or a reserved id such as `envelope`.
    pub id: &'d str,
    /// What was found, and what the clause needs.
    pub reason: &'d str,
    /// What this failure alone would lead to.
    pub verdict: Verdict,
}

/// A failure, as offsets into the decision's words. A reason runs to where the next id starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Mark {
    id: usize,
    reason: usize,
    verdict: Verdict,
}

/// What a policy says to a request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decision {
    verdict: Verdict,
    marks: Vec<Mark>,
    /// The id and the reason of each failure, one after another, so that all share one buffer.
    words: String,
    /// Whether some clause denies or replans whatever the holes' answers are.
    settled: bool,
    open_holes: Vec<String>,
    /// The JSON of the next memory, or nothing.
    pub(super) memory: String,
    /// What is to go into the next memory. It is empty again once that is written.
    pub(super) edits: Edits,
}

/// How many characters of a string or number a reason quotes.
const QUOTED: usize = 60;
/// Room for most ids with their reasons, so that a failure allocates at most once.
const USUAL_FAILURE_BYTES: usize = 128;

impl Decision {
    /// The strictest verdict of any failure, or `Allow` if there is none.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Every failed clause, in source order.
    pub fn failed(&self) -> impl Iterator<Item = Failure<'_>> {
        self.marks.iter().enumerate().map(|(position, mark)| {
            let next = self.marks.get(position + 1);
            let end = next.map_or(self.words.len(), |next| next.id);
            Failure {
                id: self.words.get(mark.id..mark.reason).unwrap_or(""),
                reason: self.words.get(mark.reason..end).unwrap_or(""),
                verdict: mark.verdict,
            }
        })
    }

    /// The holes whose answers could change the verdict.
    pub fn open_holes(&self) -> &[String] {
        if self.settled { &[] } else { &self.open_holes }
    }

    /// The JSON to send as `memory` with the next request, if the policy has phases or limits.
    pub fn memory(&self) -> Option<&str> {
        if self.memory.is_empty() {
            None
        } else {
            Some(&self.memory)
        }
    }

    /// Makes this an `Allow` with no failures, and keeps its buffers.
    #[inline]
    pub(super) fn reset(&mut self) {
        self.verdict = Verdict::Allow;
        self.settled = false;
        self.marks.clear();
        self.words.clear();
        self.open_holes.clear();
        self.memory.clear();
    }

    /// Makes the verdict at least this strict.
    #[inline(always)]
    pub(super) fn tighten(&mut self, verdict: Verdict) {
        self.verdict = self.verdict.max(verdict);
    }

    /// The verdict, and the JSON of the next memory or nothing.
    #[inline(always)]
    pub(super) fn into_outcome(self) -> (Verdict, String) {
        (self.verdict, self.memory)
    }

    /// Starts a failure. What is said next is its reason.
    pub(super) fn fail(&mut self, verdict: Verdict, id: &str) -> &mut Self {
        self.settled |= verdict > Verdict::Confirm;
        self.fail_for_now(verdict, id)
    }

    /// Starts a failure that an answer to a hole may lift.
    #[inline(never)]
    pub(super) fn fail_for_now(&mut self, verdict: Verdict, id: &str) -> &mut Self {
        self.tighten(verdict);
        self.words.reserve(USUAL_FAILURE_BYTES);
        self.marks.push(Mark {
            id: self.words.len(),
            reason: self.words.len() + id.len(),
            verdict,
        });
        self.say(id)
    }

    pub(super) fn open_hole(&mut self, name: &str) {
        self.open_holes.push(name.into());
    }

    #[inline(never)]
    pub(super) fn say(&mut self, words: &str) -> &mut Self {
        self.words.push_str(words);
        self
    }

    /// Quotes a value. A long string or number is cut short, and a list or an object is only named.
    #[inline(never)]
    pub(super) fn say_value(&mut self, value: Value<'_>) -> &mut Self {
        let (text, quote) = match value {
            Value::Absent => return self.say("missing"),
            Value::Null => return self.say("null"),
            Value::Bool(truth) => return self.say(if truth { "true" } else { "false" }),
            Value::Object(_) => return self.say("an object"),
            Value::Integer(whole) => {
                let sign = if whole < 0 { "-" } else { "" };
                return self.say(sign).say_count(whole.unsigned_abs());
            }
            #[cfg(not(skillguard_kernel))]
            Value::Float(float) => return self.say(&alloc::format!("{float}")),
            Value::Number(digits) => (Text::plain(digits), ""),
            Value::Text(text) => (text, "\""),
            Value::List(_) => return self.say("a list"),
            #[cfg(not(skillguard_kernel))]
            Value::Strings(_) => return self.say("a list"),
        };
        self.say(quote);
        let mut chars = text.chars();
        for c in chars.by_ref().take(QUOTED) {
            push_escaped(&mut self.words, c);
        }
        let ellipsis = if chars.next().is_some() { "..." } else { "" };
        self.say(ellipsis).say(quote)
    }

    /// Says how old a timestamp is, to a tenth of a second.
    pub(super) fn say_age(&mut self, value: Value<'_>, age: Option<f64>) -> &mut Self {
        let Some(age) = age else {
            self.say_value(value);
            if value.exists() {
                self.say(", not a timestamp");
            }
            return self;
        };
        let tenths = (age.abs() * 10.0 + 0.5) as u64;
        self.say_count(tenths / 10);
        self.words.push('.');
        self.say_count(tenths % 10);
        self.say(if age < 0.0 {
            " s in the future"
        } else {
            " s old"
        })
    }

    pub(super) fn say_amount(&mut self, amount: Decimal) {
        amount.write(&mut self.words);
    }

    pub(super) fn say_count(&mut self, count: u64) -> &mut Self {
        write_digits(&mut self.words, count, 1);
        self
    }

    /// Appends the decision as JSON. `action` is what the request's payload named.
    pub(super) fn write_json(&self, action: Value<'_>, out: &mut String) {
        out.push_str("{\"verdict\":\"");
        out.push_str(self.verdict.name());
        out.push_str("\",\"action\":");
        if let Value::Text(name) = action {
            name.write_json(out);
        } else {
            out.push_str("null");
        }
        out.push_str(",\"failed\":[");
        let mut before_id = "{\"id\":";
        for failure in self.failed() {
            write_after(out, before_id, failure.id);
            write_after(out, ",\"reason\":", failure.reason);
            if failure.verdict != Verdict::Deny {
                write_after(out, ",\"verdict\":", failure.verdict.name());
            }
            push(out, '}');
            before_id = ",{\"id\":";
        }
        // Each list is closed by whatever comes after it.
        let mut before_hole = "],\"open_holes\":[";
        for hole in self.open_holes() {
            write_after(out, before_hole, hole);
            before_hole = ",";
        }
        match self.memory() {
            Some(memory) => {
                for part in ["],\"memory\":", memory, "}"] {
                    out.push_str(part);
                }
            }
            None => out.push_str("]}"),
        }
    }
}

/// Appends `punctuation` as it is, and then `text` as a JSON string.
#[inline(never)]
fn write_after(out: &mut String, punctuation: &str, text: &str) {
    out.push_str(punctuation);
    Text::plain(text).write_json(out);
}
