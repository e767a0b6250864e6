//! Writes plain Skillguard policies as source, for `skillc import`.

use std::collections::BTreeMap;

use serde_json::Value;
use skillguard_format::bundle::{Action, Check, Clause};
use skillguard_format::condition::{Condition, Operator, Term};
use skillguard_format::spelling::{joined, name, quoted};

/// The source of a skill with these actions. Plain Skillguard says neither what an action does nor
/// what the state holds, so `effect` is given, and the state's types are drafted from the
/// conditions.
pub fn import(skill: &str, effect: &str, actions: &[Action]) -> String {
    let mut request = DraftType::default();
    let mut blocks = String::new();
    for action in actions {
        blocks += &format!("\naction {} {{\n  effect {effect}\n", quoted(&action.name));
        for clause in &action.rule.clauses {
            let (keyword, condition) = match &clause.check {
                Check::Require(condition) => ("require", condition),
                Check::Deny(condition) => ("deny", condition),
                Check::Limit(_) | Check::InPhase(_) | Check::Ask => continue,
            };
            request.learn(condition);
            let label = label(clause);
            blocks += &format!("  {keyword} {label}{}\n", spelled(condition, action));
        }
        blocks += "}\n";
    }
    let mut source = format!("skill {}\n", quoted(skill));
    if let Some(state) = request.keys.remove("state")
        && !state.keys.is_empty()
    {
        source += "\n// Drafted from the conditions. Check it against the real state.\n";
        source += &format!("schema state {}\n", state.spelled());
    }
    source += &blocks;
    let source = skillguard_grammar::escape_misleading(&source);
    skillguard_grammar::format(&source).unwrap_or(source)
}

/// "id: ", or nothing where the clause would get that id anyway.
fn label(clause: &Clause) -> String {
    let first_path = clause.check.paths().first().map(ToString::to_string);
    if first_path.as_ref() == Some(&clause.id) {
        return String::new();
    }
    format!("{}: ", name(&clause.id))
}

/// The condition as source, with `action` for the action's name in a scope.
fn spelled(condition: &Condition, action: &Action) -> String {
    if let Condition::Compare {
        left,
        op: Operator::Includes,
        right: Term::Value(value),
    } = condition
        && *value == *action.name
    {
        return format!("{left:#} includes action");
    }
    format!("{condition:#}")
}

/// What the conditions imply of one place in the request.
#[derive(Default)]
struct DraftType {
    /// The types that it is used as, in the policy language.
    types: Vec<String>,
    keys: BTreeMap<String, DraftType>,
}

fn type_of(value: &Value) -> String {
    let name = match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) | Value::Object(_) => "any",
    };
    name.to_owned()
}

/// The types that the condition expects of the paths in it.
fn implied_types(condition: &Condition) -> Vec<String> {
    match condition {
        Condition::Compare {
            op,
            right: Term::Value(value),
            ..
        } => match (op, value) {
            (Operator::Includes, _) => vec![format!("[{}]", type_of(value))],
            (Operator::In | Operator::NotIn, Value::Array(values)) => {
                values.iter().map(type_of).collect()
            }
            _ => vec![type_of(value)],
        },
        Condition::FresherThan { .. } => vec!["number".to_owned()],
        _ => vec!["any".to_owned()],
    }
}

impl DraftType {
    fn learn(&mut self, condition: &Condition) {
        let types = implied_types(condition);
        for path in condition.paths() {
            let mut place = &mut *self;
            for key in &path.0 {
                place = place.keys.entry(key.clone()).or_default();
            }
            place.types.extend_from_slice(&types);
        }
    }

    /// The type as source.
    fn spelled(self) -> String {
        let mut types = self.types;
        if !self.keys.is_empty() {
            let fields = self.keys.into_iter();
            let fields = fields.map(|(key, of)| format!("{}: {}", name(&key), of.spelled()));
            types.push(format!("{{ {} }}", joined(fields, ", ")));
        }
        types.sort();
        types.dedup();
        if types.is_empty() || types.iter().any(|name| name == "any") {
            return "any".to_owned();
        }
        types.join(" | ")
    }
}
