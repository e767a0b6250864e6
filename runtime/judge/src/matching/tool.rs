//! Which `tool` bindings an operation meets.

use skillguard_format::binding::Binding;
use skillguard_format::bundle::Action;
use skillguard_format::shape::Shape;
use skillguard_observe::Kind;

use super::{Bindings, Step, direct_call};
use crate::call::{Call, Certainty};
use crate::json::{parse_object, to_raw};

/// Whether the tool that an agent calls is the one that a binding names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ToolMatch {
    IsNot,
    /// It has the tool's name, and the agent does not say which server it belongs to.
    MayBe,
    Is,
}

impl ToolMatch {
    /// `Is` or `IsNot`.
    pub fn surely(is_it: bool) -> ToolMatch {
        if is_it {
            ToolMatch::Is
        } else {
            ToolMatch::IsNot
        }
    }
}

/// The input without each of the `added` keys that the action's arguments would refuse.
fn without_added_arguments(input: &str, added: &[&str], action: &Action) -> Option<String> {
    let Some(Shape::Object {
        fields,
        open: false,
    }) = &action.args
    else {
        return None;
    };
    let mut members = parse_object(input).ok()?;
    let count = members.len();
    members.retain(|key, _| {
        !added.contains(&key.as_str()) || fields.iter().any(|field| field.name == *key)
    });
    (members.len() < count).then(|| to_raw(&members).to_string())
}

/// The best match among the action's `tool` bindings, with that binding's name.
fn best_match<'p>(action: &'p Action, step: Step<'_>) -> Option<(ToolMatch, &'p str)> {
    let matches = action.bindings.iter().filter_map(|binding| match binding {
        Binding::Tool { name } => Some(((step.observed.is_tool)(name), name.as_str())),
        Binding::Script { .. } | Binding::Command { .. } | Binding::Http { .. } => None,
    });
    matches.max().filter(|(best, _)| *best != ToolMatch::IsNot)
}

impl Bindings<'_> {
    pub(super) fn calls_of_tool(&self, step: Step<'_>) -> Vec<Call> {
        let Kind::Tool(tool) = &step.operation.kind else {
            return Vec::new();
        };
        let mut calls = Vec::new();
        for action in &self.policy.actions {
            let Some((found, bound)) = best_match(action, step) else {
                continue;
            };
            let trimmed =
                without_added_arguments(&tool.input, step.observed.added_arguments, action);
            let input = trimmed.as_deref().unwrap_or(&tool.input);
            let cwd = step.operation.cwd.as_deref();
            let mut call = direct_call(action, input, cwd, step.observed.files);
            call.position = step.index;
            if found == ToolMatch::MayBe {
                let why = format!(
                    "`{}` may be `{bound}`; the operator can name its server under `[mcp.servers]` in config.toml",
                    tool.name
                );
                call.certainty = Certainty::Possible { why };
            }
            calls.push(call);
        }
        calls
    }
}
