//! `skillc test --generate`.

use std::path::Path;

use skillguard_compiler::{Options, conformance};

use crate::arguments::Test;
use crate::output_folder::rewrite;
use crate::policies::{find_skills, for_each, load};
use crate::terminal::{CommandResult, Status, Terminal, count};

pub fn run(arguments: &Test, terminal: &mut Terminal) -> CommandResult {
    let sources = find_skills(&arguments.skills.path)?;
    if arguments.out.is_some() && sources.len() > 1 {
        return Err(
            "`--out` names one file, and there are several skills here; name one of them"
                .to_owned(),
        );
    }
    let options = arguments.skills.params.options();
    Ok(for_each(&sources, terminal, |source, terminal| {
        generate(source, arguments.out.as_deref(), &options, terminal)
    }))
}

fn generate(
    source: &Path,
    out: Option<&Path>,
    options: &Options<'_>,
    terminal: &mut Terminal,
) -> CommandResult {
    let found = conformance(&load(source, options, terminal)?);
    let lines: String = found.cases.iter().map(|case| format!("{case}\n")).collect();
    found
        .gaps
        .iter()
        .for_each(|gap| terminal.tell(&format!("note: {gap}")));
    let file = out.map_or_else(
        || source.with_file_name("conformance.jsonl"),
        Path::to_owned,
    );
    if file == Path::new("-") {
        terminal.print(lines);
    } else if out.is_none() && file.is_symlink() {
        return Err(format!(
            "`{}` is a symbolic link; remove it, or name its target with `--out`",
            file.display()
        ));
    } else {
        let created = std::fs::OpenOptions::new()
            .create(true)
            .append(true)
            .open(&file);
        created.map_err(|error| format!("cannot write `{}`: {error}", file.display()))?;
        rewrite(&file, &lines)?;
        terminal.tell(&format!(
            "wrote {} to {}",
            count(found.cases.len(), "case"),
            file.display()
        ));
    }
    Ok(Status::Fine)
}
