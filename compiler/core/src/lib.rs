//! The Skillguard compiler: [`analyze`] takes a policy through schemas, checking, lowering and
//! proofs. Files reach it only through [`Files`].
//!
//! The stages are `schema` (types), `check` (names and types, lowered to a policy) and `lint` (the
//! findings that take a proof, which `prove` supplies). [`diff`] and [`conformance()`] put other
//! questions to the same prover, and [`report`] writes the diagnostics out.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod analysis;
mod assertion;
mod built_in;
mod check;
mod code;
mod conformance;
mod diagnostic;
pub mod diff;
mod disk;
mod effect;
mod files;
mod graph;
mod guess;
mod import;
pub mod index;
mod json;
mod lease;
mod lint;
mod parallel;
mod prove;
pub mod repair;
pub mod report;
mod request;
pub mod schema;
mod search;
pub mod testing;
mod text;
pub mod types;

pub use analysis::{Analysis, Options, analyze, sample_requests};
pub use built_in::BuiltIn;
pub use check::OPERATOR_LEASE;
pub use code::Code;
pub use conformance::{Conformance, conformance};
pub use diagnostic::{Counterexample, Diagnostic, Edit, Fix, Severity, closest};
pub use disk::{Disk, SKIPPED_FOLDERS, is_skipped_folder};
pub use effect::Effect;
pub use files::{
    FileId, Files, Location, Overlay, POLICY_FILE, ReadError, SourceFile, Sources, normalize,
};
pub use graph::{PhaseEdge, PhaseGraph, mermaid};
pub use import::import;
pub use json::json_depth;
pub use lint::{ProofCache, Sample};
pub use parallel::map_in_parallel;
pub use search::{behind_linked_folder, linked_skills};
pub use text::decode;
