//! Plain Skillguard: one action, guarded by the seven core conditions.

mod export;
mod import;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

/// A plain Skillguard policy. It answers `command` envelopes that name its action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Plain Skillguard policy")]
pub struct Plain {
    pub action: String,
    /// The conditions that must all hold.
    #[schemars(length(min = 1))]
    pub guards: Vec<PlainCondition>,
    /// The conditions of which none may hold.
    #[serde(default)]
    pub deny: Vec<PlainCondition>,
}

/// A test of one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("unevaluatedProperties" = false))]
pub struct PlainCondition {
    /// Names the condition in a decision. It defaults to the field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// A path with dots between its keys, such as `state.door.locked`.
    #[schemars(pattern(FIELD_PATTERN))]
    pub field: String,
    #[serde(flatten)]
    pub test: PlainTest,
}

/// What the JSON Schema asks of a path.
const FIELD_PATTERN: &str = r"^(envelope|state)(\.[^.]+)+$";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[schemars(!deny_unknown_fields)]
pub enum PlainTest {
    Eq {
        value: Value,
    },
    Neq {
        value: Value,
    },
    In {
        values: Vec<Value>,
    },
    NotIn {
        values: Vec<Value>,
    },
    Includes {
        value: Value,
    },
    FresherThan {
        #[schemars(range(min = 0))]
        duration_sec: Number,
    },
    EqField {
        #[schemars(pattern(FIELD_PATTERN))]
        other_field: String,
    },
}
