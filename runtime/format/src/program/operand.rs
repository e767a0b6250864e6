//! The values that tests and steps read.

use serde_json::Value;
use skillguard_core::Field;

/// A value that is written in the policy.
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

    /// Each text as a constant.
    pub fn texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Vec<Constant> {
        texts
            .into_iter()
            .map(|text| Constant::Text(text.into()))
            .collect()
    }

    /// The constant in the form that the evaluator's operators take.
    #[inline]
    pub fn value(&self) -> skillguard_core::Value<'_> {
        match self {
            Constant::Text(text) => skillguard_core::Value::text(text),
            Constant::Json(json) => skillguard_core::Value::json(json),
        }
    }
}

/// Where a value comes from. Here and in tests and steps, `by` is the value whose key in memory is
/// meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Field(Field),
    /// A field that is read once for each item of a list.
    FieldInLoop(Field),
    /// The current item of the innermost `All`.
    Item,
    /// A key of an object that is not a field itself, such as an item.
    Member(Box<Operand>, String),
    Constant(Constant),
    /// The host of a URL.
    Host(Box<Operand>),
    /// The domain of a mail address.
    Domain(Box<Operand>),
    Length(Box<Operand>),
    /// The phase in `memory`, or `initial` if there is none.
    Phase {
        by: Option<Box<Operand>>,
        initial: String,
    },
}

impl Operand {
    /// A constant string.
    pub fn text(text: &str) -> Operand {
        Operand::Constant(Constant::Text(text.to_owned()))
    }
}
