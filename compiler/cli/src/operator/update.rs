//! Compares a skill that is enabled again with what was pinned for it.

use skillguard_compiler::diff::{Change, Relation, diff};
use skillguard_hosts::operator::config::Enabled;
use skillguard_hosts::operator::{Home, Skill};

/// What changes in how the skill is enabled, and then in its policy.
pub(super) fn changes(home: &Home, before: &Enabled, skill: &Skill) -> Vec<Change> {
    let after = &skill.enabled;
    let mut setup = Change::new("how it is enabled".to_owned());
    let pinned = home.skill(&skill.name, before);
    if let Err(why) = &pinned {
        setup.note(Relation::Unknown, why);
    }
    let is_still_guarded =
        !before.folder.exists() || after.has_copy_in(&skill.name, &before.folder);
    if before.folder != after.folder && !before.scripts.is_empty() && !is_still_guarded {
        let folder = before.folder.display();
        setup.note(
            Relation::Looser,
            format!("the scripts in `{folder}` are no longer guarded"),
        );
    }
    if before.projects.is_empty() && !after.projects.is_empty() {
        setup.note(Relation::Looser, "it no longer applies in every folder");
    }
    for (name, value) in &before.variables {
        if after.variables.get(name).is_some_and(|new| new != value) {
            setup.note(Relation::Looser, format!("`{name}` has another value, so requests to its earlier one are no longer guarded"));
        }
    }
    if before.envelope_schema.is_some() && before.envelope_schema != after.envelope_schema {
        setup.note(
            Relation::Unknown,
            "the envelope's schema has changed, and not all of its keywords can be compared",
        );
    }
    let mut changes = Vec::new();
    if !setup.details.is_empty() {
        changes.push(setup);
    }
    if let Ok(pinned) = pinned {
        changes.extend(diff(&pinned.policy, &skill.policy));
    }
    changes
}
