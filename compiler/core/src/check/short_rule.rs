//! Short rules, such as `deny command "git push --force ..."`.

use skillguard_format::binding::{Binding, Piece, ShortRule, Target, Template};
use skillguard_format::bundle::Otherwise;
use skillguard_grammar::ast;

use super::activity::activity_of;
use super::{Checker, Scope, check_optional};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;

/// Words that a shell takes for itself, so that no program is given them.
const SHELL_OPERATORS: [&str; 8] = ["&&", "&", ";", ">", ">>", "<", "2>&1", "2>"];

/// The id of a rule with no label: the text of its binding.
fn default_id(binding: &Binding) -> String {
    match binding {
        Binding::Script { path: text, .. }
        | Binding::Command { template: text, .. }
        | Binding::Http { url: text, .. }
        | Binding::Tool { name: text, .. } => text.clone(),
        Binding::Activity(activity) => {
            let named = format!(
                "{} {}",
                activity.kind.keyword(),
                activity.patterns.join(", ")
            );
            named.trim_end().to_owned()
        }
    }
}

impl Checker<'_, '_> {
    pub(super) fn short_rule(&mut self, at: Location, written: &ast::ShortRule) -> Option<()> {
        let scope = Scope::of(at.file);
        let label = check_optional(written.label.as_ref(), |label| self.label(&scope, label));
        let verdicts = [Otherwise::Confirm, Otherwise::Replan, Otherwise::Deny];
        let verdicts = verdicts.map(|otherwise| (otherwise.verdict().name(), otherwise));
        let verdict = self.choice("a verdict", &written.verdict, at.file, &verdicts)?;
        let binding = self.binding_of_rule(&scope, &written.binding)?;
        self.out.policy.short_rules.push(ShortRule {
            id: label?.unwrap_or_else(|| default_id(&binding)),
            verdict,
            binding,
            because: written.because.as_ref().map(|because| because.node.clone()),
        });
        self.out.index.short_rules.push(at);
        Some(())
    }

    fn binding_of_rule(
        &mut self,
        scope: &Scope,
        written: &ast::Spanned<ast::Binding>,
    ) -> Option<Binding> {
        if let Some((kind, patterns)) = activity_of(&written.node.calls) {
            return self
                .activity(scope, &written.node, kind, patterns)
                .map(Binding::Activity);
        }
        let (binding, template) = self.read_binding(scope, scope.at(written), &written.node)?;
        self.check_is_one_command(scope.at(written), &template)?;
        Some(binding)
    }

    /// A pattern is matched against the words of one command, so one with `&&` in it matches nothing.
    pub(super) fn check_is_one_command(&mut self, at: Location, template: &Template) -> Option<()> {
        let values = template.flags.iter().flat_map(|flag| &flag.value);
        let mut words = template.words.iter().chain(values);
        let operator = words.find_map(|word| match word.pieces.as_slice() {
            [Piece::Literal(text)] if SHELL_OPERATORS.contains(&text.as_str()) => Some(text),
            _ => None,
        });
        let Some(operator) = operator.filter(|_| !matches!(template.target, Target::Request(_)))
        else {
            return Some(());
        };
        let message =
            format!("this pattern can never match, since the shell takes `{operator}` for itself");
        let help = "a pattern is for one command; write one for each";
        self.fail(Diagnostic::new(Code::BadBinding, at, message).help(help))
    }
}
