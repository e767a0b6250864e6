//! The types that are checked on every request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::condition::Operator;

/// The type of an argument, of a key that the author adds to the envelope, or of a field of the state
/// that a `deny` reads.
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
    /// A number whose value compares to `limit` by `op`, or a string, list or object whose length
    /// does.
    Bounded {
        shape: Box<Shape>,
        op: Operator,
        limit: Number,
    },
    /// A string that matches a regular expression.
    Matching {
        shape: Box<Shape>,
        pattern: Pattern,
    },
}

/// A JSON Schema's `pattern`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// The regular expression as the author wrote it, for messages.
    pub source: String,
    /// The automaton that the evaluator runs.
    pub table: String,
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
    /// The shape of the values that have any of these shapes. All constants go into one `OneOf`.
    pub fn either(choices: impl IntoIterator<Item = Shape>) -> Shape {
        let mut values = Vec::new();
        let mut shapes = Vec::new();
        for choice in choices {
            match choice {
                Shape::Any => return Shape::Any,
                Shape::OneOf(listed) => values.extend(listed),
                other => shapes.push(other),
            }
        }
        if !values.is_empty() || shapes.is_empty() {
            shapes.push(Shape::OneOf(values));
        }
        if shapes.len() == 1 {
            return shapes.remove(0);
        }
        Shape::Either(shapes)
    }

    /// The declared keys of an object. Any other shape has none.
    pub fn fields(&self) -> &[ShapeField] {
        let Shape::Object { fields, .. } = self else {
            return &[];
        };
        fields
    }

    /// The shape inside any `Bounded` or `Matching`.
    pub fn without_bounds(&self) -> &Shape {
        let (Shape::Bounded { shape, .. } | Shape::Matching { shape, .. }) = self else {
            return self;
        };
        shape.without_bounds()
    }

    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self.without_bounds(), Shape::Number | Shape::Integer)
    }
}
