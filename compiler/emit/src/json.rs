//! The bundle, and a plain Skillguard file for each action that one can express exactly.

use std::collections::HashMap;

use serde_json::Value;
use sha2::{Digest, Sha256};
use skillguard_format::Policy;
use skillguard_format::plain::Plain;

use crate::{Outputs, slug};

pub fn bundle_schema() -> Value {
    schemars::schema_for!(Policy).into()
}

pub fn plain_schema() -> Value {
    schemars::schema_for!(Plain).into()
}

pub(crate) fn emit(policy: &Policy, outputs: &mut Outputs) -> serde_json::Result<()> {
    outputs.add("policy.json", serde_json::to_string_pretty(policy)? + "\n");
    let mut sharing: HashMap<String, usize> = HashMap::new();
    for action in &policy.actions {
        *sharing.entry(slug(&action.name)).or_default() += 1;
    }
    for action in &policy.actions {
        match Plain::from_action(action) {
            Ok(plain) => {
                let stem = file_stem(&action.name, &sharing);
                outputs.add(
                    format!("actions/{stem}.json"),
                    serde_json::to_string_pretty(&plain)? + "\n",
                );
            }
            Err(why) => outputs.not_exported.push((action.name.clone(), why)),
        }
    }
    Ok(())
}

/// A slug has no `-`, so no name can be chosen to take the place of one that carries a hash.
fn file_stem(action: &str, sharing: &HashMap<String, usize>) -> String {
    let slug = slug(action);
    let is_device = matches!(
        slug.trim_end_matches(|c: char| c.is_ascii_digit()),
        "con" | "prn" | "aux" | "nul" | "com" | "lpt"
    );
    if sharing.get(&slug) == Some(&1) && !slug.is_empty() && !is_device {
        return slug;
    }
    format!(
        "{}-{:.32x}",
        if slug.is_empty() { "action" } else { &slug },
        Sha256::digest(action)
    )
}
