//! Writes plain Skillguard policies as source.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;
use skillguard_format::bundle::{Action, Check};
use skillguard_format::condition::{Condition, Operator, Term};
use skillguard_format::spelling::{joined, name, quoted};

/// The source of a skill with these actions. Plain Skillguard says neither what an action does nor
/// what the state holds, so `effect` is given, and the state's types are drafted from the conditions.
pub fn import(skill: &str, effect: &str, actions: &[Action]) -> String {
    let (mut request, mut blocks) = (Draft::default(), String::new());
    for action in actions {
        _ = write!(
            blocks,
            "\naction {} {{\n  effect {effect}\n",
            quoted(&action.name)
        );
        for clause in &action.rule.clauses {
            let (keyword, condition) = match &clause.check {
                Check::Require(condition) => ("require", condition),
                Check::Deny(condition) => ("deny", condition),
                Check::Limit(_) | Check::Ask => continue,
            };
            request.learn(condition);
            let spelled = match condition {
                Condition::Compare {
                    left,
                    op: Operator::Includes,
                    right: Term::Value(value),
                } if *value == *action.name => {
                    format!("{left:#} includes action")
                }
                _ => format!("{condition:#}"),
            };
            let is_default = condition
                .paths()
                .first()
                .is_some_and(|path| path.to_string() == clause.id);
            let label = if is_default {
                String::new()
            } else {
                format!("{}: ", name(&clause.id))
            };
            _ = writeln!(blocks, "  {keyword} {label}{spelled}");
        }
        blocks.push_str("}\n");
    }
    let state =
        request.keys.remove("state").filter(|state| !state.keys.is_empty()).map_or(String::new(), |state| {
            format!(
                "\n// Drafted from the conditions. Check it against the real state.\nschema state {}\n",
                state.spelled()
            )
        });
    let source =
        skillguard_grammar::escape_misleading(&format!("skill {}\n{state}{blocks}", quoted(skill)));
    skillguard_grammar::format(&source).unwrap_or(source)
}

/// What the conditions imply of one place in the request.
#[derive(Default)]
struct Draft {
    types: Vec<String>,
    keys: BTreeMap<String, Draft>,
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "bool",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) | Value::Object(_) => "any",
    }
}

impl Draft {
    fn learn(&mut self, condition: &Condition) {
        let types = match condition {
            Condition::Compare {
                op: Operator::Includes,
                right: Term::Value(value),
                ..
            } => {
                vec![format!("[{}]", type_of(value))]
            }
            Condition::Compare {
                op: Operator::In | Operator::NotIn,
                right: Term::Value(Value::Array(values)),
                ..
            } => values
                .iter()
                .map(|value| type_of(value).to_owned())
                .collect(),
            Condition::Compare {
                right: Term::Value(value),
                ..
            } => vec![type_of(value).to_owned()],
            Condition::FresherThan { .. } => vec!["number".to_owned()],
            _ => vec!["any".to_owned()],
        };
        for path in condition.paths() {
            let place = path.0.iter().fold(&mut *self, |draft, key| {
                draft.keys.entry(key.clone()).or_default()
            });
            place.types.extend(types.iter().cloned());
        }
    }

    fn spelled(mut self) -> String {
        if !self.keys.is_empty() {
            let fields = self
                .keys
                .into_iter()
                .map(|(key, draft)| format!("{}: {}", name(&key), draft.spelled()));
            self.types.push(format!("{{ {} }}", joined(fields, ", ")));
        }
        self.types.sort();
        self.types.dedup();
        if self.types.is_empty() || self.types.iter().any(|name| name == "any") {
            "any".to_owned()
        } else {
            self.types.join(" | ")
        }
    }
}
