//! `index.json`: the subjects of each pinned policy, so that a hook need not load them all.
//!
//! It only ever saves work. A policy that it does not list is loaded, and so are all if it is missing,
//! is damaged, or was written by another release.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skillguard_format::bundle::MAX_BUNDLE_BYTES;
use skillguard_judge::matching::Subjects;

use super::Home;
use crate::files;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Index {
    release: String,
    /// By the digest of the policy.
    subjects: BTreeMap<String, Subjects>,
}

impl Home {
    fn index_path(&self) -> PathBuf {
        self.path.join("index.json")
    }

    /// The subjects that are known, by the digest of the policy.
    pub(crate) fn indexed_subjects(&self) -> BTreeMap<String, Subjects> {
        let text = files::read(&self.index_path(), MAX_BUNDLE_BYTES).unwrap_or_default();
        let index = serde_json::from_str::<Index>(&text).ok();
        index
            .filter(|index| index.release == RELEASE)
            .unwrap_or_default()
            .subjects
    }

    /// Lists the policies that are enabled now. One that cannot be loaded is left out.
    pub(super) fn update_index(&self) -> Result<(), String> {
        // A hook refuses each call until the operator has mended the configuration.
        let Ok(config) = self.config() else {
            return Ok(());
        };
        let mut known = self.indexed_subjects();
        let mut subjects = BTreeMap::new();
        for (name, enabled) in config.skills {
            let loaded = || Some(Subjects::of(&self.skill(&name, &enabled).ok()?.policy));
            let found = known.remove(&enabled.policy).or_else(loaded);
            subjects.extend(found.map(|found| (enabled.policy, found)));
        }
        let index = Index {
            release: RELEASE.to_owned(),
            subjects,
        };
        let text = serde_json::to_string(&index).map_err(|error| error.to_string())?;
        files::replace_if_different(&self.index_path(), &text)
    }
}
