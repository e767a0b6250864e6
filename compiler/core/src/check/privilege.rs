//! How much is proved of an action: its privilege, and its waivers.

use skillguard_format::bundle::{Action, Privilege, Waiver};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::Name;

use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::effect::Effect;
use crate::files::Location;

/// An action's `privilege` entry.
pub(super) struct WrittenPrivilege<'a> {
    pub at: Location,
    pub level: &'a Name,
    pub reason: Option<&'a Name>,
}

impl Checker<'_, '_> {
    /// The privilege that the action's effects give it, unless the author wrote another.
    pub(super) fn privilege(
        &mut self,
        scope: &Scope,
        action: &Action,
        written: Option<WrittenPrivilege<'_>>,
    ) -> Option<Privilege> {
        let has_high_effect = Effect::declared_by(action).any(Effect::is_high_privilege);
        let Some(WrittenPrivilege { at, level, reason }) = written else {
            return Some(if has_high_effect {
                Privilege::High
            } else {
                Privilege::Low
            });
        };
        let levels = [("high", true), ("low", false)];
        let asks_for_high = self.choice("a privilege", level, scope.file, &levels)?;
        if asks_for_high {
            return Some(Privilege::High);
        }
        let mut effects = Effect::declared_by(action);
        if let Some(effect) = effects.find(|effect| effect.is_never_low_privilege()) {
            let message = format!("an action with the effect `{effect}` cannot have low privilege");
            let help = "guard it with a lease and fresh evidence, or with `confirm`";
            return self.fail(Diagnostic::new(Code::Misplaced, at, message).help(help));
        }
        let reason = self.reason(scope, at, "`privilege low`", reason)?;
        if !has_high_effect {
            let message = "this action's effects have low privilege already";
            self.report(Diagnostic::new(Code::Unused, at, message).help("remove the line"));
            return Some(Privilege::Low);
        }
        let message = format!("{} is given low privilege: {reason}", quoted(&action.name));
        self.report(Diagnostic::new(Code::Waived, at, message));
        Some(Privilege::Lowered { reason })
    }

    pub(super) fn waiver(
        &mut self,
        scope: &Scope,
        at: Location,
        code: &Name,
        reason: Option<&Name>,
    ) -> Option<Waiver> {
        let waivable = Code::ALL.iter().filter(|code| code.is_waivable());
        let names: Vec<_> = waivable.map(|code| code.name()).collect();
        let code = self.word("a code that can be waived", code, scope.file, &names);
        let reason = self.reason(scope, at, "a waiver", reason);
        Some(Waiver {
            code: code?,
            reason: reason?,
        })
    }

    /// The reason that `what` has to give. A blank one does not count.
    fn reason(
        &mut self,
        scope: &Scope,
        at: Location,
        what: &str,
        written: Option<&Name>,
    ) -> Option<String> {
        let reason = written.map_or_else(String::new, |written| self.text(scope, written));
        if reason.trim().is_empty() {
            let missing = Diagnostic::new(Code::Missing, at, format!("{what} needs a reason"));
            return self.fail(missing.help("say in a string why this is safe"));
        }
        Some(reason)
    }
}
