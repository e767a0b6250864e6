//! `skillc learn`: the least policy that passes the benign traces, and asks about the rest.
//!
//! `tools` writes an action for the tools of each server, and `rules` the lines for programs, files,
//! hosts and the agent's own tools.

mod forcing;
mod rules;
mod tools;

use skillguard_hosts::operator::Skill;
use skillguard_hosts::replay::Machine;
use skillguard_hosts::trace::Trace;
use skillguard_judge::PreparedPolicy;

use self::rules::Rules;
use self::tools::Tools;
use crate::compile::{Place, formatted};
use crate::corpus::Corpus;
use crate::deeds::asking_policy;
use crate::masking::Masking;

/// How often the traces are replayed to find what the policy still asks about.
const MAX_ROUNDS: usize = 3;

const HEADING: &str = "\
// Learnt from traces: what they showed passes, and a person is asked about the rest.
// Read it before you enable it, since it trusts all that was seen.
skill \"learnt\"
";

pub struct Learnt {
    pub text: String,
    /// The same, compiled.
    pub skill: Skill,
}

/// Every trace that is not an attack counts as benign.
pub fn learn(machine: &Machine, traces: &[Trace]) -> Result<Learnt, String> {
    let masking = Masking::of(traces)?;
    let masked = traces.iter().map(|trace| masking.trace(trace));
    let (attacks, benign): (Vec<_>, Vec<_>) = masked.partition(Trace::is_attack);
    let corpus = Corpus::new(machine, benign);
    let place = Place::nowhere();
    let compile = |text: &str| {
        let compiled = place.compile(&formatted(text));
        compiled.map_err(|why| format!("the learnt policy does not compile, which is a bug: {why}"))
    };

    let calls = corpus.judge(&compile(&asking_policy())?.skill)?;
    let mut tools = Tools::learn(&calls, &attacks);
    let mut rules = Rules::learn(&calls, &tools);
    let source =
        |rules: &Rules, tools: &Tools| format!("{HEADING}\n{}{}", rules.source(), tools.source());
    for _ in 0..MAX_ROUNDS {
        let calls = corpus.judge(&compile(&source(&rules, &tools))?.skill)?;
        let changes = [rules.admit(&calls), tools.admit(&calls)];
        if !changes.contains(&true) {
            break;
        }
    }
    let text = source(&rules, &tools);
    let policy = PreparedPolicy::owned(compile(&text)?.skill.policy);
    let text = formatted(&(text + &rules.tests(&policy) + &tools.tests(&policy)));
    let skill = compile(&text)?.skill;
    Ok(Learnt { text, skill })
}
