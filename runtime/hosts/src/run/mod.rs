//! Decides one action, and runs what it is bound to. `skillc run` and `skillc mcp --serve` do this.

pub mod credentials;
mod execute;
mod mask;

use std::path::Path;

use skillguard_format::Verdict;
use skillguard_format::binding::Binding;
use skillguard_format::bundle::Action;
use skillguard_judge::matching::{command_lines, direct_call, with_unset_switches};
use skillguard_judge::{Call, Certainty, HostFacts};

use self::credentials::Credentials;
pub use self::execute::Streams;
use crate::checkouts::project_of;
use crate::files::Disk;
use crate::hook::attempts_beside_action;
use crate::local::{Asking, Attempt, LocalDecision, LocalHost, Occasion};
use crate::operator::Skill;

/// One action of an enabled skill, with its arguments.
pub struct ActionRun<'a> {
    pub local: &'a LocalHost<'a>,
    pub skill: &'a Skill,
    pub action: &'a Action,
    /// A JSON object.
    pub args: &'a str,
    pub cwd: &'a Path,
}

impl ActionRun<'_> {
    fn complete_args(&self) -> String {
        // In a bundle of format 1, `absent` does not hold of a switch that is `false`.
        if self.skill.format > 1 {
            with_unset_switches(self.args.to_owned(), self.action)
        } else {
            self.args.to_owned()
        }
    }

    /// The words of each command that does the action, in order.
    pub fn commands(&self) -> Result<Vec<Vec<String>>, String> {
        command_lines(
            self.action,
            &self.complete_args(),
            &self.skill.enabled.folder,
        )
    }

    fn credentials(&self) -> Result<Credentials, String> {
        Credentials::for_action(self.local.home, self.local.config, self.skill, self.action)
    }

    /// The call of the action. It is unresolved if one of its scripts is not what was pinned.
    fn call(&self, args: &str) -> Call {
        let mut call = direct_call(self.action, args, Some(self.cwd), &Disk);
        for binding in &self.action.bindings {
            if let Binding::Script { path, .. } = binding
                && !self
                    .skill
                    .is_pinned_script(Path::new(path), &self.skill.enabled.folder.join(path))
            {
                let why = format!("`{path}` has changed since its skill was enabled");
                call.certainty = Certainty::Unresolved { why };
            }
        }
        call
    }

    /// Decides the action, and the rules of all `skills` on what it would run. On `confirm`, the call
    /// waits under an id.
    pub fn decide(&self, skills: &[Skill]) -> Result<LocalDecision, String> {
        let ActionRun { skill, action, .. } = *self;
        let args = self.complete_args();
        let commands = self.commands();
        let call = self.call(&args);
        let mut attempts = vec![Attempt { skill, call }];
        for words in commands.iter().flatten() {
            let beside = attempts_beside_action(skills, words, self.cwd)?.into_iter();
            let is_this_action = |other: &Attempt<'_>| {
                !other.call.is_ruled()
                    && other.skill.name == skill.name
                    && other.call.action == action.name
            };
            attempts.extend(beside.filter(|other| !is_this_action(other)));
        }

        let project = project_of(self.cwd);
        let text = format!("{} {args}", action.name);
        let decide = |asking| {
            let facts = HostFacts {
                project: project.as_deref(),
                ..HostFacts::LOCAL
            };
            let text = text.as_str();
            self.local.decide(
                &attempts,
                &Occasion {
                    text,
                    facts,
                    asking,
                },
            )
        };
        let Err(why) = commands.and_then(|_| self.credentials()) else {
            return decide(Asking::ById);
        };
        // What cannot be run is not charged. But if the policy refuses it, that is the more useful
        // reason.
        let decision = decide(Asking::Nobody)?;
        if decision.verdict > Verdict::Confirm {
            return Ok(decision);
        }
        Err(format!("nothing was run: {why}"))
    }

    /// Runs the commands of an action that has been allowed, until one fails.
    pub fn execute(&self, streams: &mut Streams<'_>) -> Result<(), String> {
        for words in self.commands()? {
            // An earlier command, or anyone while a question was open, may have changed a script.
            let credentials = self.credentials()?;
            execute::execute(self.local, &words, &credentials, streams)?;
        }
        Ok(())
    }
}
