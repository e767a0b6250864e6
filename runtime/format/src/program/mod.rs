//! A policy as straight-line steps, each one call into the evaluator's core.
//!
//! The interpreter walks these steps, the Rust and WASM back ends translate them one for one, and the
//! prover reasons about their tests. That is why all four agree.

mod fields;
mod lower;
mod next_memory;
mod operand;
mod preconditions;
mod reason;
mod routine;
mod test;

use skillguard_core::{Field, TimeForm, Verdict};

use crate::bundle::When;

pub use fields::{FieldEntry, Fields};
pub use lower::{ClauseTests, Lowering};
pub use operand::{Constant, Operand};
pub use preconditions::Precondition;
pub use routine::routines;
pub(crate) use test::is_among;
pub use test::{Predicate, Relation, Seconds, Test};

/// What a policy's routines refer to.
pub struct Layout {
    /// The places in a request that the routines read.
    pub fields: Fields,
    pub action_names: Vec<String>,
    /// Whether the policy has phases or limits.
    pub remembers: bool,
}

/// A whole policy, ready to be run.
pub struct Program {
    pub layout: Layout,
    /// The lists of steps, in the order of [`routines`].
    pub routines: Vec<Vec<Step>>,
}

/// One instruction. A failure's reason is put together by the `Say` steps that follow its `Fail`.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The source of the steps that follow, for a reader of generated code.
    Comment(String),
    If {
        test: Test,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    /// Ends the routine.
    Stop,
    /// Starts a failure of the clause `id`.
    Fail {
        verdict: Verdict,
        id: String,
    },
    /// Starts a denial that an answer to a hole may lift.
    FailUnanswered {
        id: String,
    },
    Say(String),
    SayValue(Operand),
    /// Says how old a timestamp is.
    SayAge(Operand, TimeForm),
    /// Says how much of a counter was used within the window.
    SayUsed {
        by: Option<Operand>,
        counter: String,
        window_ms: u64,
    },
    /// Says the first key of the object that is not among the known ones.
    SayStrayKey(Operand, Vec<Constant>),
    /// Lists the hole as open, unless `field` holds its answer.
    Ask {
        field: Field,
        hole: String,
    },
    /// Puts a phase into the next memory, or makes it wait for a result.
    SetPhase {
        by: Option<Operand>,
        phase: Operand,
        when: When,
    },
    /// Ends the pending moves that wait for this result.
    Settle,
    /// Adds the amount to a counter of the next memory, and drops the entries older than `keep_ms`.
    Charge {
        by: Option<Operand>,
        counter: String,
        keep_ms: u64,
        amount: Operand,
    },
    /// Writes the next memory. `initial` is the policy's first phase, if it has phases.
    FinishMemory {
        initial: String,
    },
}
