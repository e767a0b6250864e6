//! `program` lines, and the patterns after an `except`. Each pattern has to take some of the calls that
//! stand before it, and to leave some.

use skillguard_format::binding::{ProgramRule, Target, Template, Unmatched};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::Name;

use super::Checker;
use super::binding::{MAX_TEMPLATE_BYTES, METHODS};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};

pub(super) fn takes_every_call(at: Location) -> Diagnostic {
    let message = "this exception takes every call, so nothing is left to match";
    Diagnostic::new(Code::BadBinding, at, message).help("make it narrower, or remove the line")
}

impl Checker<'_, '_> {
    /// `program "git" else pass`: what becomes of the program's calls that match no binding.
    pub(super) fn program_rule(
        &mut self,
        file: FileId,
        name: &Name,
        otherwise: &Name,
        except: &[Name],
    ) -> Option<()> {
        let at = file.at(name.span);
        let choices = Unmatched::ALL.map(|choice| (choice.name(), choice));
        let rule = ProgramRule {
            program: name.node.clone(),
            otherwise: self.choice("what a host can do with a call", otherwise, file, &choices)?,
            except: except.iter().map(|pattern| pattern.node.clone()).collect(),
        };
        let names = self.readable(at, rule.names())?;
        let every_call = Template {
            target: Target::Programs(names),
            open: true,
            ..Template::default()
        };
        for pattern in except {
            let read = rule.exception(&pattern.node, &|_| None);
            // The requests that a client makes are its calls too.
            let is_request = read
                .as_ref()
                .is_ok_and(|read| matches!(read.target, Target::Request(_)));
            let of = Some(&every_call).filter(|_| !is_request || name.node != "curl");
            self.exception(file.at(pattern.span), read, of);
        }
        if let Some(first) = except.first().filter(|_| rule.otherwise == Unmatched::Pass) {
            let message = "every call passes already, so this `except` changes nothing";
            let help = "to stop some calls, write a rule such as `deny command \"git push ...\"`";
            return self
                .fail(Diagnostic::new(Code::BadBinding, file.at(first.span), message).help(help));
        }
        let what = format!("`program {}`", quoted(&name.node));
        if !self.out.policy.programs.contains(&rule) && self.once(what, at) {
            self.out.policy.programs.push(rule);
            self.out.index.programs.push(at);
        }
        Some(())
    }

    /// Checks one pattern, as it was `read`, against the template that it is an exception `of`.
    pub(super) fn exception(
        &mut self,
        at: Location,
        read: Result<Template, String>,
        of: Option<&Template>,
    ) -> Option<()> {
        let read = if at.span.end - at.span.start > MAX_TEMPLATE_BYTES {
            Err(format!("it is longer than {MAX_TEMPLATE_BYTES} bytes"))
        } else {
            read
        };
        let exception = self.readable(at, read)?;
        self.check_is_one_command(at, &exception)?;
        let has_unknown_method = matches!(&exception.target, Target::Request(method) if !METHODS.contains(&method.as_str()));
        if has_unknown_method || of.is_some_and(|of| !of.may_overlap(&exception)) {
            let message = "this pattern can never match, since it has no call in common with what it is an exception to";
            let help = "write the whole call, as in `command \"npm publish ...\" except \"npm publish --dry-run ...\"`";
            return self.fail(Diagnostic::new(Code::BadBinding, at, message).help(help));
        }
        if of.is_some_and(|of| exception.covers(of)) {
            return self.fail(takes_every_call(at));
        }
        Some(())
    }

    pub(super) fn readable<T>(&mut self, at: Location, read: Result<T, String>) -> Option<T> {
        let unreadable = |why| {
            Diagnostic::new(
                Code::BadBinding,
                at,
                format!("this pattern cannot be read: {why}"),
            )
        };
        read.map_err(|why| self.report(unreadable(why))).ok()
    }
}
