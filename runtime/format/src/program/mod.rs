//! A policy as straight-line steps, each one call into the evaluator's core.
//!
//! The interpreter walks these steps, the Rust and WASM back ends translate them one for one, and the
//! prover reasons about their tests. That is why all four agree.

mod fields;
mod lower;
mod reason;
mod routine;

pub use fields::{FieldEntry, Fields};
pub use lower::{ClauseTests, Gate, Lowering};
use serde_json::Value;
use skillguard_core::{Field, Kind, TimeForm, Verdict};

pub struct Program {
    pub fields: Fields,
    pub action_names: Vec<String>,
    /// Whether the policy has phases or limits.
    pub remembers: bool,
    /// The envelope's, the events', then one for each action.
    pub routines: Vec<Vec<Step>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The source of the steps that follow, for a reader of generated code.
    Comment(String),
    If {
        test: Test,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    Stop,
    Fail {
        verdict: Verdict,
        id: String,
    },
    FailUnanswered {
        id: String,
    },
    Say(String),
    SayValue(Operand),
    SayAge(Operand, TimeForm),
    SayUsed {
        counter: String,
        window_ms: u64,
    },
    /// Says the first key of the object that is not among the known ones.
    SayStrayKey(Operand, Vec<Constant>),
    Ask {
        field: Field,
        hole: String,
    },
    StartMemory {
        phase: Operand,
    },
    Charge {
        counter: String,
        keep_ms: u64,
        amount: Operand,
    },
    FinishMemory {
        charged: Vec<Constant>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Text(String),
    /// Any other value, as JSON.
    Json(String),
}

impl Constant {
    pub fn of(value: &Value) -> Constant {
        match value {
            Value::String(text) => Constant::Text(text.clone()),
            other => Constant::Json(other.to_string()),
        }
    }

    pub fn texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Vec<Constant> {
        texts
            .into_iter()
            .map(|text| Constant::Text(text.into()))
            .collect()
    }

    #[inline]
    pub fn value(&self) -> skillguard_core::Value<'_> {
        match self {
            Constant::Text(text) => skillguard_core::Value::text(text),
            Constant::Json(json) => skillguard_core::Value::json(json),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Field(Field),
    /// A field that is read once for each item of a list.
    FieldInLoop(Field),
    /// The current item of the innermost `All`.
    Item,
    Member(Box<Operand>, String),
    Constant(Constant),
    Host(Box<Operand>),
    Length(Box<Operand>),
    Phase {
        initial: String,
    },
}

/// Seconds, by their bits, so that tests can be hashed.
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
    OneOf(Vec<Constant>),
    /// An object with a key that is none of these.
    HasStrayKey(Vec<Constant>),
    FresherThan(Seconds, TimeForm),
    InFuture(TimeForm),
    Like(String),
    Under(String),
}

/// A question about two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Same,
    LessThan,
    AtMost,
    Includes,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Holds(Operand, Predicate),
    Relates(Operand, Relation, Operand),
    /// The operand is a list, and the body holds for each item.
    All(Operand, Box<Test>),
    Fits {
        counter: String,
        window_ms: u64,
        amount: Operand,
        cap: String,
    },
    MemoryIsValid,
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

    pub fn and(parts: impl IntoIterator<Item = Test>) -> Test {
        Test::join(parts, Test::And, &Test::TRUE, Test::FALSE)
    }

    pub fn or(parts: impl IntoIterator<Item = Test>) -> Test {
        Test::join(parts, Test::Or, &Test::FALSE, Test::TRUE)
    }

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
        <[Test; 1]>::try_from(parts).map_or_else(make, |[only]| only)
    }
}

impl std::ops::Not for Test {
    type Output = Test;

    fn not(self) -> Test {
        match self {
            Test::Not(inner) => *inner,
            _ if self == Test::TRUE => Test::FALSE,
            _ if self == Test::FALSE => Test::TRUE,
            _ => Test::Not(Box::new(self)),
        }
    }
}

impl Operand {
    pub fn text(text: &str) -> Operand {
        Operand::Constant(Constant::Text(text.to_owned()))
    }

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

    /// True of every RFC 3339 text, since none is further from now than this.
    pub fn is_timestamp(&self) -> Test {
        let (form, longest) = (TimeForm::EpochOrText, Seconds::new(1e12));
        Test::or([
            self.holds(Predicate::InFuture(form)),
            self.holds(Predicate::FresherThan(longest, form)),
        ])
    }

    pub fn one_of_texts(&self, texts: impl IntoIterator<Item = impl Into<String>>) -> Test {
        self.holds(Predicate::OneOf(Constant::texts(texts)))
    }
}

impl Predicate {
    #[inline(always)]
    pub fn holds_for(&self, value: skillguard_core::Value<'_>, now: f64) -> bool {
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
            Predicate::Under(folder) => value.under(folder),
        }
    }
}

impl Relation {
    #[inline(always)]
    pub fn holds_for(
        self,
        left: skillguard_core::Value<'_>,
        right: skillguard_core::Value<'_>,
    ) -> bool {
        match self {
            Relation::Same => left.same(right),
            Relation::LessThan => left.less_than(right),
            Relation::AtMost => left.at_most(right),
            Relation::Includes => left.includes(right),
        }
    }
}

#[inline(always)]
pub(crate) fn is_among(value: skillguard_core::Value<'_>, constants: &[Constant]) -> bool {
    constants
        .iter()
        .any(|constant| value.same(constant.value()))
}
