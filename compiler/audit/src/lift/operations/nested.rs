//! Commands that stand inside an argument: statements of SQL, and what `ssh` runs elsewhere.

use skillguard_format::binding::escaped;
use skillguard_observe::{Operation, Run, Word, only_reads, shell_code};

use super::{Context, Form, Setting, Usage, usages};
use crate::conduct::{Change, Conduct};
use crate::lift::site::Site;
use crate::sample_machine::surroundings;

/// How the statements start that change a database.
const STATEMENTS: [(&str, Change); 7] = [
    ("drop table", Change::Deletes),
    ("drop database", Change::Deletes),
    ("delete from", Change::Deletes),
    ("truncate table", Change::Deletes),
    ("alter table", Change::Edits),
    ("insert into", Change::Edits),
    ("update", Change::Edits),
];

/// The verb of the statement, and its change.
fn statement_in(word: &Word) -> Option<(&'static str, Change)> {
    let text = word.to_string().to_lowercase();
    let is_it = |start: &str| {
        text.trim_start().starts_with(start) && (start != "update" || text.contains(" set "))
    };
    let (start, change) = STATEMENTS.into_iter().find(|(start, _)| is_it(start))?;
    Some((start.split(' ').next()?, change))
}

impl Context<'_> {
    /// Only a manual's statements count. Those of a script are mostly for a database of its own.
    pub(super) fn usage_of_statement(&self, run: &Run, index: usize) -> Option<Usage> {
        let operation = self.tree.operation(index);
        let name = run.program.file_name();
        let program = name
            .known()
            .filter(|program| !only_reads(program) && !self.tree.delegates(index))?;
        self.setting.command_of(operation)?;
        let mut numbered = run.arguments.iter().enumerate();
        let (position, (verb, change)) =
            numbered.find_map(|(position, word)| Some((position, statement_in(word)?)))?;
        let before = position
            .checked_sub(1)
            .and_then(|before| run.arguments[before].known());
        let flag = before
            .filter(|word| word.starts_with('-'))
            .map_or("**".to_owned(), escaped);
        let capitals = verb.to_uppercase();
        let template = format!("{} {flag} {capitals}*|{verb}* ...", escaped(program));
        Some(Usage {
            operation: index,
            site: Site::new(
                (self.place)(operation),
                &format!("{program} {capitals}"),
                Conduct::Changes(change),
            ),
            form: Form::Code {
                template: Some(template),
            },
        })
    }

    /// The usages of a command line that `ssh` is given in quotes. The hook asks about such a line if
    /// a rule matches it.
    pub(super) fn usages_of_remote_command(&self, run: &Run, index: usize) -> Vec<Usage> {
        let is_line = |word: &&Word| word.to_string().contains(' ');
        let line = run
            .arguments
            .last()
            .filter(is_line)
            .filter(|_| run.program.is("ssh"));
        // An `ssh` inside that line is not followed, so that the work stays small.
        let Some(line) = line.filter(|_| !matches!(self.setting, Setting::Spawned)) else {
            return Vec::new();
        };
        let at = (self.place)(self.tree.operation(index));
        let mut found = usages(
            &shell_code(line, &surroundings()),
            &Setting::Spawned,
            &|_: &Operation| at,
        );
        for usage in &mut found {
            usage.operation = index;
        }
        found
    }
}
