//! `skillc test`: runs the tests that are written in each policy.

use std::path::Path;

use skillguard_compiler::report::{cite, printable};
use skillguard_compiler::testing::{TestResults, run_tests};
use skillguard_compiler::{Disk, Severity, Sources};

use crate::arguments::Test;
use crate::policies::{analyze_file, find_all_skills, for_each, not_compiled};
use crate::terminal::{Color, CommandResult, Status, Terminal, count};

/// The tests of all the skills so far.
#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

pub fn run(arguments: &Test, terminal: &mut Terminal) -> CommandResult {
    let mut tally = Tally::default();
    let sources = find_all_skills(&arguments.skills.path)?;
    let status = for_each(&sources, terminal, |source, terminal| {
        test(arguments, source, &mut tally, terminal)
    });
    terminal.line(format!("{} passed, {} failed", tally.passed, tally.failed));
    if let Some(filter) = &arguments.filter
        && status == Status::Fine
        && tally.passed == 0
    {
        return Err(format!("no test has {filter:?} in its name"));
    }
    Ok(status)
}

fn test(
    arguments: &Test,
    source: &Path,
    tally: &mut Tally,
    terminal: &mut Terminal,
) -> CommandResult {
    let analysis = analyze_file(source, &arguments.skills.params.options())?;
    terminal.diagnostics(&analysis, Severity::Error);
    let filter = arguments.filter.as_deref().unwrap_or("");
    let Some(results) = run_tests(&analysis, &Disk, |test| test.name.contains(filter)) else {
        terminal.tell(&not_compiled(&analysis));
        return Ok(Status::Findings);
    };
    let tests = count(results.outcomes.len(), "test");
    terminal.line(printable(&format!("{}: {tests}", source.display())));
    let failed = show_tests(&results, &analysis.sources, terminal);
    tally.failed += failed;
    tally.passed += results.outcomes.len() - failed;
    // The coverage of only some of the tests would mislead.
    if arguments.filter.is_none() {
        show_coverage(&results, &analysis.sources, terminal);
    }
    // A policy that is proved unsafe fails, even if its tests pass.
    Ok(Status::fine_if(failed == 0 && analysis.policy().is_some()))
}

/// Prints how each test went, and returns how many failed.
fn show_tests(results: &TestResults<'_>, sources: &Sources, terminal: &mut Terminal) -> usize {
    let ok = terminal.paint(Color::Green, "ok");
    let fail = terminal.paint(Color::Red, "FAIL");
    let mut failed = 0;
    for (test, failure) in &results.outcomes {
        let name = printable(&test.name);
        let Some(failure) = failure else {
            terminal.line(format!("  {ok}   {name}"));
            continue;
        };
        failed += 1;
        terminal.line(format!("  {fail} {name} ({})", cite(sources, failure.at)));
        for line in failure.message.lines() {
            terminal.line(format!("       {}", printable(line)));
        }
    }
    failed
}

/// Prints how many clauses some test made fail, and names the others.
fn show_coverage(results: &TestResults<'_>, sources: &Sources, terminal: &mut Terminal) {
    let seen = results.clauses - results.never_failed.len();
    let clauses = count(results.clauses, "clause");
    terminal.line(format!("  coverage: {seen} of {clauses} seen to fail"));
    for (at, id) in &results.never_failed {
        let place = cite(sources, *at);
        terminal.line(format!("    never failed: {} ({place})", printable(id)));
    }
}
