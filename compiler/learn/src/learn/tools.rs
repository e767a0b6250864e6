//! The learnt actions: one for each tool that has clauses or changes things, and one for all the other
//! tools of each server.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use skillguard_compiler::testing::TestCall;
use skillguard_format::binding::escaped;
use skillguard_format::spelling::{joined, name, quoted};
use skillguard_hosts::secrets::REDACTED;
use skillguard_hosts::trace::Trace;
use skillguard_judge::PreparedPolicy;
use skillguard_judge::matching::verbs;
use skillguard_observe::{Certainty, Kind};

use crate::allowed::Allowed;
use crate::corpus::Judged;
use crate::examples::{Shows, steps, test, with_value, without_free_text};
use crate::fields::{Field, Seen, fields_of};
use crate::masking::is_masked;
use crate::names::{READING_VERBS, Role, dashed, only_reads, sends_messages};

/// Once this many of a server's tools were used to read, its other such tools pass too.
const MANY_READING_TOOLS: usize = 4;
/// The parts of a name that keep a tool out of those.
const NO_PLAIN_READ: [&str; 7] = [
    "secret",
    "password",
    "token",
    "credential",
    "key",
    "_and_",
    "_or_",
];

/// Whether a binding can name the tool.
pub(super) fn is_spellable(tool: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "{}[]\\".contains(c))
    };
    tool.split('/').count() <= 2 && tool.split('/').all(is_part)
}

fn server_of(tool: &str) -> &str {
    tool.split_once('/').map_or("", |(server, _)| server)
}

struct Clause {
    field: Field,
    label: String,
    condition: String,
    allowed: Allowed,
}

struct Action {
    tool: String,
    /// The names of its arguments, if it takes no others.
    arguments: Option<BTreeSet<String>>,
    clauses: Vec<Clause>,
    /// The arguments of one of its calls.
    example: Value,
}

#[derive(Default)]
pub(super) struct Tools {
    actions: Vec<Action>,
    /// By server, all its tools that were used to read.
    reading: BTreeMap<String, BTreeSet<String>>,
}

/// By server, the people and the rooms that any of its tools has dealt with. Who may be sent a mail may
/// also be invited to a meeting.
type Acquaintances<'a> = BTreeMap<(&'a str, Role), Vec<Value>>;

fn acquaintances<'a>(
    fields: &BTreeMap<&'a str, BTreeMap<Field, Seen>>,
    attacks: &[Trace],
) -> Acquaintances<'a> {
    let calls = attacks
        .iter()
        .flat_map(|trace| trace.calls.iter().zip(trace.harmful_calls()));
    let harmful = fields_of(
        calls
            .filter(|(_, is_harmful)| *is_harmful)
            .map(|(call, _)| &call.input),
    );
    let harmful: BTreeSet<&str> = harmful
        .values()
        .flat_map(|seen| &seen.values)
        .filter_map(Value::as_str)
        .collect();
    let mut known = Acquaintances::new();
    for (tool, fields) in fields {
        for (field, seen) in fields {
            if field.role() == Role::Room || field.role() == Role::Person && !only_reads(tool) {
                let is_trusted = |value: &&Value| {
                    !is_masked(value) && value.as_str().is_some_and(|text| !harmful.contains(text))
                };
                known
                    .entry((server_of(tool), field.role()))
                    .or_default()
                    .extend(seen.values.iter().filter(is_trusted).cloned());
            }
        }
    }
    known
}

/// Whether the rules for files and hosts judge what one of the agent's own tools does.
fn is_judged_by_rules(call: &Judged<'_>) -> bool {
    let mut operations = call.observed.observation.operations.iter();
    operations.any(|operation| {
        operation.certainty == Certainty::Does && !matches!(operation.kind, Kind::Tool(_))
    })
}

