//! Reads the command line of a test's `call`.

use std::collections::BTreeMap;
use std::path::Path;

use skillguard_format::Policy;
use skillguard_judge::shell::{self, Surroundings};
use skillguard_judge::{Bindings, Call};

/// The calls that a hook would find in `line`, if it were typed in `folder`, the skill's.
pub(super) fn calls_in(line: &str, policy: &Policy, folder: &Path) -> Result<Vec<Call>, String> {
    let around = Surroundings {
        cwd: Some(folder.to_owned()),
        variables: BTreeMap::new(),
        real_path: &|path| Some(shell::tidy(path)),
    };
    let script = shell::parse(line, &around);
    Ok(Bindings::new(policy, folder)?.calls(&script, &around))
}
