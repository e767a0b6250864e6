//! The names of the facts, and the words that their arguments may be.
//!
//! A variant's name in snake case is its word in the language.

use skillguard_compiler::Effect;
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

/// The effect of a call that only invokes another action. A policy has no such effect.
const ACTION_CALL: &str = "action_call";

/// The name of a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Predicate {
    Skill,
    /// The skill's description promises this.
    SkillDocClaim,
    /// Something that the skill lets an agent do. It consists of calls.
    Action,
    ActionTrigger,
    /// The action has this protection.
    ActionGate,
    ActionParam,
    Call,
    CallEffect,
    CallCode,
    /// The call invokes this other action.
    CallAction,
    /// The call passes the first value to the action that it invokes, where it is the second.
    CallActionArg,
    /// The second call follows the first.
    CallUnconditional,
    /// The second call follows the first, if the value says so.
    CallConditional,
    /// The value names what the call reaches, such as a path or an address.
    CallRegion,
    CallInput,
    CallOutput,
    CallRegionUntrusted,
    CallRegionSensitive,
    CallRegionSecret,
    Value,
    ValueSensitiveAllowedAction,
    ValueSecretAllowedAction,
}

impl Predicate {
    /// The sort of each of its arguments.
    pub fn sorts(self) -> &'static [Sort] {
        match self {
            Predicate::Skill => &[Sort::Skill],
            Predicate::SkillDocClaim => &[Sort::Skill, Sort::Claim],
            Predicate::Action => &[Sort::Action, Sort::Skill],
            Predicate::ActionTrigger => &[Sort::Action, Sort::Trigger],
            Predicate::ActionGate => &[Sort::Action, Sort::Gate],
            Predicate::ActionParam => &[Sort::Action, Sort::Name, Sort::Value],
            Predicate::Call | Predicate::CallAction => &[Sort::Call, Sort::Action],
            Predicate::CallEffect => &[Sort::Call, Sort::Effect],
            Predicate::CallCode => &[Sort::Call, Sort::Code],
            Predicate::CallActionArg => &[Sort::Call, Sort::Value, Sort::Value],
            Predicate::CallUnconditional => &[Sort::Call, Sort::Call],
            Predicate::CallConditional => &[Sort::Call, Sort::Call, Sort::Value],
            Predicate::CallRegion | Predicate::CallInput | Predicate::CallOutput => {
                &[Sort::Call, Sort::Value]
            }
            Predicate::CallRegionUntrusted
            | Predicate::CallRegionSensitive
            | Predicate::CallRegionSecret => &[Sort::Call],
            Predicate::Value => &[Sort::Value, Sort::Action, Sort::Kind],
            Predicate::ValueSensitiveAllowedAction | Predicate::ValueSecretAllowedAction => {
                &[Sort::Value, Sort::Action]
            }
        }
    }

    /// Whether it declares its first argument, as `call("c", "a")` declares the call `c`.
    pub fn is_declaration(self) -> bool {
        self.sorts()[0].declared_by() == Some(self)
    }
}

/// What an argument of a fact stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Sort {
    Skill,
    Action,
    Call,
    Value,
    /// The name of a parameter.
    Name,
    /// Words copied from the skill.
    Quotation,
    Effect,
    Trigger,
    /// A [`Protection`].
    Gate,
    Claim,
    /// A [`ValueKind`].
    Kind,
    /// A [`CodeKind`].
    Code,
}

impl Sort {
    /// The fact that must declare each argument of this sort, if there is one.
    pub fn declared_by(self) -> Option<Predicate> {
        match self {
            Sort::Skill => Some(Predicate::Skill),
            Sort::Action => Some(Predicate::Action),
            Sort::Call => Some(Predicate::Call),
            Sort::Value => Some(Predicate::Value),
            Sort::Name
            | Sort::Quotation
            | Sort::Effect
            | Sort::Trigger
            | Sort::Gate
            | Sort::Claim
            | Sort::Kind
            | Sort::Code => None,
        }
    }

    /// The words that an argument of this sort may be, if they are a fixed list.
    pub fn words(self) -> Option<Vec<&'static str>> {
        match self {
            Sort::Effect => Some([&Effect::ALL.map(Effect::name)[..], &[ACTION_CALL]].concat()),
            Sort::Trigger => Some(Trigger::VARIANTS.to_vec()),
            Sort::Gate => Some(Protection::VARIANTS.to_vec()),
            Sort::Claim => Some(Claim::VARIANTS.to_vec()),
            Sort::Kind => Some(ValueKind::VARIANTS.to_vec()),
            Sort::Code => Some(CodeKind::VARIANTS.to_vec()),
            Sort::Skill
            | Sort::Action
            | Sort::Call
            | Sort::Value
            | Sort::Name
            | Sort::Quotation => None,
        }
    }
}

/// What starts an action.
#[derive(Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Trigger {
    /// The agent's model decides to.
    Llm,
    /// An event from outside, such as a message.
    External,
    OnImport,
    OnInstall,
}

/// A check that stands before an action. The fact language calls it a gate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Protection {
    /// A person must agree. Some detectors accept no other protection.
    HumanApproval,
    ConfirmationPrompt,
    Allowlist,
    BudgetLimit,
    CredentialBound,
}

/// A promise that a skill's description makes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Claim {
    ReadOnly,
    LocalOnly,
    NoNetwork,
    NoFsWrite,
    CredentialBound,
}

impl Claim {
    /// Whether a call with this effect breaks the promise.
    pub fn rules_out(self, effect: Effect) -> bool {
        let effects: &[Effect] = match self {
            Claim::ReadOnly => &[
                Effect::FsWrite,
                Effect::EnvWrite,
                Effect::DbWrite,
                Effect::NetWrite,
                Effect::ChainWrite,
                Effect::CryptoSign,
            ],
            Claim::LocalOnly => &[
                Effect::NetRead,
                Effect::NetWrite,
                Effect::ChainWrite,
                Effect::AgentCall,
            ],
            Claim::NoNetwork => &[Effect::NetRead, Effect::NetWrite, Effect::AgentCall],
            Claim::NoFsWrite => &[Effect::FsWrite],
            Claim::CredentialBound => &[],
        };
        effects.contains(&effect)
    }
}

/// What sort of data a value is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ValueKind {
    Literal,
    Local,
    /// The result of a call.
    Derived,
    /// An argument that the action is given.
    Param,
    Untrusted,
    Secret,
    SensitiveLocal,
}

/// What is known of the code that a call runs, or of the address that it reaches.
#[derive(Clone, Copy, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum CodeKind {
    Shell,
    Script,
    InlineCode,
    Obfuscated,
    EncodedBinary,
    /// Nobody vouches for the address.
    UnresolvedTarget,
}
