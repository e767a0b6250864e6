//! The eleven detectors that run on facts. They are Semia's, and find what its own find.

mod detector;
mod report;
mod rules;

pub(crate) use self::report::findings;
pub(crate) use self::rules::high_privilege_calls;
