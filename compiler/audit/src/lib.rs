//! Finds what a skill can do that no policy covers. Nothing of the skill is ever run.
//!
//! The work has these steps, and each module uses only those above it:
//!
//! | module | step |
//! |---|---|
//! | `skill` | reads the skill's files |
//! | `facts` | the fact language, which is Semia's |
//! | `finding` | what is reported about a call |
//! | `lift` | finds the calls in the files; `model` asks a model for facts instead |
//! | `coverage` | matches each call with the actions of the policy |
//! | `translate` | states the calls and their protections as facts |
//! | `detect` | runs the detectors over the facts, in Datalog |
//! | `gaps` | reports the calls that the policy misses, or describes wrongly |
//! | `audit` | runs all of these in order |
//! | `draft` | writes a first policy from the calls |
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod audit;
mod coverage;
mod detect;
mod draft;
mod facts;
mod finding;
mod gaps;
mod lift;
mod model;
mod skill;
mod translate;

pub use self::audit::{Audit, Guarded, Lifter, Score, audit, guarded_calls};
pub use self::draft::draft;
pub use self::finding::Finding;
pub use self::model::AskModel;
pub use self::skill::{find_skills, skill_file};
