//! The made-up machine on which every skill is read, so that findings do not depend on the real one.

use std::path::Path;

use skillguard_format::Policy;
use skillguard_judge::Call;
use skillguard_judge::matching::{Bindings, Observed, Roots};
use skillguard_observe::{NoFiles, Observation, Surroundings, follow_downloads};

pub(crate) const SKILL_FOLDER: &str = "/skill";
/// With a home folder, a path such as `~/.netrc` is known.
const HOME: &str = "/home/user";
const TEMPORARY_FOLDER: &str = "/tmp";

pub(crate) fn surroundings() -> Surroundings<'static> {
    Surroundings {
        cwd: Some(SKILL_FOLDER.into()),
        variables: [("HOME".to_owned(), HOME.to_owned())].into(),
        files: &NoFiles,
    }
}

/// What a hook on that machine would match. A policy that was just compiled can always be read.
pub(crate) fn calls(policy: &Policy, observation: &Observation) -> Vec<Call> {
    let Ok(bindings) = Bindings::new(policy, Path::new(SKILL_FOLDER)) else {
        return Vec::new();
    };
    let downloads = follow_downloads(observation, &[], &NoFiles);
    bindings.calls(&Observed {
        roots: &Roots {
            home: Some(HOME.into()),
            project: Some(SKILL_FOLDER.into()),
            temporary: vec![TEMPORARY_FOLDER.into()],
        },
        downloaded_code: &downloads.run,
        ..Observed::command_line(observation, &NoFiles)
    })
}
