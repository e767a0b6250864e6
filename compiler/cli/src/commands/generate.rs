//! `skillc test --generate`: writes requests with their verdicts, for other evaluators to replay.

use std::fs::OpenOptions;
use std::path::Path;

use skillguard_compiler::{Options, conformance};

use crate::arguments::Test;
use crate::output_folder::{refuse_link, rewrite};
use crate::policies::{find_skills, for_each, load};
use crate::terminal::{CommandResult, Status, Terminal, count};

pub fn run(arguments: &Test, terminal: &mut Terminal) -> CommandResult {
    let sources = find_skills(&arguments.skills.path)?;
    if arguments.out.is_some() && sources.len() > 1 {
        let why = "`--out` names one file, and there are several skills here; name one of them";
        return Err(why.to_owned());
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
    for gap in &found.gaps {
        terminal.tell(&format!("note: {gap}"));
    }
    if out == Some(Path::new("-")) {
        terminal.print(lines);
        return Ok(Status::Fine);
    }
    let beside_policy = source.with_file_name("conformance.jsonl");
    if out.is_none() {
        refuse_link(&beside_policy)?;
    }
    let file = out.unwrap_or(&beside_policy);
    // `rewrite` replaces only a file that is there.
    let created = OpenOptions::new().create(true).append(true).open(file);
    created.map_err(|error| format!("cannot write `{}`: {error}", file.display()))?;
    rewrite(file, &lines)?;
    let cases = count(found.cases.len(), "case");
    terminal.tell(&format!("wrote {cases} to {}", file.display()));
    Ok(Status::Fine)
}
