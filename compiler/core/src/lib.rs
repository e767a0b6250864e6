//! The Skillguard compiler: [`analyze`] takes a policy through schemas, checking, lowering and
//! proofs. Files reach it only through [`Files`].
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod analysis;
mod check;
mod code;
mod conformance;
mod diagnostic;
pub mod diff;
mod disk;
mod effect;
mod files;
mod graph;
mod import;
pub mod index;
mod lease;
mod lint;
mod parallel;
mod prove;
pub mod repair;
pub mod report;
mod request;
pub mod schema;
pub mod testing;
mod text;
pub mod types;

pub use analysis::{Analysis, Options, analyze};
pub use check::OPERATOR_LEASE;
pub use code::Code;
pub use conformance::{Conformance, conformance};
pub use diagnostic::{Counterexample, Diagnostic, Edit, Fix, Severity, closest};
pub use disk::{Disk, SKIPPED_FOLDERS};
pub use effect::Effect;
pub use files::{
    FileId, Files, Location, Overlay, POLICY_FILE, ReadError, SourceFile, Sources, normalize,
};
pub use graph::mermaid;
pub use import::import;
pub use lint::ProofCache;
pub use parallel::map_in_parallel;
pub use text::decode;

#[deprecated = "use `Effect::ALL`, or `Effect::ALL.map(Effect::name)`"]
pub const EFFECTS: [&str; 18] = {
    let mut names = [""; 18];
    let mut position = 0;
    while position < names.len() {
        names[position] = Effect::ALL[position].name();
        position += 1;
    }
    names
};

#[deprecated = "use `Effect::is_high_privilege`"]
#[allow(deprecated)]
pub const HIGH_PRIVILEGE_EFFECTS: &[&str] = EFFECTS.split_at(7).0;
