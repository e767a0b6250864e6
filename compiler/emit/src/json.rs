//! The bundle, and a plain Skillguard file for each action that one can express exactly.

use std::collections::HashMap;

use serde_json::Value;
use sha2::{Digest, Sha256};
use skillguard_format::Policy;
use skillguard_format::plain::Plain;

use crate::Outputs;
use crate::slug::slug;

/// Names that Windows keeps for devices, with or without a number after them.
const DEVICE_NAMES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// The JSON Schema of `policy.json`.
pub fn bundle_schema() -> Value {
    schemars::schema_for!(Policy).into()
}

/// The JSON Schema of a plain Skillguard file.
pub fn plain_schema() -> Value {
    schemars::schema_for!(Plain).into()
}

pub(crate) fn emit(policy: &Policy, outputs: &mut Outputs) -> serde_json::Result<()> {
    outputs.add("policy.json", serde_json::to_string_pretty(policy)? + "\n");
    let mut actions_per_slug: HashMap<String, usize> = HashMap::new();
    for action in &policy.actions {
        *actions_per_slug.entry(slug(&action.name)).or_default() += 1;
    }
    for action in &policy.actions {
        match Plain::from_action(action) {
            Ok(plain) => {
                let stem = file_stem(&action.name, &actions_per_slug);
                let json = serde_json::to_string_pretty(&plain)? + "\n";
                outputs.add(format!("actions/{stem}.json"), json);
            }
            Err(why) => outputs.not_exported.push((action.name.clone(), why)),
        }
    }
    Ok(())
}

/// The name of an action's file: its slug, and a hash too if the slug alone would not do.
///
/// A slug has no `-`, so no action can be named to take the place of one that carries a hash.
fn file_stem(action: &str, actions_per_slug: &HashMap<String, usize>) -> String {
    let slug = slug(action);
    let is_unique = actions_per_slug.get(&slug) == Some(&1);
    let is_device = DEVICE_NAMES.contains(&slug.trim_end_matches(|c: char| c.is_ascii_digit()));
    if is_unique && !slug.is_empty() && !is_device {
        return slug;
    }
    let readable = if slug.is_empty() { "action" } else { &slug };
    format!("{readable}-{:.32x}", Sha256::digest(action))
}
