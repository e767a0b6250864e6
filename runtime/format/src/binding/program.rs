//! `program` lines, which say what becomes of the calls that match no binding.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Glob;

/// What a host does with a call of a program that matches no template.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgramRule {
    pub program: String,
    #[serde(rename = "else")]
    pub otherwise: Unmatched,
    /// The calls that match one of these patterns pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
}

impl ProgramRule {
    /// The programs that it names, without their folders, which is how a host knows them.
    pub fn names(&self) -> Result<Vec<Glob>, String> {
        super::parse::program_names(&self.program)
    }

    /// Whether it is `program "*"`, which is for the programs that no other line names.
    pub fn is_for_others(&self) -> bool {
        self.program == "*"
    }
}

/// What becomes of a call that matches no template, from the most permissive to the strictest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Unmatched {
    Pass,
    Confirm,
    Deny,
}

impl Unmatched {
    pub const ALL: [Unmatched; 3] = [Unmatched::Pass, Unmatched::Confirm, Unmatched::Deny];

    /// The word for it in a `program` line.
    pub fn name(self) -> &'static str {
        match self {
            Unmatched::Pass => "pass",
            Unmatched::Confirm => "confirm",
            Unmatched::Deny => "deny",
        }
    }
}
