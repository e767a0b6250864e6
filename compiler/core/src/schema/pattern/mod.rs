//! Compiles a JSON Schema's `pattern` to the table that the evaluator runs.
//!
//! `syntax` spells the expression for `regex-automata`, which makes the automata. `table` joins
//! them, and writes them out.

mod syntax;
mod table;

use std::sync::OnceLock;

use skillguard_format::shape::Pattern;

/// A longer expression is not compiled.
const MAX_SOURCE_BYTES: usize = 4096;

/// A pattern that is compiled when it is first needed. Those of the state never are.
#[derive(Clone, Debug)]
pub(super) struct LazyPattern {
    source: String,
    compiled: OnceLock<Option<Pattern>>,
}

impl LazyPattern {
    pub fn new(source: &str) -> LazyPattern {
        LazyPattern {
            source: source.to_owned(),
            compiled: OnceLock::new(),
        }
    }

    /// `None` if the expression is not valid, is too large, or needs more than an automaton can do.
    pub fn compiled(&self) -> Option<&Pattern> {
        let compile = || {
            if self.source.len() > MAX_SOURCE_BYTES {
                return None;
            }
            Some(Pattern {
                source: self.source.clone(),
                table: table::of(&syntax::translate(&self.source)?)?,
            })
        };
        self.compiled.get_or_init(compile).as_ref()
    }
}
