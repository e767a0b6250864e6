//! Sets of the kinds that a JSON value can have.

use std::fmt;

use serde_json::Value;
use skillguard_format::bundle::JsonKind;

/// A set of JSON kinds, with one bit for each [`JsonKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    pub const NULL: Kinds = Kinds::only(JsonKind::Null);
    pub const BOOLEAN: Kinds = Kinds::only(JsonKind::Boolean);
    pub const INTEGER: Kinds = Kinds::only(JsonKind::Integer);
    pub const NUMBER: Kinds = Kinds::INTEGER.or(Kinds::only(JsonKind::Fraction));
    pub const STRING: Kinds = Kinds::only(JsonKind::String);
    pub const ARRAY: Kinds = Kinds::only(JsonKind::Array);
    pub const OBJECT: Kinds = Kinds::only(JsonKind::Object);
    pub const ANY: Kinds = Kinds(0x7f);

    const fn only(kind: JsonKind) -> Kinds {
        Kinds(1 << kind as u8)
    }

    /// The one kind that a value has. `2.0` is an integer.
    pub fn of(value: &Value) -> Kinds {
        let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
        match value {
            Value::Null => Kinds::NULL,
            Value::Bool(_) => Kinds::BOOLEAN,
            Value::Number(_) if is_whole => Kinds::INTEGER,
            Value::Number(_) => Kinds::only(JsonKind::Fraction),
            Value::String(_) => Kinds::STRING,
            Value::Array(_) => Kinds::ARRAY,
            Value::Object(_) => Kinds::OBJECT,
        }
    }

    /// The union.
    #[must_use]
    pub const fn or(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    /// The intersection.
    #[must_use]
    pub fn and(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }

    /// Whether the two have a kind in common.
    pub fn meets(self, other: Kinds) -> bool {
        self.and(other) != Kinds::NONE
    }

    /// Whether `other` has each of these kinds.
    pub fn within(self, other: Kinds) -> bool {
        self.and(other) == self
    }

    /// The kinds, as a bundle stores them.
    pub fn list(self) -> Vec<JsonKind> {
        use JsonKind::*;
        let all = [Null, Boolean, Integer, Fraction, String, Array, Object];
        all.into_iter()
            .filter(|kind| self.meets(Kinds::only(*kind)))
            .collect()
    }
}

/// In words, such as "a string or null".
impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Kinds::ANY {
            return f.write_str("any value");
        }
        if *self == Kinds::NONE {
            return f.write_str("never valid");
        }
        let only_whole = self.and(Kinds::NUMBER) == Kinds::INTEGER;
        let number = if only_whole { "an integer" } else { "a number" };
        let names = [
            (Kinds::STRING, "a string"),
            (Kinds::NUMBER, number),
            (Kinds::BOOLEAN, "a bool"),
            (Kinds::ARRAY, "a list"),
            (Kinds::OBJECT, "an object"),
            (Kinds::NULL, "null"),
        ];
        let present: Vec<_> = names
            .into_iter()
            .filter(|(kinds, _)| self.meets(*kinds))
            .map(|(_, name)| name)
            .collect();
        f.write_str(&present.join(" or "))
    }
}
