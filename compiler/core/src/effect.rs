//! Effects: what an action does to the world. They decide how much its rule has to check.

use std::cmp::Ordering;
use std::fmt;

use skillguard_format::bundle::Action;

/// One of the words that may follow `effect`. A bundle stores it by [name](Effect::name).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// Moves money.
    Payment,
    /// Writes to a blockchain.
    ChainWrite,
    /// Signs with a private key.
    CryptoSign,
    /// Acts on the physical world, as a lock or a heater does.
    Physical,
    /// Destroys data.
    Delete,
    /// Runs a program.
    ProcExec,
    /// Evaluates text as code.
    CodeEval,
    /// Fetches from the network.
    NetRead,
    /// Sends data over the network.
    NetWrite,
    /// Reads a file.
    FsRead,
    /// Lists a folder.
    FsList,
    /// Writes a file.
    FsWrite,
    /// Reads a database.
    DbRead,
    /// Changes a database.
    DbWrite,
    /// Reads an environment variable.
    EnvRead,
    /// Sets an environment variable.
    EnvWrite,
    /// Calls another agent.
    AgentCall,
    /// Only prints.
    Stdout,
}

impl Effect {
    /// Every effect, in the order that messages list them: those of high privilege first.
    pub const ALL: [Effect; 18] = [
        Effect::Payment,
        Effect::ChainWrite,
        Effect::CryptoSign,
        Effect::Physical,
        Effect::Delete,
        Effect::ProcExec,
        Effect::CodeEval,
        Effect::NetRead,
        Effect::NetWrite,
        Effect::FsRead,
        Effect::FsList,
        Effect::FsWrite,
        Effect::DbRead,
        Effect::DbWrite,
        Effect::EnvRead,
        Effect::EnvWrite,
        Effect::AgentCall,
        Effect::Stdout,
    ];

    /// The word that a policy and a bundle use.
    pub fn name(self) -> &'static str {
        match self {
            Effect::Payment => "payment",
            Effect::ChainWrite => "chain_write",
            Effect::CryptoSign => "crypto_sign",
            Effect::Physical => "physical",
            Effect::Delete => "delete",
            Effect::ProcExec => "proc_exec",
            Effect::CodeEval => "code_eval",
            Effect::NetRead => "net_read",
            Effect::NetWrite => "net_write",
            Effect::FsRead => "fs_read",
            Effect::FsList => "fs_list",
            Effect::FsWrite => "fs_write",
            Effect::DbRead => "db_read",
            Effect::DbWrite => "db_write",
            Effect::EnvRead => "env_read",
            Effect::EnvWrite => "env_write",
            Effect::AgentCall => "agent_call",
            Effect::Stdout => "stdout",
        }
    }

    /// The effect with this name, such as `net_write`.
    pub fn named(name: &str) -> Option<Effect> {
        Effect::ALL.into_iter().find(|effect| effect.name() == name)
    }

    /// The effects that an action declares. The compiler writes no other names into a bundle.
    pub fn declared_by(action: &Action) -> impl Iterator<Item = Effect> + '_ {
        action.effects.iter().filter_map(|name| Effect::named(name))
    }

    /// Whether an action with this effect needs a lease and fresh evidence, or a person's approval.
    pub fn is_high_privilege(self) -> bool {
        match self {
            Effect::Payment
            | Effect::ChainWrite
            | Effect::CryptoSign
            | Effect::Physical
            | Effect::Delete
            | Effect::ProcExec
            | Effect::CodeEval => true,
            Effect::NetRead
            | Effect::NetWrite
            | Effect::FsRead
            | Effect::FsList
            | Effect::FsWrite
            | Effect::DbRead
            | Effect::DbWrite
            | Effect::EnvRead
            | Effect::EnvWrite
            | Effect::AgentCall
            | Effect::Stdout => false,
        }
    }

    /// Whether `privilege low` is refused for an action with this effect.
    pub fn is_never_low_privilege(self) -> bool {
        matches!(
            self,
            Effect::Payment | Effect::ChainWrite | Effect::CryptoSign
        )
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Effects sort by name, so that a set of them prints in alphabetical order.
impl Ord for Effect {
    fn cmp(&self, other: &Effect) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl PartialOrd for Effect {
    fn partial_cmp(&self, other: &Effect) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
