//! One local change to a policy's source.

use skillguard_compiler::testing::TestCall;
use skillguard_compiler::{Analysis, FileId};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::{Item, Span};
use skillguard_judge::PreparedPolicy;

use crate::examples::{Shows, steps};

/// Stands for the label in the text of a new clause or rule, until a free one is chosen.
pub(super) const LABEL: &str = "\0";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    AddClause {
        action: String,
        text: String,
    },
    AddRule {
        text: String,
    },
    /// Replaces the text of one of the action's clauses.
    Narrow {
        action: String,
        from: String,
        to: String,
    },
}

#[derive(Clone)]
pub(super) struct Edit {
    pub change: Change,
    /// The id under which it stops a call.
    pub label: String,
    /// Calls that it may stop, for its test. The first that it does stop is taken.
    pub examples: Vec<TestCall>,
}

/// The body of an action that is written once, in the policy's own file.
pub(super) fn block_of(analysis: &Analysis, name: &str) -> Option<Span> {
    let (_, source) = analysis.actions().find(|(action, _)| action.name == name)?;
    (source.block.file == FileId::MAIN && !source.looped).then_some(source.block.span)
}

fn spliced(text: &str, span: Span, new: &str) -> String {
    format!("{}{new}{}", &text[..span.start], &text[span.end..])
}

/// Where a new short rule goes: after the last one, or else after the last item before the tests.
fn place_for_rule(analysis: &Analysis) -> usize {
    let file = &analysis.sources[FileId::MAIN];
    let items = || file.syntax.items.iter();
    let last_rule = items().rfind(|item| matches!(item.node, Item::ShortRule(_)));
    let last = last_rule.or_else(|| items().rfind(|item| !matches!(item.node, Item::Test { .. })));
    let end = last.map_or(file.text.len(), |item| item.span.end);
    let rest_of_line = file.text[end..].lines().next().unwrap_or("");
    let has_comment = rest_of_line.trim_start().starts_with("//");
    if has_comment {
        end + rest_of_line.len()
    } else {
        end
    }
}

impl Edit {
    /// The policy's text with this edit, which gets a label that the policy does not have yet.
    pub fn apply(&mut self, analysis: &Analysis) -> Option<String> {
        let text = &analysis.sources[FileId::MAIN].text;
        match self.change.clone() {
            Change::AddClause {
                action,
                text: clause,
            } => {
                let brace = block_of(analysis, &action)?.end - 1;
                let end = text[..brace].trim_end().len();
                let clause = self.labelled(&clause, analysis);
                Some(spliced(
                    text,
                    Span::new(end, brace),
                    &format!("\n{clause}\n"),
                ))
            }
            Change::AddRule { text: rule } => {
                let at = place_for_rule(analysis);
                Some(spliced(
                    text,
                    Span::new(at, at),
                    &format!("\n\n{}\n", self.labelled(&rule, analysis)),
                ))
            }
            Change::Narrow { action, from, to } => {
                let block = block_of(analysis, &action)?;
                let start = block.start + block.of(text).find(&from)?;
                Some(spliced(text, Span::new(start, start + from.len()), &to))
            }
        }
    }

    fn labelled(&mut self, text: &str, analysis: &Analysis) -> String {
        let is_free = |label: &String| {
            analysis
                .sources
                .iter()
                .all(|(_, file)| !file.text.contains(&format!(" {label}:")))
        };
        if text.contains(LABEL) {
            let numbered = (2..).map(|number| format!("{}-n{number}", self.label));
            self.label = [self.label.clone()]
                .into_iter()
                .chain(numbered)
                .find(is_free)
                .unwrap_or_default();
        }
        text.replace(LABEL, &self.label)
    }

    /// The steps of its test, if the policy that has it stops one of its examples by it.
    pub fn test_steps(&self, policy: &PreparedPolicy<'_>) -> Option<String> {
        self.examples
            .iter()
            .find_map(|call| steps(policy, call, Shows::StoppedBy(&self.label)))
    }

    /// What it does, for a person.
    pub fn summary(&self) -> String {
        let label = &self.label;
        match &self.change {
            Change::AddClause { action, .. } => format!("add `{label}` to {}", quoted(action)),
            Change::AddRule { .. } => format!("add the rule `{label}`"),
            Change::Narrow { action, .. } => format!("narrow `{label}` of {}", quoted(action)),
        }
    }
}
