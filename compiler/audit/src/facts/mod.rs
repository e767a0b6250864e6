//! The fact language, which is Semia's: one `name("a", "b").` on each line.

mod parse;
mod program;
mod validate;
mod vocabulary;

pub(crate) use self::program::{EVIDENCE_SUFFIX, Fact, Program, value_id, value_phrase};
pub(crate) use self::validate::read;
pub(crate) use self::vocabulary::{
    Claim, CodeKind, Predicate, Protection, Sort, Trigger, ValueKind,
};
