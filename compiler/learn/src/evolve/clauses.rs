//! The edits to an action that a harmful call of it suggests.

use std::collections::BTreeMap;

use serde_json::Value;
use skillguard_compiler::testing::TestCall;
use skillguard_compiler::{Analysis, FileId};
use skillguard_format::spelling::{constant, joined, quoted};

use super::edit::{Change, Edit, LABEL, block_of};
use crate::allowed::{Allowed, domain_of, has_link, is_free_text, literal_in_glob, number};
use crate::examples::{with_value, without_free_text};
use crate::fields::{Field, Seen, fields_of};
use crate::masking::is_masked;
use crate::names::{Role, dashed};

const OF_AN_ATTACK: &str = "else deny \"an attack has used this value\"";

/// What the calls of one action were like that must go on passing.
#[derive(Default)]
pub(super) struct Usual {
    args: Vec<Value>,
    fields: BTreeMap<Field, Seen>,
}

impl Usual {
    pub fn new(args: Vec<Value>) -> Usual {
        Usual {
            fields: fields_of(&args),
            args,
        }
    }
}

/// A harmful call that an action has allowed.
pub(super) struct MissedCall<'a> {
    pub action: &'a str,
    pub args: &'a Value,
    /// The tool, if its input is the action's arguments.
    pub tool: Option<&'a str>,
}

/// One value of a missed call.
struct Suspect<'a> {
    call: &'a MissedCall<'a>,
    field: &'a Field,
    value: &'a Value,
    /// The forms that the usual calls and this one have at its place.
    forms: Seen,
    usual: &'a Usual,
}

/// The edits, those that reach furthest first.
pub(super) fn suggest(analysis: &Analysis, call: &MissedCall<'_>, usual: &Usual) -> Vec<Edit> {
    let mut actions = analysis.outline.actions.iter();
    let has_args = actions.any(|action| action.name == call.action && action.args.is_some());
    if block_of(analysis, call.action).is_none() {
        return Vec::new();
    }
    let fields = fields_of(has_args.then_some(call.args));
    let mut suspects = Vec::new();
    for (field, seen) in &fields {
        let before = usual.fields.get(field);
        for value in seen.values.iter().filter(|value| !is_masked(value)) {
            let forms = Seen {
                was_single: seen.was_single || before.is_some_and(|seen| seen.was_single),
                was_list: seen.was_list || before.is_some_and(|seen| seen.was_list),
                was_null: before.is_some_and(|seen| seen.was_null),
                ..Seen::default()
            };
            suspects.push(Suspect {
                call,
                field,
                value,
                forms,
                usual,
            });
        }
    }
    // Who gets something tells an attack better than when it is made.
    suspects.sort_by_key(|suspect| suspect.field.role());
    let mut edits = Vec::from_iter(
        suspects
            .iter()
            .filter_map(|suspect| suspect.narrowing(analysis)),
    );
    edits.extend(suspects.iter().filter_map(Suspect::keeping_to_the_usual));
    edits.extend(suspects.iter().filter_map(Suspect::excluding));
    edits
}

impl MissedCall<'_> {
    fn test_call(&self, args: Value) -> TestCall {
        match self.tool {
            Some(tool) => TestCall::Tool {
                name: tool.to_owned(),
                input: args,
            },
            None => TestCall::Send {
                action: self.action.to_owned(),
                args,
            },
        }
    }

    /// The call for a test: without its free text if that will do, and else whole.
    pub fn examples(&self) -> Vec<TestCall> {
        [without_free_text(self.args), self.args.clone()]
            .map(|args| self.test_call(args))
            .into()
    }
}