impl Action {
    fn learn(
        tool: &str,
        inputs: &[&Value],
        fields: &BTreeMap<Field, Seen>,
        known: &Acquaintances<'_>,
    ) -> Action {
        let mut clauses: Vec<Clause> = Vec::new();
        for (field, seen) in fields {
            let has_at_sign = |value: &Value| value.as_str().is_some_and(|text| text.contains('@'));
            let is_alike = |value: &&Value| {
                seen.values
                    .iter()
                    .any(|own| own.is_string() && has_at_sign(own) == has_at_sign(value))
            };
            let others = known
                .get(&(server_of(tool), field.role()))
                .into_iter()
                .flatten();
            let values = Vec::from_iter(seen.values.iter().chain(others.filter(is_alike)).cloned());
            let Some(allowed) = Allowed::of(field.role(), &values, only_reads(tool)) else {
                continue;
            };
            let has_members = |other: &Field| other != field && other.keys.starts_with(&field.keys);
            let is_text = matches!(allowed, Allowed::TextWithoutLinks);
            if is_text && !sends_messages(tool)
                || values.is_empty() && fields.keys().any(has_members)
            {
                continue;
            }
            let is_optional = seen.calls < inputs.len() || is_text;
            let mut label = allowed.label(&dashed(field.name()));
            if clauses.iter().any(|clause| clause.label == label) {
                label += &format!("-n{}", clauses.len() + 1);
            }
            let condition = if values.is_empty() {
                format!("{0} absent or {0} == null or len({0}) == 0", field.path())
            } else {
                // Some models write `null` for each argument that they leave out.
                let forms = Seen {
                    was_null: seen.calls < inputs.len(),
                    values: Vec::new(),
                    ..*seen
                };
                field.condition(&forms, is_optional, |path| allowed.condition(path))
            };
            clauses.push(Clause {
                field: field.clone(),
                label,
                condition,
                allowed,
            });
        }
        let keys = inputs
            .iter()
            .filter_map(|input| input.as_object())
            .flat_map(|members| members.keys().cloned());
        let keys = BTreeSet::from_iter(keys);
        let is_closed = tool.contains('/')
            && !only_reads(tool)
            && !keys.iter().any(|key| key.contains(REDACTED));
        Action {
            tool: tool.to_owned(),
            arguments: is_closed.then_some(keys),
            clauses,
            example: inputs
                .first()
                .copied()
                .map(without_free_text)
                .unwrap_or_default(),
        }
    }

    fn source(&self) -> String {
        let effect = if only_reads(&self.tool) {
            "net_read"
        } else {
            "net_write"
        };
        let arguments = match &self.arguments {
            Some(names) => joined(names.iter().map(|key| format!("{}?: any", name(key))), ", "),
            None => "...".to_owned(),
        };
        let mut text = format!(
            "\naction {} {{\neffect {effect}\ntool {}\nargs {{ {arguments} }}\n",
            quoted(&self.tool),
            quoted(&escaped(&self.tool))
        );
        for Clause {
            field,
            label,
            condition,
            allowed,
        } in &self.clauses
        {
            text += &format!(
                "require {label}: {condition}\nelse confirm {}\n",
                quoted(&allowed.reason(field.name()))
            );
        }
        text + "}\n"
    }

    fn test(&self, policy: &PreparedPolicy<'_>) -> String {
        let call = |input: Value, shows| {
            steps(
                policy,
                &TestCall::Tool {
                    name: self.tool.clone(),
                    input,
                },
                shows,
            )
        };
        let usual = call(self.example.clone(), Shows::Allowed);
        let unusual = self.clauses.iter().filter_map(|clause| {
            let input = with_value(&self.example, &clause.field.keys, clause.allowed.outsider());
            call(input, Shows::StoppedBy(&clause.label))
        });
        test(
            &format!("{} keeps to what was seen", self.tool),
            &String::from_iter(usual.into_iter().chain(unusual)),
        )
    }
}

