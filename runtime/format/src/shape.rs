//! The types of arguments, which are checked on every request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::condition::Operator;

/// The type of an argument, or of a key that the author adds to the envelope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Shape {
    Any,
    Bool,
    Number,
    Integer,
    String,
    /// A string that has a `host`.
    Url,
    /// A string that is an absolute path.
    Path,
    /// A string that is an RFC 3339 timestamp.
    DateTime,
    /// One of these constants.
    OneOf(Vec<Value>),
    List(Box<Shape>),
    Object {
        fields: Vec<ShapeField>,
        /// Whether other keys are let through.
        open: bool,
    },
    /// A value that has any of these shapes.
    Either(Vec<Shape>),
    /// A number whose value, or a string or list whose length, compares to `limit` by `op`.
    Bounded {
        shape: Box<Shape>,
        op: Operator,
        limit: Number,
    },
}

/// A declared key of an object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShapeField {
    pub name: String,
    pub required: bool,
    pub shape: Shape,
}

impl Shape {
    /// The declared keys of an object. Any other shape has none.
    pub fn fields(&self) -> &[ShapeField] {
        let Shape::Object { fields, .. } = self else {
            return &[];
        };
        fields
    }

    /// The shape inside any `Bounded`.
    pub fn without_bounds(&self) -> &Shape {
        let Shape::Bounded { shape, .. } = self else {
            return self;
        };
        shape.without_bounds()
    }

    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self.without_bounds(), Shape::Number | Shape::Integer)
    }
}
