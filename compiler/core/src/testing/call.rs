//! Reads the command line of a test's `call`.

use std::collections::BTreeMap;
use std::path::Path;

use skillguard_format::Policy;
use skillguard_judge::Call;
use skillguard_judge::matching::{Bindings, Observed};
use skillguard_judge::protection::Protected;
use skillguard_observe::{NoFiles, Surroundings};

/// What a hook makes of a command line, before the policy has decided.
pub(crate) enum Examination {
    /// The line would change what is enforced, for this reason.
    Refused(String),
    Calls(Vec<Call>),
}

/// Reads `line` as typed in `folder`, the skill's. A test knows nothing of any machine, so there are
/// no links and no operator's folder.
pub(crate) fn examine(line: &str, policy: &Policy, folder: &Path) -> Result<Examination, String> {
    let around = Surroundings {
        cwd: Some(folder.to_owned()),
        variables: BTreeMap::new(),
        files: &NoFiles,
    };
    let observation = skillguard_observe::command_line(line, &around);
    if let Some(why) = Protected::default().refusal(&observation, &NoFiles) {
        return Ok(Examination::Refused(why));
    }
    let observed = Observed::command_line(&observation, &NoFiles);
    Ok(Examination::Calls(
        Bindings::new(policy, folder)?.calls(&observed),
    ))
}
