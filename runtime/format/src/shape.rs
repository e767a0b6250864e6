//! The types of arguments, which are checked on every request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::condition::Operator;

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
    OneOf(Vec<Value>),
    List(Box<Shape>),
    Object {
        fields: Vec<ShapeField>,
        /// Other keys are let through.
        open: bool,
    },
    Either(Vec<Shape>),
    /// A number whose value, or a string or list whose length, compares to `limit` by `op`.
    Bounded {
        shape: Box<Shape>,
        op: Operator,
        limit: Number,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShapeField {
    pub name: String,
    pub required: bool,
    pub shape: Shape,
}

impl Shape {
    pub fn fields(&self) -> &[ShapeField] {
        match self {
            Shape::Object { fields, .. } => fields,
            _ => &[],
        }
    }

    pub fn without_bounds(&self) -> &Shape {
        match self {
            Shape::Bounded { shape, .. } => shape.without_bounds(),
            _ => self,
        }
    }

    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self.without_bounds(), Shape::Number | Shape::Integer)
    }
}
