//! `param`s: constants whose values the operator may replace with `--set name=value`.

use serde_json::Value;
use skillguard_grammar::ast::{Expr, Item, Span};

use super::constant::{Constant, Evaluation, MAX_DEPTH};
use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};
use crate::json::json_depth;

impl Checker<'_, '_> {
    /// Applies the operator's values, works out every constant, and records the params' values.
    pub(super) fn set_params(&mut self, given: &[(String, String)]) {
        for (name, text) in given {
            self.set_param(name, text);
        }
        let names: Vec<&str> = self.names.constants.keys().copied().collect();
        for name in names {
            if let Some(constant) = self.defined_constant(name, Location::default())
                && self.is_param(name)
            {
                let recorded = match constant {
                    Constant::Json { value, .. } => value,
                    Constant::Duration { .. } => constant.in_text().into(),
                };
                self.out.policy.params.insert(name.to_owned(), recorded);
            }
        }
    }

    fn is_param(&self, name: &str) -> bool {
        let definition = self.names.constants.get(name);
        definition.is_some_and(|definition| definition.is_param)
    }

    /// The new value has to be of the same kind as the default.
    fn set_param(&mut self, name: &str, text: &str) -> Option<()> {
        if !self.is_param(name) {
            return self.fail(self.unknown_param(name));
        }
        let definition = self.names.constants.get(name)?;
        let scope = Scope::of(definition.file);
        let expr = definition.expr;
        let default = self.constant(&scope, expr)?;
        let given = read_value(text, &default);
        if given.kind() != default.kind() {
            let message = format!(
                "`--set {name}={text}` gives {}, and the param is {}",
                given.kind(),
                default.kind()
            );
            return self.fail(Diagnostic::new(Code::TypeMismatch, scope.at(expr), message));
        }
        self.names.constants.get_mut(name)?.evaluation = Evaluation::Done(Some(given));
        Some(())
    }

    fn unknown_param(&self, name: &str) -> Diagnostic {
        let constants = self.names.constants.keys().copied();
        let params = constants.filter(|known| self.is_param(known));
        let message = format!("`--set` names `{name}`, which is not a `param` of this policy");
        Diagnostic::new(Code::UnknownName, FileId::MAIN.at(Span::default()), message)
            .suggest(name, params, str::to_owned)
            // The mistake is on the command line, so there is no text to edit.
            .without_fixes()
    }
}

/// Reads a value as it was typed on a command line: JSON, a duration, or else bare text. Where the
/// default is a string, the quotes may be left out even around `42`.
fn read_value(text: &str, default: &Constant) -> Constant {
    let wants_string = matches!(default, Constant::Json { value, .. } if value.is_string());
    let json = serde_json::from_str::<Value>(text).ok();
    if wants_string {
        let quoted = json.filter(Value::is_string);
        return Constant::json(quoted.unwrap_or_else(|| text.into()));
    }
    if let Some(value) = json
        && json_depth(&value) < MAX_DEPTH
    {
        let spelling = value.is_number().then(|| text.trim().to_owned());
        return Constant::Json { value, spelling };
    }
    match read_duration(text) {
        Some(seconds) => Constant::Duration { seconds },
        None => Constant::json(text.into()),
    }
}

/// The seconds in a duration such as `30s`, as the policy language reads it.
fn read_duration(text: &str) -> Option<f64> {
    let parsed = skillguard_grammar::parse(&format!("let value = {text}"));
    if parsed.errors.is_empty()
        && let [item] = parsed.items.as_slice()
        && let Item::Constant { value, .. } = &item.node
        && let Expr::Duration(seconds) = value.node
    {
        return Some(seconds);
    }
    None
}
