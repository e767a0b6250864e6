//! Traces that are replayed again and again.

use skillguard_hosts::operator::Skill;
use skillguard_hosts::replay::{Machine, ObservedCall, ObservedTrace, Outcome, Replayer};
use skillguard_hosts::trace::{Trace, TracedCall};
use skillguard_judge::matching::Roots;

/// Traces, each with what its calls do.
pub(crate) struct Corpus<'a> {
    pub machine: &'a Machine,
    pub traces: Vec<Trace>,
    pub observed: Vec<ObservedTrace>,
}

/// One call, as some policy has judged it.
pub(crate) struct Judged<'a> {
    /// The positions of its trace, and of the call in that.
    pub at: (usize, usize),
    pub traced: &'a TracedCall,
    pub observed: &'a ObservedCall,
    pub roots: &'a Roots,
    pub outcome: Outcome,
}

impl<'a> Corpus<'a> {
    pub fn new(machine: &'a Machine, traces: Vec<Trace>) -> Corpus<'a> {
        Corpus {
            machine,
            observed: traces.iter().map(|trace| machine.observe(trace)).collect(),
            traces,
        }
    }

    /// Every call, but for those that the hook blocks under any policy.
    pub fn judge(&self, skill: &Skill) -> Result<Vec<Judged<'_>>, String> {
        let replayer = Replayer::new(self.machine, skill)?;
        let mut all = Vec::new();
        for (position, (trace, observed)) in self.traces.iter().zip(&self.observed).enumerate() {
            for (index, outcome) in replayer.replay(observed).into_iter().enumerate() {
                if let Ok(call) = &observed.calls[index] {
                    all.push(Judged {
                        at: (position, index),
                        traced: &trace.calls[index],
                        observed: call,
                        roots: &observed.roots,
                        outcome,
                    });
                }
            }
        }
        Ok(all)
    }
}
