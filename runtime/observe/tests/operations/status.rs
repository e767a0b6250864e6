//! Which commands have surely succeeded if the whole line has.

use crate::support::{check_all, observe, runs_of_p};

fn p_decides_status(line: &str) -> bool {
    let observation = observe(line);
    let (operation, _) = runs_of_p(&observation).last().unwrap();
    operation.setting.decides_status
}

#[test]
fn the_commands_of_a_last_chain_of_ands_decide() {
    let lines = ["q; p", "p && q", "q | p", "{ q; (p); }", "! ! p", "sudo p"];
    check_all(p_decides_status, true, &lines);
}

#[test]
fn a_command_that_may_fail_unseen_does_not() {
    let lines = [
        "p; q",
        "p || q",
        "p | q",
        "! p",
        "p &",
        "q && exit; p",
        "$X; p",
        "q | xargs p",
        "setsid p",
        "bash -c 'p; q'",
    ];
    check_all(p_decides_status, false, &lines);
}
