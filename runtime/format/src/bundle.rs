//! The bundle, `policy.json`: a policy with every name resolved and every guard expanded.
//!
//! Unknown keys are refused throughout: one could be a restriction from a later release.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillguard_core::Verdict;

use crate::binding::{Binding, ProgramRule};
use crate::condition::{Condition, Path, Term};
use crate::shape::Shape;

pub const FORMAT: u32 = 1;
pub const MAX_BUNDLE_BYTES: usize = 256 << 20;

/// The ids under which a request is refused before it reaches any clause.
pub const RESERVED_IDS: [&str; 8] = [
    "request", "envelope", "policy", "args", "phase", "memory", "identity", "state",
];

/// A compiled Skillguard policy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Skillguard bundle")]
#[non_exhaustive]
pub struct Policy {
    /// The version of this format.
    #[schemars(extend("const" = FORMAT))]
    pub format: u32,
    /// The name of the skill.
    pub skill: String,
    /// SHA-256 over the policy's source, its imports and its schemas.
    pub source_digest: String,
    /// The value that each `param` was compiled with.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, Value>,
    /// What the author's envelope schema adds to the built-in rules. Its fields are allowed keys.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub envelope: Option<Shape>,
    /// The first is the initial phase.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<String>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holes: Vec<Hole>,
    #[doc(hidden)]
    pub actions: Vec<Action>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<ProgramRule>,
    /// What the schemas say of the fields that clauses read. The evaluator does not consult it.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldType>,
}

impl Policy {
    #[doc(hidden)]
    pub fn named(skill: &str) -> Policy {
        Policy {
            format: FORMAT,
            skill: skill.to_owned(),
            ..Policy::default()
        }
    }

    #[doc(hidden)]
    pub fn rule_of(&self, action: &str) -> Option<&Rule> {
        self.actions
            .iter()
            .find(|own| own.name == action)
            .map(|own| &own.rule)
    }

    #[doc(hidden)]
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.actions
            .iter()
            .map(|action| &action.rule)
            .chain(self.events.iter().map(|event| &event.rule))
    }

    /// How long each counter keeps its entries: the longest window of any limit on it.
    #[doc(hidden)]
    pub fn counters(&self) -> BTreeMap<&str, u64> {
        let mut counters = BTreeMap::new();
        for limit in self.rules().flat_map(Rule::limits) {
            let keep = counters.entry(limit.counter.as_str()).or_insert(0);
            *keep = limit.window_ms.max(*keep);
        }
        counters
    }
}

/// A question for a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hole {
    pub name: String,
    pub question: String,
    pub answers: Vec<Value>,
}

/// Answers the messages whose `payload.action` is its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The types of message that may ask for it.
    pub on: Vec<String>,
    /// Empty only for an action loaded from plain Skillguard.
    pub effects: Vec<String>,
    pub privilege: Privilege,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Shape>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bindings: Vec<Binding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
    pub rule: Rule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Privilege {
    High,
    Low,
    /// High by its effects, and lowered by the author.
    Lowered {
        reason: String,
    },
    /// Plain Skillguard does not say.
    Unstated,
}

/// A finding that the author chose to silence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    pub code: String,
    pub reason: String,
}

/// Answers the messages of one type that name no action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    pub on: String,
    /// When set, only this `task_state` matches, and it is preferred to an event without one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_state: Option<String>,
    pub rule: Rule,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// With none, the rule runs in any phase and keeps it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transitions: Vec<Transition>,
    pub clauses: Vec<Clause>,
}

impl Action {
    /// One that answers commands, and declares nothing but its clauses.
    pub fn bare(name: String, clauses: Vec<Clause>) -> Action {
        Action {
            name,
            description: String::new(),
            on: vec!["command".to_owned()],
            effects: Vec::new(),
            privilege: Privilege::Unstated,
            args: None,
            bindings: Vec::new(),
            waivers: Vec::new(),
            rule: Rule {
                transitions: Vec::new(),
                clauses,
            },
        }
    }
}

impl Rule {
    /// Whether a clause reads a path that starts so.
    pub fn reads(&self, start: &[&str]) -> bool {
        self.clauses
            .iter()
            .flat_map(|clause| clause.check.paths())
            .any(|path| path.after(start).is_some())
    }

    pub fn limits(&self) -> impl Iterator<Item = &Limit> {
        self.clauses
            .iter()
            .filter_map(|clause| match &clause.check {
                Check::Limit(limit) => Some(limit),
                _ => None,
            })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Transition {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Clause {
    pub id: String,
    pub check: Check,
    /// The verdict when the clause fails.
    #[serde(rename = "else")]
    pub otherwise: Otherwise,
    /// The author's words, which start the reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    /// Fails unless the condition holds.
    Require(Condition),
    /// Fails if the condition holds.
    Deny(Condition),
    Limit(Limit),
    /// Always fails.
    Ask,
}

impl Check {
    /// Every path that the check reads, in source order.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Check::Require(condition) | Check::Deny(condition) => condition.paths(),
            Check::Limit(limit) => limit.sum.iter().filter_map(Term::path).collect(),
            Check::Ask => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    /// The counter's name in `memory`.
    pub counter: String,
    /// What each allowed request adds. Without it, each adds one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sum: Option<Term>,
    /// A decimal, kept as text so that it stays exact.
    pub cap: String,
    pub window_ms: u64,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Otherwise {
    Confirm,
    Replan,
    Deny,
}

impl Otherwise {
    pub fn verdict(self) -> Verdict {
        match self {
            Otherwise::Confirm => Verdict::Confirm,
            Otherwise::Replan => Verdict::Replan,
            Otherwise::Deny => Verdict::Deny,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldType {
    pub path: Path,
    pub kinds: Vec<JsonKind>,
    /// The kinds of a list's items.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<JsonKind>,
    /// The schema requires the field and every object above it.
    pub required: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum JsonKind {
    Null,
    Boolean,
    Integer,
    /// A number that is not whole.
    Fraction,
    String,
    Array,
    Object,
}

/// Makes the ids unique by marking each repeat with `#2`, `#3` and so on.
pub fn number_repeats(clauses: &mut [Clause]) {
    let mut uses: HashMap<String, u32> = HashMap::new();
    for clause in clauses {
        let base = clause.id.clone();
        while uses.contains_key(&clause.id) {
            let count = uses.entry(base.clone()).or_default();
            *count += 1;
            clause.id = format!("{base}#{count}");
        }
        uses.insert(clause.id.clone(), 1);
    }
}
