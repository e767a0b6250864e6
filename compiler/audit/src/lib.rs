//! Finds what a skill can do that no policy covers. Nothing of the skill is ever run.
//!
//! The work has these steps, and each module uses only those above it:
//!
//! | module | step |
//! |---|---|
//! | `skill` | reads the skill's files |
//! | `sample_machine` | the made-up machine on which commands are read |
//! | `facts` | the fact language, which is Semia's |
//! | `finding` | what is reported about a call |
//! | `conduct` | what the words of a command or a request tell of it |
//! | `manual` | finds the commands and the sentences of the Markdown pages |
//! | `lift` | finds the calls in the pages and the scripts; `model` asks a model for facts instead |
//! | `protection` | matches each call with the actions of the policy |
//! | `translate` | states the calls and their protections as facts |
//! | `detect` | runs the detectors over the facts, in Datalog |
//! | `gaps` | reports the calls that the policy misses, or describes wrongly |
//! | `audit` | runs all of these in order |
//! | `coverage` | judges each documented command under the policy |
//! | `draft` | writes a first policy from the commands and the scripts |
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod audit;
mod conduct;
mod coverage;
mod detect;
mod draft;
mod facts;
mod finding;
mod gaps;
mod lift;
mod manual;
mod model;
mod protection;
mod sample_machine;
mod skill;
mod translate;

pub use self::audit::{Audit, Lifter, Score, audit};
pub use self::coverage::{CoveredCommand, coverage};
pub use self::draft::{Draft, draft};
pub use self::finding::Finding;
pub use self::model::AskModel;
pub use self::skill::{find_skills, skill_file};
