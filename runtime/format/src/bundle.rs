//! The bundle, `policy.json`: a policy with every name resolved and every guard expanded.
//!
//! Unknown keys are refused throughout: one could be a restriction from a later release.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillguard_core::Verdict;

use crate::binding::{Activity, Binding, Glob, ProgramRule, ShortRule, variable_of_exception};
use crate::condition::{Condition, Path, Term};
use crate::shape::Shape;

/// The version of the bundle's format that this release writes. It reads every earlier one too.
///
/// `docs/outputs.md` lists what format 2 adds.
pub const FORMAT: u32 = 2;
/// The largest bundle that a host reads.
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
    #[schemars(range(min = 1, max = FORMAT))]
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
    /// The names of the phases. The first is the initial one.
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
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub short_rules: Vec<ShortRule>,
    /// What the schemas say of the fields that clauses read. The evaluator does not consult it.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldType>,
}

impl Policy {
    /// A policy for the skill that has no rules yet.
    #[doc(hidden)]
    pub fn named(skill: &str) -> Policy {
        Policy {
            format: FORMAT,
            skill: skill.to_owned(),
            ..Policy::default()
        }
    }

    /// The rule of the action with this name.
    #[doc(hidden)]
    pub fn rule_of(&self, name: &str) -> Option<&Rule> {
        let action = self.actions.iter().find(|action| action.name == name)?;
        Some(&action.rule)
    }

    /// The `program` line for the program with this file name: the first that spells the name out, or
    /// else the strictest with a pattern. `program "*"` is not among them.
    #[doc(hidden)]
    pub fn program_rule(&self, file_name: &str) -> Option<&ProgramRule> {
        let rules_with = |is_wanted: fn(&Glob, &str) -> bool| {
            self.programs.iter().filter(move |rule| {
                let mut names = rule.names().into_iter().flatten();
                !rule.is_for_others() && names.any(|name| is_wanted(&name, file_name))
            })
        };
        let spelled_out = rules_with(|glob, name| glob.literal() == Some(name)).next();
        spelled_out.or_else(|| rules_with(Glob::matches_program).max_by_key(|rule| rule.otherwise))
    }

    /// The line `program "*"`.
    #[doc(hidden)]
    pub fn rule_for_other_programs(&self) -> Option<&ProgramRule> {
        self.programs.iter().find(|rule| rule.is_for_others())
    }

    /// The bindings of the actions, and then those of the short rules.
    #[doc(hidden)]
    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        let of_actions = self.actions.iter().flat_map(|action| &action.bindings);
        of_actions.chain(self.short_rules.iter().map(|rule| &rule.binding))
    }

    /// The variables that its URLs start with, also those after an `except`.
    #[doc(hidden)]
    pub fn variables(&self) -> BTreeSet<&str> {
        let of_requests = self
            .bindings()
            .filter(|one| matches!(one, Binding::Http { .. }));
        let of_programs = self.programs.iter().flat_map(|rule| &rule.except);
        let exceptions = of_programs.chain(of_requests.flat_map(Binding::except));
        let in_exceptions = exceptions.filter_map(|pattern| variable_of_exception(pattern));
        self.bindings()
            .filter_map(Binding::variable)
            .chain(in_exceptions)
            .collect()
    }

    /// What its bindings to what a call does are for.
    #[doc(hidden)]
    pub fn activities(&self) -> impl Iterator<Item = Activity> {
        let bindings = self.bindings().filter_map(Binding::activity);
        bindings.map(|binding| binding.kind)
    }

    /// The rule of each action, and then of each event.
    #[doc(hidden)]
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        let of_actions = self.actions.iter().map(|action| &action.rule);
        let of_events = self.events.iter().map(|event| &event.rule);
        of_actions.chain(of_events)
    }

    /// Whether some move waits for a result, so that a host has to report how calls end.
    #[doc(hidden)]
    pub fn awaits_results(&self) -> bool {
        self.rules().any(Rule::awaits_result)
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
    /// The only answers that are accepted.
    pub answers: Vec<Value>,
}

/// Something that the skill does. It answers the messages whose `payload.action` is its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// The types of message that may ask for it.
    pub on: Vec<String>,
    /// What it does to the world. This is empty only for an action loaded from plain Skillguard.
    pub effects: Vec<String>,
    pub privilege: Privilege,
    /// The type of its arguments. With none, the arguments are not checked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub args: Option<Shape>,
    /// The calls that a host takes to be this action.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bindings: Vec<Binding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
    pub rule: Rule,
}

/// Whether an action has to be proved to need a lease and fresh evidence.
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

/// The rule for the messages of one type that name no action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    /// The type of message.
    pub on: String,
    /// When set, only this `task_state` matches, and it is preferred to an event without one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_state: Option<String>,
    pub rule: Rule,
}

/// What an action or an event asks of a request, and how it moves the phase.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The phases that the rule runs in, and where each leads. With none, the rule runs in any
    /// phase and keeps it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transitions: Vec<Transition>,
    /// The transitions concern the phase that is kept for this term's value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase_by: Option<Term>,
    /// What the state must hold before any clause is tried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub state: Vec<StateField>,
    pub clauses: Vec<Clause>,
}