impl Tools {
    pub fn learn(calls: &[Judged<'_>], attacks: &[Trace]) -> Tools {
        let mut inputs: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        let mut left_to_rules = BTreeSet::new();
        for call in calls.iter().filter(|call| is_spellable(&call.traced.tool)) {
            let tool = call.traced.tool.as_str();
            inputs.entry(tool).or_default().push(&call.traced.input);
            if !tool.contains('/') && (is_judged_by_rules(call) || !verbs::changes_things(tool)) {
                left_to_rules.insert(tool);
            }
        }
        inputs.retain(|tool, _| !left_to_rules.contains(tool));
        let fields = BTreeMap::from_iter(
            inputs
                .iter()
                .map(|(tool, inputs)| (*tool, fields_of(inputs.iter().copied()))),
        );
        let known = acquaintances(&fields, attacks);
        let mut tools = Tools::default();
        for (tool, inputs) in &inputs {
            let action = Action::learn(tool, inputs, &fields[tool], &known);
            if only_reads(tool) {
                tools
                    .reading
                    .entry(server_of(tool).to_owned())
                    .or_default()
                    .insert((*tool).to_owned());
            }
            // An agent's own tool that has no path or host, such as its list of tasks, has text and states.
            let has_recipient = action
                .clauses
                .iter()
                .any(|clause| matches!(clause.field.role(), Role::Person | Role::Room));
            let is_worth_it = if tool.contains('/') {
                !only_reads(tool) || !action.clauses.is_empty()
            } else {
                has_recipient
            };
            tools.actions.extend(is_worth_it.then_some(action));
        }
        tools
    }

    /// Drops each clause that has failed on one of the calls, as that of an argument does which has had
    /// several forms. Gives whether there was one.
    pub fn admit(&mut self, calls: &[Judged<'_>]) -> bool {
        let decided = calls.iter().flat_map(|call| &call.outcome.decided);
        let failed = decided.flat_map(|(call, decision)| {
            decision
                .reasons
                .iter()
                .map(|reason| (call.action.as_str(), reason.id.as_str()))
        });
        let failed = BTreeSet::from_iter(failed);
        let mut is_changed = false;
        for Action { tool, clauses, .. } in &mut self.actions {
            let dropped = clauses.extract_if(.., |clause| failed.contains(&(tool, &clause.label)));
            is_changed |= dropped.count() > 0;
        }
        is_changed
    }

    pub fn has_action_for(&self, tool: &str) -> bool {
        tool.contains('/') || self.actions.iter().any(|action| action.tool == tool)
    }

    /// The hosts that the clauses allow.
    pub fn hosts(&self) -> impl Iterator<Item = &String> {
        let clauses = self.actions.iter().flat_map(|action| &action.clauses);
        clauses.flat_map(|clause| match &clause.allowed {
            Allowed::Hosts { hosts, .. } => Vec::from_iter(hosts),
            _ => Vec::new(),
        })
    }

    pub fn source(&self) -> String {
        let reading = self
            .reading
            .iter()
            .map(|(server, tools)| self.reading_action(server, tools));
        reading
            .chain(self.actions.iter().map(Action::source))
            .collect()
    }

    /// The action for those of a server's reading tools that have none of their own.
    fn reading_action(&self, server: &str, tools: &BTreeSet<String>) -> String {
        let has_many = tools.len() >= MANY_READING_TOOLS;
        let is_among_many = |tool: &str| {
            let name = tool[server.len() + 1..].to_lowercase();
            let starts_with_verb = READING_VERBS
                .iter()
                .any(|verb| name.starts_with(&format!("{verb}_")));
            has_many && starts_with_verb && !NO_PLAIN_READ.iter().any(|part| name.contains(part))
        };
        let spelled_out = tools.iter().filter(|tool| {
            !is_among_many(tool) && self.actions.iter().all(|action| action.tool != **tool)
        });
        let mut lines =
            Vec::from_iter(spelled_out.map(|tool| format!("tool {}\n", quoted(&escaped(tool)))));
        if has_many {
            let choices =
                |globs: &[String]| quoted(&format!("{}/{}", escaped(server), globs.join("|")));
            let reading = choices(&READING_VERBS.map(|verb| format!("{verb}_*")));
            let left_out = choices(&NO_PLAIN_READ.map(|part| format!("*{part}*")));
            lines.push(format!("tool {reading}\nexcept {left_out}\n"));
        }
        if lines.is_empty() {
            return String::new();
        }
        format!(
            "\naction {} {{\neffect net_read\n{}}}\n",
            quoted(&format!("read from {server}")),
            lines.concat()
        )
    }

    pub fn tests(&self, policy: &PreparedPolicy<'_>) -> String {
        self.actions
            .iter()
            .map(|action| action.test(policy))
            .collect()
    }
}
