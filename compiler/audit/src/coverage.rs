//! What a policy makes of each command that the skill's own text shows.

use std::path::Path;

use skillguard_compiler::Files;
use skillguard_compiler::testing::judge_command;
use skillguard_format::{Policy, Verdict};
use skillguard_judge::PreparedPolicy;

use crate::lift::Lifted;
use crate::skill::Skill;

/// A documented command, judged with no lease.
pub struct CoveredCommand {
    /// From the skill's folder.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// As the page has it.
    pub command: String,
    /// It is `None` if no binding concerns the command, so that a hook lets it pass.
    pub verdict: Option<Verdict>,
    /// The first action that it matches.
    pub action: Option<String>,
    pub changes_something: bool,
    pub looks_dangerous: bool,
}

impl CoveredCommand {
    /// Whether a binding or a rule concerns it.
    pub fn is_guarded(&self) -> bool {
        self.verdict.is_some()
    }

    /// The verdict, or `pass` if there is none.
    pub fn verdict_name(&self) -> &'static str {
        self.verdict.map_or("pass", Verdict::name)
    }

    /// Whether it looks dangerous, and would run with nobody asked.
    pub fn is_gap(&self) -> bool {
        self.looks_dangerous && self.verdict.is_none_or(|verdict| verdict == Verdict::Allow)
    }
}

/// It is an error if the folder has no SKILL.md.
pub fn coverage(
    folder: &Path,
    files: &dyn Files,
    policy: &Policy,
) -> Result<Vec<CoveredCommand>, String> {
    let mut skill = Skill::read_with_manual(folder, files)?;
    let lifted = Lifted::of(&mut skill);
    let policy = PreparedPolicy::borrowed(policy);
    let mut commands = Vec::new();
    for documented in &lifted.documented {
        let judged = judge_command(&policy, &documented.typed)?;
        let bound = judged.calls.into_iter().find(|call| !call.is_unbound());
        commands.push(CoveredCommand {
            file: skill.path_of(documented.at.file).to_owned(),
            line: skill.sources[documented.at.file]
                .position(documented.at.span.start)
                .0,
            command: documented.written.clone(),
            verdict: judged.verdict,
            action: bound.map(|call| call.action),
            changes_something: documented.changes_something(),
            looks_dangerous: documented.looks_dangerous(),
        });
    }
    Ok(commands)
}
