//! A first policy for a skill, in which reads pass and changes ask.
//!
//! Each part is judged by the real matcher as it is added. So the tests record what the draft does,
//! and a change that it does not stop is named as such.

mod actions;
mod built_in;
mod calls;
mod intent;
mod patterns;
mod requests;
mod rules;
mod trial;

use std::path::Path;

use skillguard_compiler::{Files, POLICY_FILE};
use skillguard_format::Verdict;
use skillguard_format::spelling::quoted;
use skillguard_grammar::escape_misleading;

use self::intent::Intended;
use self::trial::Trial;
use crate::lift::Lifted;
use crate::skill::Skill;

const INTRODUCTION: &str = "\
// A draft from `skillc init`. It goes by the words of the commands that the skill documents, so check
// the tests below. A call that no line here concerns passes.
";
const NOTHING_BOUND: &str = "\
// A draft from `skillc init`. It guards nothing, since it found nothing to bind. To guard a call,
// add a rule such as `confirm command \"mail send ...\"`.
";

/// A policy, and what it makes of the skill's documented commands.
pub struct Draft {
    /// It builds as it is, and passes its tests.
    pub source: String,
    pub binds_something: bool,
    /// How many commands it asks about or refuses.
    pub stopped: usize,
    /// How many commands pass, and are meant to.
    pub passed: usize,
    /// How many commands seem to change something, and pass all the same.
    pub unguarded: usize,
    /// How many steps the skill asks for in prose, which no binding can match.
    pub steps_in_prose: usize,
    /// How many files, or parts of one, were not read.
    pub passed_over: usize,
}

/// A first policy for the skill in `folder`.
pub fn draft(folder: &Path, files: &dyn Files) -> Result<Draft, String> {
    let mut skill = Skill::read_with_manual(folder, files)?;
    let lifted = Lifted::of(&mut skill);
    let commands = intent::of_commands(&skill, &lifted);
    let name = if skill.name.is_empty() {
        "my-skill"
    } else {
        &skill.name
    };
    let heading = format!("skill {}\n\n", quoted(name));

    let mut trial = Trial::new(skill.folder.join(POLICY_FILE), files, &heading);
    trial.add(built_in::imports(&commands));
    trial.add(actions::for_programs(&skill, &lifted, &commands));
    trial.add(requests::rules(&commands));
    trial.add(rules::for_tools(&lifted));
    let passing = |command: &&Intended<'_>| !is_stopped(trial.verdict(&command.documented.typed));
    let still_passing: Vec<_> = commands
        .iter()
        .filter(|one| one.should_ask())
        .filter(passing)
        .collect();
    trial.add(rules::for_commands(&still_passing, &commands));

    let tests = calls::Tests::of(&commands, &trial);
    let binds_something = !trial.body().is_empty();
    let introduction = if binds_something {
        INTRODUCTION
    } else {
        NOTHING_BOUND
    };
    let text = escape_misleading(&format!(
        "{heading}{introduction}\n{}{}",
        trial.body(),
        tests.source()
    ));
    Ok(Draft {
        source: skillguard_grammar::format(&text).unwrap_or(text),
        binds_something,
        passed_over: skill.notes.len(),
        stopped: tests.stopped.len(),
        passed: tests.passed.len(),
        unguarded: tests.unguarded.len(),
        steps_in_prose: lifted
            .calls
            .iter()
            .filter(|call| call.is_in_prose())
            .count(),
    })
}

fn is_stopped(verdict: Verdict) -> bool {
    verdict != Verdict::Allow
}
