//!
//! [`decide_json`] takes a request as JSON. [`decide`] and [`decide_lazily`] take one that is built in Rust.
#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

extern crate alloc;

#[allow(dead_code, unused_imports)]
mod engine;
#[allow(dead_code)]
#[rustfmt::skip]
mod fields;
#[rustfmt::skip]
pub mod request;
#[allow(unused_imports, unused_variables, unreachable_code, clippy::all)]
#[rustfmt::skip]
mod rules;
mod typed;

use alloc::string::String;

pub use engine::{Decision, Failure, Verdict};
pub use request::Request;
pub use typed::{Json, MessageType};

/// Decides a request that is built in Rust.
#[inline]
pub fn decide<'a>(request: &'a Request<'a>) -> Decision {
    let mut decision = Decision::default();
    engine::judge(&rules::Policy, request, &mut decision);
    decision
}

/// Decides as [`decide`] does, and writes no reason until one is asked for.
#[inline]
pub fn decide_lazily<'a>(request: &'a Request<'a>) -> LazyDecision<'a> {
    let (verdict, memory) = engine::judge_quietly(&rules::Policy, request);
    LazyDecision { verdict, memory, request }
}

/// A decision that has not written its reasons.
#[derive(Clone, Debug)]
pub struct LazyDecision<'a> {
    verdict: Verdict,
    memory: String,
    request: &'a Request<'a>,
}

impl LazyDecision<'_> {
    /// The strictest verdict of any failure, or `Allow` if there is none.
    #[inline]
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The JSON to send as `memory` with the next request, if the policy has phases or limits.
    pub fn memory(&self) -> Option<&str> {
        Some(self.memory.as_str()).filter(|json| !json.is_empty())
    }

    /// The same decision, with its failures and its open holes. The request is decided again.
    pub fn explain(&self) -> Decision {
        decide(self.request)
    }
}

/// Decides a request that is given as JSON, and returns the decision as JSON.
pub fn decide_json(request: &[u8]) -> String {
    #[cfg(feature = "std")]
    {
        thread_local!(static EVALUATOR: core::cell::RefCell<Evaluator> = Default::default());
        if let Ok(decision) = EVALUATOR.try_with(|evaluator| evaluator.borrow_mut().decide_json(request).1.into()) {
            return decision;
        }
    }
    Evaluator::new().decide_json(request).1.into()
}

/// Decides requests that are given as JSON, and reuses its buffers.
#[derive(Clone)]
pub struct Evaluator(engine::Engine);

impl Evaluator {
    /// Makes the policy's look-up tables.
    pub fn new() -> Evaluator {
        let mut engine = engine::Engine::default();
        for (parent, key, read_whole) in fields::FIELDS {
            engine.add_field(*parent, key, *read_whole);
        }
        fields::ACTIONS.iter().for_each(|name| engine.add_action(name));
        Evaluator(engine)
    }

    /// Decides a request.
    pub fn decide<'a>(&'a mut self, request: &'a [u8]) -> &'a Decision {
        self.0.decide(&rules::Policy, request, false).0
    }

    /// Also returns the decision as JSON.
    pub fn decide_json<'a>(&'a mut self, request: &'a [u8]) -> (&'a Decision, &'a str) {
        self.0.decide(&rules::Policy, request, true)
    }
}

impl Default for Evaluator {
    fn default() -> Evaluator {
        Evaluator::new()
    }
}
