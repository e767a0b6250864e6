//! Takes a request from its bytes to a decision. A back end supplies only the [`Rules`].

use alloc::string::String;

use super::check::{Check, Facts};
use super::decision::{Decision, Verdict};
use super::field::{self, Field};
use super::flaw::{Flaw, FlawKind};
use super::names::{NO_PARENT, Names};
use super::reader::{MAX_REQUEST_BYTES, Parsed, Reader};
use super::text::Text;
use super::time::LAST_SECOND;
use super::time::TimeForm;
use super::value::Value;
use super::{envelope, next_memory};

/// The routine that checks what the policy's own envelope schema adds to the built-in rules.
pub const ENVELOPE_ROUTINE: u32 = 0;
/// The routine that judges a message that names no action.
pub const EVENT_ROUTINE: u32 = 1;
/// The routine that judges the first action. Those of the others follow in order.
pub const FIRST_ACTION_ROUTINE: u32 = 2;

/// The clauses of one policy.
pub trait Rules<'a, F: Facts<'a>> {
    /// Whether the policy has phases or limits.
    fn remembers(&self) -> bool;

    /// Runs the routine with this number, which reports its failures to `check`.
    fn run(&self, routine: u32, check: &mut Check<'a, '_, F>);
}

/// Judges a request that is already read or built.
#[inline(always)]
pub fn judge<'a, F: Facts<'a>>(rules: &impl Rules<'a, F>, facts: F, decision: &mut Decision) {
    decision.reset();
    let mut check = Check::new(facts, decision);
    run(rules, &mut check);
    if check.over_budget() {
        check.decision.reset();
        let reason = check.fail(Verdict::Deny, "request");
        reason.say("the request takes too long to check against an `all` clause");
    }
    // A host that stores whatever comes back must not lose its counters to a refusal.
    if !check.allowed() && rules.remembers() {
        next_memory::copy(check.get(field::MEMORY), &mut check.decision.memory);
    }
}

/// A request whose failures nobody has asked for.
pub struct Unexplained<F>(F);

impl<'a, F: Facts<'a>> Facts<'a> for Unexplained<F> {
    const LISTS_FAILURES: bool = false;

    #[inline(always)]
    fn get(&self, field: Field) -> Value<'a> {
        self.0.get(field)
    }

    #[inline(always)]
    fn action(&self) -> Option<u32> {
        self.0.action()
    }

    #[inline(always)]
    fn stray_envelope_key(&self) -> Option<Text<'a>> {
        self.0.stray_envelope_key()
    }
}

/// Judges as [`judge`] does, and writes no reason. It gives the verdict, and the JSON of the next memory
/// or nothing.
#[inline(always)]
pub fn judge_quietly<'a, F: Facts<'a>>(
    rules: &impl Rules<'a, Unexplained<F>>,
    facts: F,
) -> (Verdict, String) {
    let mut decision = Decision::default();
    judge(rules, Unexplained(facts), &mut decision);
    decision.into_outcome()
}

/// Checks the time and the envelope, and then runs the routine that the message is for.
#[inline(always)]
fn run<'a, F: Facts<'a>>(rules: &impl Rules<'a, F>, check: &mut Check<'a, '_, F>) {
    let now = check.get(field::NOW);
    let seconds = now.instant(TimeForm::Epoch);
    let Some(seconds) = seconds.filter(|seconds| (0.0..=LAST_SECOND).contains(seconds)) else {
        let reason = check.fail(Verdict::Deny, "request");
        reason.say("now is ").say_value(now);
        reason.say(" (needs epoch seconds)");
        return;
    };
    check.now = seconds;
    check.confirmed = matches!(check.get(field::CONFIRMED), Value::Bool(true));
    if !envelope::accept(check) {
        return;
    }
    rules.run(ENVELOPE_ROUTINE, check);
    if !check.allowed() {
        return;
    }
    match (check.facts.action(), check.get(field::ACTION)) {
        (Some(position), _) => rules.run(FIRST_ACTION_ROUTINE + position, check),
        (None, Value::Absent) => rules.run(EVENT_ROUTINE, check),
        (None, name) => {
            let reason = check.fail(Verdict::Deny, "policy");
            reason.say("the policy has no action ").say_value(name);
        }
    }
}

/// Decides requests given as JSON. It keeps its buffers, so a warm engine need not allocate.
#[derive(Clone, Default)]
pub struct Engine {
    reader: Reader,
    actions: Names,
    decision: Decision,
    /// The JSON of the last decision. Before that is written, it is room to decode an action's
    /// name.
    json: String,
}

impl Engine {
    /// Declares the next field. The built-in ones come first, and a parent before its children.
    pub fn add_field(&mut self, parent: Field, key: &str, read_whole: bool) {
        self.reader.add_field(parent, key, read_whole);
    }

    /// Declares the next action.
    pub fn add_action(&mut self, name: &str) {
        self.actions.push(NO_PARENT, name);
    }

    /// Decides a request. With `as_json`, it also returns the decision's JSON.
    #[inline]
    pub fn decide<'a>(
        &'a mut self,
        rules: &impl Rules<'a, Parsed<'a>>,
        request: &'a [u8],
        as_json: bool,
    ) -> (&'a Decision, &'a str) {
        let Engine {
            reader,
            actions,
            decision,
            json,
        } = self;
        let mut action = Value::Absent;
        match read(reader, request) {
            Ok(text) => {
                let parsed = reader.parsed(text, actions, json);
                action = parsed.get(field::ACTION);
                judge(rules, parsed, decision);
            }
            Err(flaw) => refuse(decision, flaw),
        }
        json.clear();
        if as_json {
            decision.write_json(action, json);
        }
        (decision, json)
    }

    /// The decision on a request that is too large to be handed over.
    pub fn refuse_oversized(&mut self) -> &str {
        refuse(&mut self.decision, OVERSIZED);
        self.json.clear();
        self.decision.write_json(Value::Absent, &mut self.json);
        &self.json
    }
}

const OVERSIZED: Flaw = FlawKind::TooLarge.at(MAX_REQUEST_BYTES);

/// Scans a request, and returns its text.
fn read<'a>(reader: &mut Reader, request: &'a [u8]) -> Result<&'a str, Flaw> {
    if request.len() > MAX_REQUEST_BYTES {
        return Err(OVERSIZED);
    }
    let text =
        core::str::from_utf8(request).map_err(|error| FlawKind::NotUtf8.at(error.valid_up_to()))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    reader.scan(text, field::ROOT, false)?;
    if text.trim_ascii_start().starts_with('{') {
        Ok(text)
    } else {
        Err(FlawKind::NotAnObject.at(0))
    }
}

/// Makes the decision the denial of a request that could not be read.
#[cold]
fn refuse(decision: &mut Decision, flaw: Flaw) {
    decision.reset();
    let reason = decision.fail(Verdict::Deny, "request");
    reason.say("the request ").say(flaw.problem);
    reason.say(" (at byte ").say_count(flaw.offset as u64);
    reason.say(")");
}
