//! `skillc test`.

use std::path::Path;

use skillguard_compiler::report::{cite, printable};
use skillguard_compiler::testing::run_tests;
use skillguard_compiler::{Disk, Severity};

use crate::arguments::Test;
use crate::policies::{analyze_file, find_skills, for_each, not_compiled};
use crate::terminal::{Color, CommandResult, Status, Terminal, count};

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

pub fn run(arguments: &Test, terminal: &mut Terminal) -> CommandResult {
    let mut tally = Tally::default();
    let status = for_each(
        &find_skills(&arguments.skills.path)?,
        terminal,
        |source, terminal| test(arguments, source, &mut tally, terminal),
    );
    terminal.line(format!("{} passed, {} failed", tally.passed, tally.failed));
    match &arguments.filter {
        Some(filter) if status == Status::Fine && tally.passed == 0 => {
            Err(format!("no test has {filter:?} in its name"))
        }
        _ => Ok(status),
    }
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
    terminal.line(printable(&format!(
        "{}: {}",
        source.display(),
        count(results.outcomes.len(), "test")
    )));
    let failed_before = tally.failed;
    for (test, failure) in &results.outcomes {
        let Some(failure) = failure else {
            tally.passed += 1;
            terminal.line(format!(
                "  {}   {}",
                terminal.paint(Color::Green, "ok"),
                printable(&test.name)
            ));
            continue;
        };
        tally.failed += 1;
        terminal.line(format!(
            "  {} {} ({})",
            terminal.paint(Color::Red, "FAIL"),
            printable(&test.name),
            cite(&analysis.sources, failure.at)
        ));
        failure
            .message
            .lines()
            .for_each(|line| terminal.line(format!("       {}", printable(line))));
    }
    if arguments.filter.is_none() {
        let seen = results.clauses - results.never_failed.len();
        terminal.line(format!(
            "  coverage: {seen} of {} seen to fail",
            count(results.clauses, "clause")
        ));
        for (at, id) in &results.never_failed {
            terminal.line(format!(
                "    never failed: {} ({})",
                printable(id),
                cite(&analysis.sources, *at)
            ));
        }
    }
    Ok(Status::fine_if(
        tally.failed == failed_before && analysis.policy().is_some(),
    ))
}
