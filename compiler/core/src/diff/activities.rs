//! Compares bindings to what a call does.

use skillguard_format::binding::{Activity, ActivityBinding, Pattern, Root};

use super::calls::shell_word;
use crate::testing::TEMPORARY_FOLDER;

/// A rule also asks about a path that is known only in part, if that spells the glob's telling name. So
/// a wider glob has to keep that name.
fn asks_as_much(wide: &Pattern, narrow: &Pattern) -> bool {
    match (wide, narrow) {
        (Pattern::Path(wide), Pattern::Path(narrow)) => {
            wide.root == narrow.root && wide.telling_name() == narrow.telling_name()
        }
        _ => true,
    }
}

/// Whether `wide` surely matches all that one of `narrow`'s patterns does, with a pattern that `accepts` takes.
fn covers_pattern(
    wide: &ActivityBinding,
    narrow: &ActivityBinding,
    pattern: &Pattern,
    accepts: fn(&Pattern, &Pattern) -> bool,
) -> bool {
    let (Ok(included), Ok(excepted), Ok(left_out)) =
        (wide.included(), wide.excepted(), narrow.excepted())
    else {
        return false;
    };
    wide.kind.includes(narrow.kind)
        && included
            .iter()
            .any(|one| one.covers(pattern) && accepts(one, pattern))
        && excepted.iter().all(|exception| {
            !exception.may_overlap(pattern) || left_out.iter().any(|one| one.covers(exception))
        })
}

fn cover_with(
    wide: &[&ActivityBinding],
    narrow: &ActivityBinding,
    accepts: fn(&Pattern, &Pattern) -> bool,
) -> bool {
    let is_covered = |pattern: &Pattern| {
        wide.iter()
            .any(|one| covers_pattern(one, narrow, pattern, accepts))
    };
    narrow
        .included()
        .is_ok_and(|patterns| patterns.iter().all(is_covered))
}

/// Whether these bindings together meet each call that `narrow` does. It may say no where the answer
/// is yes.
pub(super) fn cover(wide: &[&ActivityBinding], narrow: &ActivityBinding) -> bool {
    cover_with(wide, narrow, asks_as_much)
}

/// The same for the calls that `narrow` is sure of.
pub(super) fn cover_what_is_sure(wide: &[&ActivityBinding], narrow: &ActivityBinding) -> bool {
    cover_with(wide, narrow, |_, _| true)
}

/// Whether some call may meet both.
pub(super) fn may_overlap(one: &ActivityBinding, other: &ActivityBinding) -> bool {
    let [ours, theirs] = [one, other].map(|binding| binding.included().unwrap_or_default());
    (one.kind.includes(other.kind) || other.kind.includes(one.kind))
        && ours
            .iter()
            .any(|ours| theirs.iter().any(|theirs| ours.may_overlap(theirs)))
}

/// A command line that does `kind` to something that the pattern matches. It is typed in the project.
fn sample_line(kind: Activity, pattern: &Pattern) -> String {
    let subject = match pattern {
        Pattern::Host(host) => shell_word(&format!("https://{}/", host.glob().filled("x"))),
        Pattern::Path(glob) => {
            let root = match glob.root {
                Root::Top => "",
                Root::Home => "~",
                Root::Project | Root::Skill => ".",
                Root::Temporary => TEMPORARY_FOLDER,
            };
            format!("{root}/{}", shell_word(&glob.sample().join("/")))
        }
    };
    match kind {
        Activity::Reads => format!("cat {subject}"),
        Activity::Writes => format!("touch {subject}"),
        Activity::Deletes => format!("rm {subject}"),
        Activity::Fetches => format!("curl {subject}"),
        Activity::Sends => format!("curl -d x=1 {subject}"),
        Activity::RunsDownloaded => format!("curl {subject} | sh"),
    }
}

/// A command line for each of the patterns.
pub(super) fn sample_lines(kind: Activity, patterns: Result<Vec<Pattern>, String>) -> Vec<String> {
    let patterns = patterns.unwrap_or_default();
    patterns.iter().map(|one| sample_line(kind, one)).collect()
}
