//! `waived`: an action's waivers take findings away, and leave a note with the author's reason.

use super::LintedRule;
use crate::code::Code;
use crate::diagnostic::Diagnostic;

/// Whether a waiver of the code named `waived` takes this one away. An action that needs no lease at
/// all needs no complete one.
fn silences(waived: &str, code: Code) -> bool {
    code.name() == waived || (code == Code::IncompleteLease && waived == Code::MissingLease.name())
}

/// The rule's findings, after its waivers.
pub(super) fn apply(mut rule: LintedRule<'_>) -> Vec<Diagnostic> {
    let mut findings = std::mem::take(&mut rule.findings);
    // An event has no waivers. And of a rule that allows nothing no other lint was asked, so its
    // waivers would all look unused.
    let allows_nothing = findings
        .iter()
        .any(|found| found.code == Code::NeverAllowed);
    let Some(action) = rule.action else {
        return findings;
    };
    if allows_nothing {
        return findings;
    }

    let name = rule.name();
    for (waiver, &at) in action.waivers.iter().zip(&rule.source.waivers) {
        let count_before = findings.len();
        findings.retain(|finding| !silences(&waiver.code, finding.code));
        if findings.len() < count_before {
            let message = format!("`{}` is waived for {name}: {}", waiver.code, waiver.reason);
            findings.push(Diagnostic::new(Code::Waived, at, message));
        } else {
            let message = format!("this waiver silences nothing in {name}");
            let unused = Diagnostic::new(Code::Unused, at, message)
                .help("remove it")
                .fix(rule.removing("Remove the waiver", at));
            findings.push(unused);
        }
    }

    for finding in &mut findings {
        if finding.code.is_waivable() {
            let code = finding.code.name();
            let title = format!("Waive `{code}`, with a reason");
            // The empty reason is an error until the author writes one.
            let line = format!("waive {code} \"\"");
            finding.fixes.push(rule.appending(&title, &[line]));
        }
    }
    findings
}
