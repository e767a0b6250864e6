//! `skillc fmt`: puts policies in the standard layout, or with `--check` names those that are not.

use std::path::Path;

use skillguard_compiler::{Disk, Files, SourceFile};
use skillguard_grammar::FormatError;

use crate::output_folder::rewrite;
use crate::policies::{find_files, for_each, unreadable};
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(path: &Path, check: bool, terminal: &mut Terminal) -> CommandResult {
    let is_policy = |file: &Path| file.extension().is_some_and(|found| found == "skillguard");
    let files = find_files(path, is_policy)?;
    Ok(for_each(&files, terminal, |file, terminal| {
        format_file(file, check, terminal)
    }))
}

fn format_file(path: &Path, check: bool, terminal: &mut Terminal) -> CommandResult {
    let name = path.display();
    let text = Disk.read_text(path).map_err(|why| unreadable(path, why))?;
    let file = SourceFile::unparsed(path.to_owned(), text);
    let formatted = match file.formatted() {
        Ok(formatted) => formatted,
        Err(FormatError::Syntax(errors)) => {
            for error in errors {
                let (line, column) = file.position(error.span.start);
                let message = error.message;
                terminal.tell(&format!("{name}:{line}:{column}: error[syntax]: {message}"));
            }
            terminal.tell(&format!("{name}: left as it is"));
            return Ok(Status::Findings);
        }
        Err(FormatError::WouldChangeMeaning) => {
            return Err(format!(
                "`{name}` cannot be formatted safely and is left as it is; this is a bug in skillc"
            ));
        }
    };
    if formatted == file.text {
        return Ok(Status::Fine);
    }
    if check {
        terminal.tell(&format!("{name}: not formatted"));
        return Ok(Status::Findings);
    }
    rewrite(path, &formatted)?;
    terminal.tell(&format!("{name}: formatted"));
    Ok(Status::Fine)
}
