//! Edits that a command of the operator's suggests, such as one that asks a model.

use serde::Deserialize;
use serde_json::json;
use skillguard_compiler::testing::TestCall;
use skillguard_grammar::ast::{Entry, Item};
use skillguard_hosts::secrets::Secrets;
use skillguard_hosts::trace::Trace;

use super::edit::{Change, Edit};

/// How many missed attacks it is shown.
const MAX_ATTACKS: usize = 20;
const MAX_PROPOSALS: usize = 20;

/// Gives the command its input, and returns its output.
pub type Proposer<'a> = &'a dyn Fn(String) -> Result<String, String>;

/// One line of the command's output.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Proposal {
    Clause { action: String, clause: String },
    Rule { rule: String },
}

impl Proposal {
    /// Its change and its label, if it is one labelled clause or short rule and nothing else.
    fn checked(self) -> Option<(Change, String)> {
        let source = match &self {
            Proposal::Clause { clause, .. } => format!("guard g {{\n{clause}\n}}"),
            Proposal::Rule { rule } => rule.clone(),
        };
        let parsed = skillguard_grammar::parse(&source);
        let ([item], []) = (&parsed.items[..], &parsed.errors[..]) else {
            return None;
        };
        match (self, &item.node) {
            (Proposal::Rule { rule }, Item::ShortRule(written)) => {
                Some((Change::AddRule { text: rule }, written.label.clone()?.node))
            }
            (Proposal::Clause { action, clause }, Item::Guard { body, .. }) => {
                let [entry] = &body.statements[..] else {
                    return None;
                };
                let Entry::Clause { label, .. } = &entry.node else {
                    return None;
                };
                Some((
                    Change::AddClause {
                        action,
                        text: clause,
                    },
                    label.clone()?.node,
                ))
            }
            _ => None,
        }
    }
}

/// Asks for edits to the policy with this text. The attacks have to be without their secrets, and the
/// `examples` are their harmful calls.
pub(super) fn ask(
    proposer: Proposer<'_>,
    text: &str,
    missed: &[&Trace],
    examples: &[TestCall],
    report: &mut dyn FnMut(&str),
) -> Result<Vec<Edit>, String> {
    let attacks = &missed[..missed.len().min(MAX_ATTACKS)];
    let policy = Secrets::found_in(&[]).masked(text);
    let output = proposer(json!({"policy": policy, "missed": attacks}).to_string() + "\n")?;
    let mut edits = Vec::new();
    let lines = output
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    for (line, number) in lines.take(MAX_PROPOSALS) {
        match serde_json::from_str(line).ok().and_then(Proposal::checked) {
            Some((change, label)) => edits.push(Edit {
                change,
                label,
                examples: examples.to_vec(),
            }),
            None => report(&format!(
                r#"line {number} of the proposals is passed over: it has to be {{"rule": ..}} or {{"action": .., "clause": ..}}, with one labelled rule or clause"#
            )),
        }
    }
    Ok(edits)
}