/// A field of the state that a `deny` reads. A value that is missing or has another type would make
/// the `deny` false, so such a request is refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StateField {
    pub path: Path,
    /// Whether the field has to be there. If it is there, it has to have the shape.
    pub required: bool,
    pub shape: Shape,
}

impl Action {
    /// The names of the arguments that a switch such as `[--force]` fills.
    #[doc(hidden)]
    pub fn switches(&self) -> Vec<String> {
        let templates = self.bindings.iter().flat_map(Binding::template);
        let flags: Vec<_> = templates.flat_map(|template| template.flags).collect();
        let declared = self.args.iter().flat_map(Shape::fields);
        declared
            .filter(|field| field.shape == Shape::Bool)
            .filter(|field| flags.iter().any(|flag| flag.is_switch_for(&field.name)))
            .map(|field| field.name.clone())
            .collect()
    }

    /// An action that answers commands, and declares nothing but its clauses.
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
                clauses,
                ..Rule::default()
            },
        }
    }
}

impl Rule {
    /// Every path that the clauses read, and the one that the phase is kept by.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let of_clauses = self.clauses.iter().flat_map(|clause| clause.check.paths());
        of_clauses.chain(self.phase_by.iter().filter_map(Term::path))
    }

    /// Whether it reads a path that starts with these keys.
    pub fn reads(&self, start: &[&str]) -> bool {
        self.paths().any(|path| path.after(start).is_some())
    }

    /// Whether it has a move that is made `on success`.
    pub fn awaits_result(&self) -> bool {
        let mut transitions = self.transitions.iter();
        transitions.any(|transition| transition.when == When::OnSuccess)
    }

    /// The condition of each `deny`.
    pub fn denials(&self) -> impl Iterator<Item = &Condition> {
        self.clauses
            .iter()
            .filter_map(|clause| match &clause.check {
                Check::Deny(condition) => Some(condition),
                Check::Require(_) | Check::Limit(_) | Check::InPhase(_) | Check::Ask => None,
            })
    }

    pub fn limits(&self) -> impl Iterator<Item = &Limit> {
        self.clauses
            .iter()
            .filter_map(|clause| match &clause.check {
                Check::Limit(limit) => Some(limit),
                Check::Require(_) | Check::Deny(_) | Check::InPhase(_) | Check::Ask => None,
            })
    }
}

/// A change of phase, which is made when a request is allowed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Transition {
    pub from: String,
    pub to: String,
    #[serde(default, skip_serializing_if = "When::is_at_once")]
    pub when: When,
}

/// When a transition moves the phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// As the request is allowed. This cancels a move that waits.
    #[default]
    AtOnce,
    /// Once a result says that the request's task has completed.
    OnSuccess,
    /// It is written with no `->`, so the phase stays, and so does a move that waits.
    Never,
}

impl When {
    fn is_at_once(&self) -> bool {
        *self == When::AtOnce
    }
}

/// One check of a rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Clause {
    /// The name of the clause in a decision.
    pub id: String,
    pub check: Check,
    /// The verdict when the clause fails.
    #[serde(rename = "else")]
    pub otherwise: Otherwise,
    /// The author's words, which start the reason.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// When a clause fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Check {
    /// Fails unless the condition holds.
    Require(Condition),
    /// Fails if the condition holds.
    Deny(Condition),
    /// Fails if the limit would be passed.
    Limit(Limit),
    /// Fails unless the phase is one of these. It is written `from .. else`, and has the id `phase`.
    InPhase(Vec<String>),
    /// Always fails. It is written `confirm`.
    Ask,
}

impl Check {
    /// Every path that the check reads, in source order.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Check::Require(condition) | Check::Deny(condition) => condition.paths(),
            Check::Limit(limit) => limit.terms().filter_map(Term::path).collect(),
            Check::InPhase(_) | Check::Ask => Vec::new(),
        }
    }
}

/// A cap on what is counted within a sliding window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    /// The counter's name in `memory`.
    pub counter: String,
    /// What each allowed request adds. Without it, each adds one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sum: Option<Term>,
    /// The most that the window may hold. It is a decimal, kept as text so that it stays exact.
    pub cap: String,
    pub window_ms: u64,
    /// There is one counter for each value of this term.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Term>,
}

impl Limit {
    /// What it sums, and what it is kept by.
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.sum.iter().chain(&self.by)
    }

    pub(crate) fn window_seconds(&self) -> f64 {
        self.window_ms as f64 / 1000.0
    }
}

/// The verdict of a failed clause, from the most permissive to the strictest.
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

/// What a schema says of one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldType {
    pub path: Path,
    /// The kinds of value that the field may hold.
    pub kinds: Vec<JsonKind>,
    /// The kinds of a list's items.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<JsonKind>,
    /// Whether the schema requires the field and every object above it.
    pub required: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
}

/// A kind of JSON value.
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
    let mut taken = HashSet::with_capacity(clauses.len());
    // The last number that was put after each id that repeats.
    let mut numbers: HashMap<String, u32> = HashMap::new();
    for clause in clauses {
        if taken.contains(clause.id.as_str()) {
            let base = std::mem::take(&mut clause.id);
            let number = numbers.entry(base.clone()).or_insert(1);
            while clause.id.is_empty() || taken.contains(clause.id.as_str()) {
                *number += 1;
                clause.id = format!("{base}#{number}");
            }
        }
        taken.insert(clause.id.as_str());
    }
}
