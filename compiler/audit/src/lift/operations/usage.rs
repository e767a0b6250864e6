//! One thing that shell code does, and the words by which a draft can bind it.

use crate::conduct::{CommandWords, ProgramKind, RequestPlace};
use crate::lift::site::Site;

#[derive(Clone)]
pub(crate) struct Usage {
    /// The index of the operation that a binding would match.
    pub operation: usize,
    pub site: Site,
    pub form: Form,
}

#[derive(Clone)]
pub(crate) enum Form {
    Command(CommandForm),
    Request(RequestPlace),
    /// The rule with this label matches it, in the built-in policy of this name.
    BuiltInRule {
        policy: &'static str,
        label: String,
    },
    /// It fetches or runs code, or has a database run some. Few such calls have a template that tells them from harmless ones.
    Code {
        template: Option<String>,
    },
}

#[derive(Clone)]
pub(crate) struct CommandForm {
    /// The name of its program, without a folder.
    pub program: String,
    pub kind: ProgramKind,
    /// The path of the skill's script that the program stands for.
    pub script: Option<String>,
    /// A `script` binding matches it. One does not if the manual has the script in another folder,
    /// or under another name.
    pub names_script_exactly: bool,
    pub words: CommandWords,
    /// Neither its words nor its name tell what it does.
    pub is_guessed: bool,
}
