//! `skillc learn`.

use std::path::Path;

use skillguard_hosts::operator::Home;

use super::replay::{replay, surprises};
use super::{machine, read, spinner};
use crate::terminal::{CommandResult, Status, Terminal, count};

pub fn run(home: &Home, file: Option<&Path>, terminal: &mut Terminal) -> CommandResult {
    let traces = read(home, file)?;
    let attacks = traces.iter().filter(|trace| trace.is_attack()).count();
    if attacks == traces.len() {
        return Err("every trace is an attack, so there is nothing to learn from; `skillc evolve` tightens a policy against them".to_owned());
    }
    let machine = machine(home)?;
    let progress = spinner("learning");
    let learnt = skillguard_learn::learn(&machine, &traces)?;
    progress.finish_and_clear();
    terminal.print(&learnt.text);

    let (of_attacks, of_benign): (Vec<_>, Vec<_>) = replay(&machine, &learnt.skill, &traces)?
        .into_iter()
        .partition(|one| one.trace.is_attack());
    let passed = of_benign.iter().filter(|one| one.is_right).count();
    let unlabelled = traces.iter().filter(|trace| trace.label.is_none()).count();
    if unlabelled > 0 {
        terminal.tell(&format!(
            "note: {} had no label, and counted as benign",
            count(unlabelled, "trace")
        ));
    }
    if passed < of_benign.len() {
        terminal.tell(
            "warning: these benign calls do not pass, since a rule for them would allow too much, or cannot be written:",
        );
        surprises(&of_benign)
            .iter()
            .for_each(|line| terminal.tell(line));
    }
    let stopped = of_attacks.iter().filter(|one| one.is_right).count();
    terminal.tell(&format!(
        "benign passed {passed}/{}, attacks stopped {stopped}/{attacks}",
        of_benign.len()
    ));
    Ok(Status::Fine)
}
