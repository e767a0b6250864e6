//! The questions that a program asks of a request.

use skillguard_core::{Kind, TimeForm, Value};

use super::{Constant, Operand};

/// More seconds than lie between any two times that RFC 3339 can spell.
const ALL_OF_TIME: f64 = 1e12;

/// A number of seconds. It is kept as its bits, so that tests can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seconds(u64);

impl Seconds {
    pub fn new(seconds: f64) -> Seconds {
        Seconds(seconds.to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A question about one value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Exists,
    Is(Kind),
    IsAbsolutePath,
    /// A number that a sum can take.
    IsAmount,
    /// The same as one of these.
    OneOf(Vec<Constant>),
    /// An object with a key that is none of these.
    HasStrayKey(Vec<Constant>),
    FresherThan(Seconds, TimeForm),
    InFuture(TimeForm),
    /// A string that matches this glob.
    Like(String),
    /// A string that the table of a pattern accepts.
    Matches(String),
    /// An absolute path at or below this folder.
    Under(String),
}

/// A question about two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Same,
    LessThan,
    AtMost,
    /// The first is a list, and the second is one of its items.
    Includes,
}

/// A question about a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Holds(Operand, Predicate),
    Relates(Operand, Relation, Operand),
    /// The operand is a list, and the body holds for each item.
    All(Operand, Box<Test>),
    /// The counter can take the amount, and stay at or below `cap` within the window.
    Fits {
        by: Option<Operand>,
        counter: String,
        window_ms: u64,
        amount: Operand,
        cap: String,
    },
    /// Memory has the key of this value, or has room for it and for `others` more.
    HasRoom {
        by: Operand,
        others: u32,
    },
    /// The message is a result that a pending move waits for.
    IsAwaited,
    /// `memory` is left out, or is something that a decision could have returned.
    MemoryIsValid,
    /// A person has approved the request.
    Confirmed,
    /// Nothing has failed so far.
    Allowed,
    Not(Box<Test>),
    And(Vec<Test>),
    Or(Vec<Test>),
}

impl Test {
    pub const TRUE: Test = Test::And(Vec::new());
    pub const FALSE: Test = Test::Or(Vec::new());

    /// The test that all of the parts hold, with `TRUE` and `FALSE` folded away.
    pub fn and(parts: impl IntoIterator<Item = Test>) -> Test {
        Test::join(parts, Test::And, &Test::TRUE, Test::FALSE)
    }

    /// The test that any of the parts holds, with `TRUE` and `FALSE` folded away.
    pub fn or(parts: impl IntoIterator<Item = Test>) -> Test {
        Test::join(parts, Test::Or, &Test::FALSE, Test::TRUE)
    }

    /// Drops each part that is `neutral`. A part that is `decisive` is the answer by itself.
    fn join(
        parts: impl IntoIterator<Item = Test>,
        make: fn(Vec<Test>) -> Test,
        neutral: &Test,
        decisive: Test,
    ) -> Test {
        let parts: Vec<Test> = parts.into_iter().filter(|part| part != neutral).collect();
        if parts.contains(&decisive) {
            return decisive;
        }
        match <[Test; 1]>::try_from(parts) {
            Ok([only]) => only,
            Err(parts) => make(parts),
        }
    }
}

impl std::ops::Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        if self == Test::TRUE {
            Test::FALSE
        } else if self == Test::FALSE {
            Test::TRUE
        } else if let Test::Not(inner) = self {
            *inner
        } else {
            Test::Not(Box::new(self))
        }
    }
}

/// The tests that can be made of one operand.
impl Operand {
    pub fn holds(&self, predicate: Predicate) -> Test {
        Test::Holds(self.clone(), predicate)
    }

    pub fn exists(&self) -> Test {
        if matches!(self, Operand::Constant(_)) {
            Test::TRUE
        } else {
            self.holds(Predicate::Exists)
        }
    }

    pub fn is(&self, kind: Kind) -> Test {
        self.holds(Predicate::Is(kind))
    }

    /// Whether memory can be kept by the operand's value.
    pub fn is_key(&self) -> Test {
        Test::or([self.is(Kind::String), self.is(Kind::Integer)])
    }

    /// Whether the operand is a timestamp, which is to say that it lies in the future or in the
    /// past.
    pub fn is_timestamp(&self) -> Test {
        let form = TimeForm::EpochOrText;
        Test::or([
            self.holds(Predicate::InFuture(form)),
            self.holds(Predicate::FresherThan(Seconds::new(ALL_OF_TIME), form)),
        ])
    }

    pub(super) fn one_of(&self, values: &[serde_json::Value]) -> Test {
        self.holds(Predicate::OneOf(values.iter().map(Constant::of).collect()))
    }

    pub fn one_of_texts(&self, texts: impl IntoIterator<Item = impl Into<String>>) -> Test {
        self.holds(Predicate::OneOf(Constant::texts(texts)))
    }
}

impl Predicate {
    /// The answer for this value, at the time `now`.
    #[inline(always)]
    pub fn holds_for(&self, value: Value<'_>, now: f64) -> bool {
        match self {
            Predicate::Exists => value.exists(),
            Predicate::Is(kind) => value.is(*kind),
            Predicate::IsAbsolutePath => value.is_absolute_path(),
            Predicate::IsAmount => value.amount().is_some(),
            Predicate::OneOf(constants) => is_among(value, constants),
            Predicate::HasStrayKey(known) => value.stray_key(|key| is_among(key, known)).exists(),
            Predicate::FresherThan(seconds, form) => value.fresher_than(seconds.get(), now, *form),
            Predicate::InFuture(form) => value.in_future(now, *form),
            Predicate::Like(glob) => value.like(glob),
            Predicate::Matches(table) => value.matches(table),
            Predicate::Under(folder) => value.under(folder),
        }
    }
}

impl Relation {
    /// The answer for these values.
    #[inline(always)]
    pub fn holds_for(self, left: Value<'_>, right: Value<'_>) -> bool {
        match self {
            Relation::Same => left.same(right),
            Relation::LessThan => left.less_than(right),
            Relation::AtMost => left.at_most(right),
            Relation::Includes => left.includes(right),
        }
    }
}

/// Whether the value is the same as one of the constants.
#[inline(always)]
pub(crate) fn is_among(value: Value<'_>, constants: &[Constant]) -> bool {
    constants
        .iter()
        .any(|constant| value.same(constant.value()))
}
