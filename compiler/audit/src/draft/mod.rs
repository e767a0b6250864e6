//! A first policy for a skill, from the calls that the audit finds in it.

mod action;
mod choose;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use skillguard_compiler::{Files, Options, Overlay, POLICY_FILE, Severity, analyze, normalize};
use skillguard_format::spelling::quoted;
use skillguard_grammar::escape_misleading;

use self::action::DraftAction;
use crate::lift::Lifted;
use crate::skill::Skill;

const MAX_ACTIONS: usize = 100;

/// Programs of which most calls are harmless. The draft lets those pass that match no action.
const EVERYDAY_PROGRAMS: [&str; 12] = [
    "git",
    "gh",
    "npm",
    "pnpm",
    "yarn",
    "cargo",
    "docker",
    "kubectl",
    "terraform",
    "aws",
    "gcloud",
    "vercel",
];

const INTRODUCTION: &str = "\
// A draft from `skillc audit`. Anything without an action here is denied. Check each effect and
// binding, give the arguments their types, and add the `require` clauses that say when it is safe.
";

/// A first policy for the skill in `folder`, with tests. It builds as it is.
pub fn draft(folder: &Path, files: &dyn Files) -> Result<String, String> {
    let mut skill = Skill::read(folder, files)?;
    let lifted = Lifted::of(&mut skill);
    let policy_path = skill.folder.join(POLICY_FILE);
    let name = if skill.name.is_empty() {
        "my-skill"
    } else {
        &skill.name
    };
    let mut text = format!("skill {}\n\n{INTRODUCTION}", quoted(name));

    // A name from the skill may not be valid in a policy, and two bindings may tie. So an action is
    // kept only if the policy still builds with it.
    let mut kept = Vec::new();
    for action in choose::actions(&skill, &lifted) {
        let extended = escape_misleading(&format!("{text}{}", action.source()));
        if kept.len() < MAX_ACTIONS && builds_cleanly(&extended, &policy_path, files) {
            text = extended;
            kept.push(action);
        } else {
            let reminder = format!("// Still to be written: {}\n\n", quoted(&action.name));
            text += &escape_misleading(&reminder);
        }
    }

    let programs: BTreeSet<_> = kept.iter().filter_map(DraftAction::program).collect();
    for program in programs {
        if EVERYDAY_PROGRAMS.contains(&program) {
            text += &format!("program \"{program}\" else pass\n\n");
        }
    }
    if let Some(first) = kept.first() {
        text += &escape_misleading(&first.tests());
    }
    Ok(skillguard_grammar::format(&text).unwrap_or(text))
}

/// Whether `text` would build with no error and no warning, if it stood at `path`.
fn builds_cleanly(text: &str, path: &Path, files: &dyn Files) -> bool {
    let texts = BTreeMap::from([(normalize(path), text.to_owned())]);
    let overlay = Overlay {
        texts: &texts,
        below: files,
    };
    let Ok(analysis) = analyze(path, &overlay, &Options::default()) else {
        return false;
    };
    analysis.count(Severity::Error) == 0 && analysis.count(Severity::Warning) == 0
}
