//! What a command means to the audit.

use skillguard_compiler::Effect;
use skillguard_format::binding::Binding;

pub(in crate::lift) struct Meaning {
    pub effect: Effect,
    /// The words that tell it from other commands, such as `git push` or `POST /wallet/send`.
    pub name: String,
    /// A binding that matches it, for the draft.
    pub binding: Binding,
    /// The names in the query and the body of its request.
    pub parameters: Vec<String>,
    pub has_suspect_host: bool,
}

impl Meaning {
    /// For a command that the draft binds by this template.
    pub(super) fn of_command(effect: Effect, name: String, template: String) -> Meaning {
        Meaning {
            effect,
            name,
            binding: Binding::command(template),
            parameters: Vec::new(),
            has_suspect_host: false,
        }
    }
}
