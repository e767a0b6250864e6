//! `skillc fmt`.

use std::path::Path;

use skillguard_compiler::{Disk, Files, SourceFile};
use skillguard_grammar::{FormatError, format};

use crate::output_folder::rewrite;
use crate::policies::{find_files, for_each, unreadable};
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(path: &Path, check: bool, terminal: &mut Terminal) -> CommandResult {
    let files = find_files(path, |file| {
        file.extension()
            .is_some_and(|extension| extension == "skillguard")
    })?;
    Ok(for_each(&files, terminal, |file, terminal| {
        format_file(file, check, terminal)
    }))
}

fn format_file(path: &Path, check: bool, terminal: &mut Terminal) -> CommandResult {
    let text = Disk.read_text(path).map_err(|why| unreadable(path, why))?;
    let file = SourceFile::new(path.to_owned(), text, Default::default());
    let formatted = match format(&file.text) {
        Ok(formatted) => formatted.replace('\n', file.line_break()),
        Err(FormatError::Syntax(errors)) => {
            for error in errors {
                let (line, column) = file.position(error.span.start);
                terminal.tell(&format!(
                    "{}:{line}:{column}: error[syntax]: {}",
                    path.display(),
                    error.message
                ));
            }
            terminal.tell(&format!("{}: left as it is", path.display()));
            return Ok(Status::Findings);
        }
        Err(FormatError::WouldChangeMeaning) => {
            return Err(format!(
                "`{}` cannot be formatted safely and is left as it is; this is a bug in skillc",
                path.display()
            ));
        }
    };
    if formatted == file.text {
        return Ok(Status::Fine);
    }
    if !check {
        rewrite(path, &formatted)?;
    }
    terminal.tell(&format!(
        "{}: {}",
        path.display(),
        if check { "not formatted" } else { "formatted" }
    ));
    Ok(Status::fine_if(!check))
}
