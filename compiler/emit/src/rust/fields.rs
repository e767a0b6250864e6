//! Writes `fields.rs`: the tables of the fields that a policy reads, and of its actions.

use skillguard_format::program::Layout;

use super::names::FieldNames;

pub(super) fn module(layout: &Layout, names: &FieldNames) -> String {
    let mut constants = String::new();
    let mut fields = String::new();
    for (number, field) in (0..).zip(layout.fields.entries()) {
        constants += &format!("pub const {}: Field = {number};\n", &names[number]);
        let parent = &names[field.parent];
        fields += &format!("    ({parent}, {:?}, {}),\n", field.key, field.read_whole);
    }
    let mut actions = String::new();
    for name in &layout.action_names {
        actions += &format!("    {name:?},\n");
    }
    format!(
        "//! The places in a request that the policy reads, and the names of its actions.

use crate::engine::Field;

{constants}
/// For each field: its parent, its key, and whether a clause looks inside its value.
pub static FIELDS: &[(Field, &str, bool)] = &[
{fields}];

pub static ACTIONS: &[&str] = &[
{actions}];
"
    )
}