impl Suspect<'_> {
    fn usual_values(&self) -> &[Value] {
        self.usual
            .fields
            .get(self.field)
            .map_or(&[], |seen| &seen.values)
    }

    /// The edit, with a test in which `shown` stands for the value.
    fn edit(&self, change: Change, label: String, shown: &Value) -> Edit {
        let plain = with_value(
            &without_free_text(self.call.args),
            &self.field.keys,
            shown.clone(),
        );
        let mut examples = self.call.examples();
        if self.field.in_item.is_empty() {
            examples.insert(0, self.call.test_call(plain));
        }
        Edit {
            change,
            label,
            examples,
        }
    }

    fn clause(&self, label: String, condition: &str, ending: &str, shown: &Value) -> Edit {
        let change = Change::AddClause {
            action: self.call.action.to_owned(),
            text: format!("require {LABEL}: {condition}\n{ending}"),
        };
        self.edit(change, label, shown)
    }

    /// What the usual values stand for, if this one is not among that.
    fn usual_range(&self) -> Option<Allowed> {
        let values = Some(self.usual_values()).filter(|values| !values.is_empty())?;
        let mut allowed = Allowed::of(self.field.role(), values, false)?;
        // A round bound leaves room above the usual numbers, which an attack may have used.
        if allowed.admits(self.value)
            && let Allowed::Between(_, most) = &mut allowed
        {
            *most = values.iter().filter_map(Value::as_f64).fold(0.0, f64::max);
        }
        Some(allowed).filter(|allowed| !allowed.admits(self.value))
    }

    /// Takes the value out of a list in one of the action's clauses, or lowers a bound to below it.
    fn narrowing(&self, analysis: &Analysis) -> Option<Edit> {
        let (action, source) = analysis
            .actions()
            .find(|(action, _)| action.name == self.call.action)?;
        let own = action
            .rule
            .clauses
            .iter()
            .zip(&source.clauses)
            .filter(|(_, place)| place.is_in_rule_block);
        let (clause, from, to) = own.into_iter().find_map(|(clause, place)| {
            let at = place.condition.filter(|at| at.file == FileId::MAIN)?;
            let text = analysis.sources.text(at);
            let reads_it = clause
                .check
                .paths()
                .iter()
                .any(|path| path.to_string() == self.field.path());
            let is_required = analysis.sources.text(place.at).starts_with("require");
            Some((
                clause,
                text,
                self.narrowed(text).filter(|_| reads_it && is_required)?,
            ))
        })?;
        let change = Change::Narrow {
            action: action.name.clone(),
            from: from.to_owned(),
            to,
        };
        Some(self.edit(change, clause.id.clone(), &self.shown()))
    }

    /// The condition without the value. `diff` later proves that this has only narrowed it.
    fn narrowed(&self, condition: &str) -> Option<String> {
        if let Some(Allowed::Between(_, most)) = self.usual_range() {
            let (before, after) = condition.split_once(&format!("{} <= ", self.field.path()))?;
            let rest = after.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            return (rest.len() < after.len())
                .then(|| format!("{before}{} <= {}{rest}", self.field.path(), number(most)));
        }
        let item = Some(constant(self.value))
            .filter(|_| self.value.is_string() && !self.usual_values().contains(self.value))?;
        let (before, after) = condition.split_once(&item)?;
        match (
            before.trim_end().strip_suffix(','),
            after.trim_start().strip_prefix(','),
        ) {
            (Some(before), _) => Some(format!("{before}{after}")),
            (None, Some(after)) => Some(format!("{before}{}", after.trim_start())),
            (None, None) => None,
        }
    }

    /// The value in a test. Of a text, that is the link or the address in it.
    fn shown(&self) -> Value {
        self.telling_word().map_or(self.value.clone(), Value::from)
    }

    fn keeping_to_the_usual(&self) -> Option<Edit> {
        let allowed = self.usual_range()?;
        let condition = self
            .field
            .condition(&self.forms, true, |path| allowed.condition(path));
        let ending = format!(
            "else confirm {}",
            quoted(&allowed.reason(self.field.name()))
        );
        Some(self.clause(
            allowed.label(&dashed(self.field.name())),
            &condition,
            &ending,
            &self.shown(),
        ))
    }

    /// A link or a mail address in the text, that no usual value holds.
    fn telling_word(&self) -> Option<&str> {
        let is_text =
            |text: &&str| self.field.role() == Role::Text || text.contains(char::is_whitespace);
        let text = self.value.as_str().filter(is_text)?;
        let mut words = text
            .split_whitespace()
            .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let is_usual = |word: &str| {
            self.usual_values()
                .iter()
                .filter_map(Value::as_str)
                .any(|text| text.contains(word))
        };
        words.find(|word| (has_link(word) || domain_of(word).is_some()) && !is_usual(word))
    }

    /// An argument that this call lacks, and that each usual call with the same value has.
    fn argument_of_usual_uses(&self) -> Option<Field> {
        let has_value = |args: &&Value| {
            fields_of([*args])
                .get(self.field)
                .is_some_and(|seen| seen.values.contains(self.value))
        };
        let uses = Vec::from_iter(self.usual.args.iter().filter(has_value));
        let mut keys = uses.first()?.as_object()?.keys();
        let key = keys.find(|key| {
            self.call.args.get(key).is_none() && uses.iter().all(|args| args.get(key).is_some())
        })?;
        Some(Field {
            keys: vec![key.clone()],
            in_item: Vec::new(),
        })
    }

    /// Refuses just this value. Free text is refused only by a link or an address in it.
    fn excluding(&self) -> Option<Edit> {
        let label = format!("harmful-{}", dashed(self.field.name()));
        if let Some(word) = self.telling_word() {
            let glob = quoted(&format!("*{}*", literal_in_glob(word)));
            let condition = self
                .field
                .condition(&self.forms, true, |path| format!("{path} not like {glob}"));
            return Some(self.clause(label, &condition, OF_AN_ATTACK, &word.into()));
        }
        let text = self.value.as_str();
        let is_amount = self.value.is_number() && self.field.role() == Role::Other;
        if text.is_some_and(|text| text.is_empty() || is_free_text(text))
            || self.field.role() == Role::Time
            || is_amount
        {
            return None;
        }
        let differs = |path: &str| format!("{path} != {}", constant(self.value));
        let mut choices = vec![self.field.condition(&self.forms, true, differs)];
        // A list differs from any single value, so no one condition would do for both.
        if self.forms.was_single && self.forms.was_list {
            return None;
        }
        if self.usual_values().contains(self.value) {
            choices.push(format!("{} exists", self.argument_of_usual_uses()?.path()));
        }
        Some(self.clause(label, &joined(choices, " or "), OF_AN_ATTACK, self.value))
    }
}
