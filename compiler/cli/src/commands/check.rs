//! `skillc check`: reports each skill's diagnostics, and with `--fix` applies the automatic fixes.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_compiler::repair::repair;
use skillguard_compiler::{
    Analysis, Disk, FileId, Options, Severity, behind_linked_folder, map_in_parallel, report,
};

use crate::arguments::{Check, ReportFormat};
use crate::output_folder::rewrite;
use crate::policies::{analyze_file, find_all_skills, unreadable};
use crate::terminal::{CommandResult, Status, Terminal, count};

/// How many skills are analysed in parallel before their results are shown.
const BATCH_SIZE: usize = 32;

pub fn run(arguments: &Check, terminal: &mut Terminal) -> CommandResult {
    let options = arguments.skills.params.options();
    let sources = find_all_skills(&arguments.skills.path)?;
    let mut results = Results {
        arguments,
        entries: Vec::new(),
        unchecked: Vec::new(),
        status: Status::Fine,
    };
    if arguments.fix {
        // A fix may change a file that the next skill imports, so the skills take turns.
        for source in &sources {
            let analysis =
                fix(source, &options, terminal).and_then(|()| analyze_file(source, &options));
            results.add(analysis, terminal);
        }
    } else {
        for batch in sources.chunks(BATCH_SIZE) {
            for analysis in map_in_parallel(batch.iter(), |source| analyze_file(source, &options)) {
                results.add(analysis, terminal);
            }
        }
    }
    Ok(results.finish(terminal))
}

/// The results so far. A person is shown each at once; JSON and SARIF are one document at the end.
struct Results<'a> {
    arguments: &'a Check,
    /// The diagnostics for that document.
    entries: Vec<Value>,
    /// Why each skill that could not be checked could not.
    unchecked: Vec<String>,
    /// The worst of any skill.
    status: Status,
}

impl Results<'_> {
    fn add(&mut self, analysis: CommandResult<Analysis>, terminal: &mut Terminal) {
        let status = match analysis {
            Ok(analysis) => self.add_analysis(&analysis, terminal),
            Err(why) => {
                let status = terminal.give_up(&why);
                self.unchecked.push(why);
                status
            }
        };
        self.status = self.status.max(status);
    }

    fn add_analysis(&mut self, analysis: &Analysis, terminal: &mut Terminal) -> Status {
        let passes = passes(analysis, self.arguments.deny_warnings);
        let diagnostics = analysis.diagnostics.iter();
        let sources = &analysis.sources;
        match self.arguments.format {
            ReportFormat::Human => {
                terminal.diagnostics(analysis, Severity::Note);
                terminal.tell(&Summary::of(analysis).line(if passes { "ok" } else { "failed" }));
            }
            ReportFormat::Json => {
                let entries = diagnostics.map(|found| report::json(found, sources));
                self.entries.extend(entries);
            }
            ReportFormat::Sarif => {
                let entries = diagnostics.map(|found| report::sarif_result(found, sources));
                self.entries.extend(entries);
            }
        }
        Status::fine_if(passes)
    }

    fn finish(self, terminal: &mut Terminal) -> Status {
        match self.arguments.format {
            ReportFormat::Human => {}
            ReportFormat::Json => {
                let mut document = json!({"diagnostics": self.entries});
                if !self.unchecked.is_empty() {
                    document["unchecked"] = json!(self.unchecked);
                }
                terminal.json(&document);
            }
            ReportFormat::Sarif => terminal.json(&report::sarif_log(self.entries, &self.unchecked)),
        }
        self.status
    }
}

fn fix(source: &Path, options: &Options<'_>, terminal: &mut Terminal) -> CommandResult<()> {
    let repair = repair(&behind_linked_folder(source), &Disk, options)
        .map_err(|why| unreadable(source, why))?;
    for (path, text) in &repair.files {
        rewrite(path, text)?;
    }
    for title in &repair.applied {
        terminal.tell(&format!("fixed {title}"));
    }
    for title in &repair.withheld {
        let why = "`diff` could not prove that this leaves the policy no looser";
        terminal.tell(&format!("not fixed {title}; {why}"));
    }
    Ok(())
}

/// Whether the file has no error, and with `deny_warnings` no warning either.
pub fn passes(analysis: &Analysis, deny_warnings: bool) -> bool {
    let is_sound_library = analysis.is_library && analysis.count(Severity::Error) == 0;
    let fails_on_warning = deny_warnings && analysis.count(Severity::Warning) > 0;
    (analysis.policy().is_some() || is_sound_library) && !fails_on_warning
}

/// What the last line about one file says, apart from the result.
pub struct Summary {
    path: PathBuf,
    /// Such as "1 action, 2 warnings".
    counts: String,
}

impl Summary {
    pub fn of(analysis: &Analysis) -> Summary {
        let mut counts = vec![count(analysis.outline.actions.len(), "action")];
        for severity in [Severity::Error, Severity::Warning] {
            let number = analysis.count(severity);
            if number > 0 {
                counts.push(count(number, severity.name()));
            }
        }
        Summary {
            path: analysis.sources[FileId::MAIN].path.clone(),
            counts: counts.join(", "),
        }
    }

    /// The line, such as "policy.skillguard: ok (1 action, 2 warnings)".
    pub fn line(&self, result: &str) -> String {
        format!("{}: {result} ({})", self.path.display(), self.counts)
    }
}
