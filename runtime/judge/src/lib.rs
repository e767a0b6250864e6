//! The one decision step: from policies, calls, facts and memory to a verdict, its reasons and the
//! next memory. It reads no file, clock or network, and it runs nothing.
//!
//! The hook, `skillc run`, the MCP proxy, the gate and a policy's tests all do the same three things:
//!
//! 1. Gather a [`Request`] for each call or message, and the [`Memory`] of each skill.
//! 2. Call [`decide`].
//! 3. On `allow`, store the next memory. On `confirm`, store the [`Share`]s that the calls reserve
//!    while they wait, and count them through a [`Progress`] once they have had their yes.
//!
//! A host that sees a call end also has the moves that wait for it made, with [`settle`].
//!
//! The calls come from [`matching`], which fits observed operations to a policy's bindings. Before
//! that, [`protection`] refuses the operations that would change what is enforced.
//!
//! A [`guard`] takes all these steps, for a program that runs an agent in its own process.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod call;
mod decide;
mod decision;
pub mod guard;
mod host_facts;
pub mod json;
mod lease;
pub mod matching;
mod memory;
mod policy;
mod project;
pub mod protection;
mod request;
mod results;

pub use call::{Call, Certainty, LOCAL_SENDER, check_call_count};
pub use decide::{UNRESOLVED, decide};
pub use decision::{MissingLease, Reason, RequestDecision, SequenceDecision, advice_on_refusal};
pub use host_facts::{HostFacts, LOCAL_SESSION, reads_sources};
pub use lease::Lease;
pub use memory::{Memory, Record, Share, charge, shares};
pub use policy::PreparedPolicy;
pub use project::{checkout_of, project_of};
pub use request::{Approved, HoleAnswers, Request, State};
pub use results::{Progress, settle, take_result};
