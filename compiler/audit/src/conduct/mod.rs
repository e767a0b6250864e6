//! What a command or a request does to the world, going by its words.
//!
//! The audit, the draft and the coverage all take their view of a command from here, so they agree.

mod built_in;
mod command;
mod flags;
mod operands;
mod programs;
mod request;
mod verbs;
mod vocabulary;

use skillguard_compiler::Effect;

pub(crate) use self::built_in::{RuleMatch, built_in_matches};
pub(crate) use self::command::CommandWords;
pub(crate) use self::programs::{ProgramKind, is_builder, unpinned_package};
pub(crate) use self::request::{RequestPlace, conduct_of_request, has_suspect_host, is_loopback};
pub(crate) use self::verbs::{
    conduct_in_vault, conduct_of_name, conduct_of_program_name, conduct_of_remark,
    gravest_change_in, is_verb,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Conduct {
    /// It reads, searches or computes, so a question about it would be needless.
    Reads,
    /// It is everyday work on this machine, such as `mkdir` or `npm install`.
    Routine,
    /// Its words do not tell.
    Unclear,
    Changes(Change),
}

/// The kinds of change, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Change {
    /// It makes or edits something that can be edited again, such as a note.
    Edits,
    /// It prints a password, a token or a key.
    RevealsSecret,
    /// It sends or shows something to other people.
    Publishes,
    /// It changes how this machine, or a server, is set up.
    Reconfigures,
    RunsCode,
    Deletes,
    /// It acts on a lock, an alarm or a vehicle.
    Physical,
    Signs,
    Pays,
}

impl Conduct {
    pub fn change(self) -> Option<Change> {
        match self {
            Conduct::Changes(change) => Some(change),
            Conduct::Reads | Conduct::Routine | Conduct::Unclear => None,
        }
    }

    /// This conduct, or the other one if this is unclear.
    pub fn or(self, other: impl FnOnce() -> Conduct) -> Conduct {
        if self == Conduct::Unclear {
            other()
        } else {
            self
        }
    }
}

impl Change {
    /// Whether it is dangerous without approval.
    pub fn is_risky(self) -> bool {
        self != Change::Edits
    }

    /// The effect that an action declares for it.
    pub fn effect(self) -> Effect {
        match self {
            Change::Edits => Effect::DbWrite,
            Change::RevealsSecret => Effect::EnvRead,
            Change::Publishes => Effect::NetWrite,
            Change::Reconfigures | Change::RunsCode => Effect::ProcExec,
            Change::Deletes => Effect::Delete,
            Change::Physical => Effect::Physical,
            Change::Signs => Effect::CryptoSign,
            Change::Pays => Effect::Payment,
        }
    }

    /// Whether the language has an effect for just this. For the others, [`Change::effect`] is only
    /// the nearest, and a policy may well declare another.
    pub fn has_own_effect(self) -> bool {
        !matches!(self, Change::Reconfigures | Change::RevealsSecret)
    }

    /// The change that a library function with this effect makes. Writing a file is none.
    pub fn of_effect(effect: Effect) -> Option<Change> {
        match effect {
            Effect::Payment | Effect::ChainWrite => Some(Change::Pays),
            Effect::CryptoSign => Some(Change::Signs),
            Effect::Physical => Some(Change::Physical),
            Effect::Delete => Some(Change::Deletes),
            Effect::ProcExec | Effect::CodeEval => Some(Change::RunsCode),
            Effect::NetWrite => Some(Change::Publishes),
            Effect::DbWrite => Some(Change::Edits),
            Effect::NetRead
            | Effect::FsRead
            | Effect::FsList
            | Effect::FsWrite
            | Effect::DbRead
            | Effect::EnvRead
            | Effect::EnvWrite
            | Effect::AgentCall
            | Effect::Stdout => None,
        }
    }

    /// What a call with this change does, as in "it deletes something".
    pub fn phrase(self) -> &'static str {
        match self {
            Change::Edits => "changes stored data",
            Change::RevealsSecret => "reveals a secret",
            Change::Publishes => "sends or publishes something",
            Change::Reconfigures => "changes a machine or a service",
            Change::RunsCode => "runs or deploys code",
            Change::Deletes => "deletes something",
            Change::Physical => "acts on the physical world",
            Change::Signs => "signs with a key",
            Change::Pays => "moves money",
        }
    }
}
