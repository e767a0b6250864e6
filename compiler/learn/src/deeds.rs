//! What a call does, in the words of short rules.
//!
//! The judge finds that out. Under a policy that asks about everything, each question names a program,
//! a path or a host.

use std::collections::BTreeSet;

use skillguard_format::binding::{Activity, escaped_path};
use skillguard_format::spelling::joined;
use skillguard_hosts::secrets::REDACTED;
use skillguard_judge::Certainty;
use skillguard_observe::{Kind, Operation, tidy};

use crate::commands::Command;
use crate::corpus::Judged;
use crate::folders::anchored;

/// The activities that a rule can list exceptions to, each with its widest pattern.
pub(crate) const ACTIVITIES: [(Activity, &str); 5] = [
    (Activity::Reads, "**"),
    (Activity::Writes, "**"),
    (Activity::Deletes, "**"),
    (Activity::Fetches, "*"),
    (Activity::Sends, "*"),
];

/// The label of the rule for `runs downloaded`.
pub(crate) const DOWNLOADED: &str = "downloaded-code";

/// The label of the rule for the activity with this keyword.
pub(crate) fn label_of(keyword: &str) -> String {
    format!("other-{keyword}")
}

/// The policy that asks about everything.
pub(crate) fn asking_policy() -> String {
    let mut text =
        format!("skill \"all\" program \"*\" else confirm confirm {DOWNLOADED}: runs downloaded\n");
    for (activity, all) in ACTIVITIES {
        let keyword = activity.keyword();
        text += &format!("confirm {}: {keyword} \"{all}\"\n", label_of(keyword));
    }
    text
}

/// The glob of a path that the shell's own glob leaves open, since no file has such a name today.
fn glob_of(operation: &Operation) -> Option<String> {
    let (Kind::Read(used) | Kind::Write(used) | Kind::Delete(used)) = &operation.kind else {
        return None;
    };
    let (start, names) = used.path.split_known_path(operation.cwd.as_deref())?;
    let mut glob = escaped_path(tidy(&start).to_str()?);
    for name in names {
        let stretches = name.known_stretches();
        glob = format!(
            "{glob}/{}",
            joined(stretches.iter().map(|text| escaped_path(text)), "*")
        );
    }
    let is_glob = used.path.extents().all(|extent| !extent.may_hold_slash());
    is_glob.then_some(glob)
}

/// All that one call was asked about.
#[derive(Default)]
pub(crate) struct Deeds {
    pub commands: Vec<Command>,
    /// The keyword of an activity, with a host or the glob of one path.
    pub activities: BTreeSet<(&'static str, String)>,
    pub runs_downloaded: bool,
    /// It runs a command line.
    pub is_shell: bool,
}

impl Deeds {
    /// The call has to have been judged under a policy whose rules have the labels of [`asking_policy`].
    pub fn of(judged: &Judged<'_>) -> Deeds {
        let observation = &judged.observed.observation;
        let mut deeds = Deeds {
            is_shell: judged.observed.is_shell(),
            ..Deeds::default()
        };
        for (call, _) in &judged.outcome.decided {
            if matches!(call.certainty, Certainty::Unbound { .. }) {
                deeds.commands.extend(Command::of(observation, call));
            }
            deeds.runs_downloaded |= call.is_ruled() && call.action == DOWNLOADED;
            let mut activities = ACTIVITIES.into_iter().map(|(activity, _)| activity);
            if let Some(activity) = activities.find(|one| call.action == label_of(one.keyword()))
                && let Some(pattern) = call
                    .exception
                    .clone()
                    .or_else(|| glob_of(&observation.operations[call.position]))
            {
                let pattern = if activity.is_on_paths() {
                    anchored(&pattern, judged.roots)
                } else {
                    pattern
                };
                let pattern = pattern.replace(REDACTED, "*");
                if activity.pattern(&pattern).is_ok() && pattern != "*" {
                    deeds.activities.insert((activity.keyword(), pattern));
                }
            }
        }
        deeds
    }
}
