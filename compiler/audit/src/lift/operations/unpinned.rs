//! Finds the commands that fetch code to run, and name no version of it.

use skillguard_observe::{Kind, Lookup, Run, Word};

use super::{Context, Form, Usage};
use crate::conduct::{is_builder, unpinned_package};
use crate::lift::site::Site;

impl Context<'_> {
    pub(super) fn unpinned_code(&self, run: &Run, index: usize) -> Option<Usage> {
        let name = match unpinned_package(run) {
            Some(package) => format!("{} {package}", run.program),
            None if self.clones_to_run(run, index) => "git clone".to_owned(),
            None => return None,
        };
        Some(Usage {
            operation: index,
            site: Site::of_unpinned_code((self.place)(self.tree.operation(index)), &name),
            form: Form::Code { template: None },
        })
    }

    /// Whether it clones a repository, and a later command builds or runs something with no
    /// `git checkout` before it.
    fn clones_to_run(&self, run: &Run, index: usize) -> bool {
        let has = |run: &Run, words: &[&str]| {
            let mut arguments = run.arguments.iter().filter_map(Word::known);
            run.program.is("git") && arguments.any(|word| words.contains(&word))
        };
        if !has(run, &["clone"]) || has(run, &["--revision"]) {
            return false;
        }
        let later = self.tree.operations().filter(|(other, _)| *other > index);
        let later_runs = later.filter_map(|(_, operation)| match &operation.kind {
            Kind::Run(run) => Some(run),
            _ => None,
        });
        let mut unpinned = later_runs.take_while(|run| !has(run, &["checkout"]));
        unpinned.any(|run| {
            let program = run.program.to_string();
            is_builder(&program) || run.lookup == Lookup::File || program.starts_with("./")
        })
    }
}
