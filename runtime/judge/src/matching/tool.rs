//! Which `tool` bindings an operation meets.

use skillguard_format::binding::{Target, ToolName};
use skillguard_format::bundle::Action;
use skillguard_format::shape::Shape;
use skillguard_observe::{Kind, Tool};

use super::exceptions::Exceptions;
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

/// The best match among the names of one binding, with that name. No wildcard matches the shell.
pub(super) fn best_name<'n>(
    names: &'n [ToolName],
    exceptions: &Exceptions,
    tool: &Tool,
    step: Step<'_>,
) -> Option<(ToolMatch, &'n ToolName)> {
    let is_tool = step.observed.is_tool;
    let names = names
        .iter()
        .filter(|name| !(tool.is_shell && name.has_wildcard()));
    let matches = names.map(|name| (is_tool(name), name));
    let best =
        matches.max_by_key(|(found, name)| (*found, !name.has_wildcard(), !name.is_for_others()));
    best.filter(|(found, _)| *found != ToolMatch::IsNot && !exceptions.take_tool(is_tool))
}

impl<'p> Bindings<'p> {
    /// Each binding of an action that the tool matches, with how well and by which name.
    fn tool_matches(&self, tool: &Tool, step: Step<'_>) -> Vec<(&'p Action, ToolMatch, &ToolName)> {
        let mut matches = Vec::new();
        for bound in &self.tools {
            if let Target::Tools(names) = &bound.template.target
                && let Some((found, name)) = best_name(names, &bound.exceptions, tool, step)
            {
                matches.push((bound.action, found, name));
            }
        }
        matches
    }

    /// Whether the binding of an action names the tool, and not just by `*`.
    pub(super) fn names_tool(&self, tool: &Tool, step: Step<'_>) -> bool {
        let mut matches = self.tool_matches(tool, step).into_iter();
        matches.any(|(_, found, name)| found == ToolMatch::Is && !name.is_for_others())
    }

    /// A name that is spelled out beats the wildcards, and any name beats `*`. All others are judged.
    pub(super) fn calls_of_tool(&self, step: Step<'_>) -> Vec<Call> {
        let Kind::Tool(tool) = &step.operation.kind else {
            return Vec::new();
        };
        let rank = |name: &ToolName| (!name.has_wildcard(), !name.is_for_others());
        let mut matches = self.tool_matches(tool, step);
        let sure = matches
            .iter()
            .filter(|(_, found, _)| *found == ToolMatch::Is);
        let best = sure.map(|(_, _, name)| rank(name)).max();
        matches.retain(|(_, _, name)| Some(rank(name)) >= best);
        let mut calls = Vec::new();
        for of_action in matches.chunk_by(|one, next| one.0.name == next.0.name) {
            let Some(&(action, found, name)) = of_action.iter().max_by_key(|(_, found, _)| *found)
            else {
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
                    "`{}` may be `{}`; {}",
                    tool.name,
                    name.filled("*"),
                    step.observed.server_advice
                );
                call.certainty = Certainty::Possible { why };
            }
            calls.push(call);
        }
        calls
    }
}
