//! One module for each command that takes more than a few lines.

mod audit;
mod build;
mod check;
mod coverage;
pub mod diff;
mod eval;
mod fmt;
mod generate;
mod init;
mod reference;
mod test;

use clap::CommandFactory;
use skillguard_compiler::{Options, import, mermaid};

use crate::arguments::{Command, Schema, Skillc};
use crate::policies;
use crate::terminal::{CommandResult, Status, Terminal};

/// Runs a command. Those that only print a text are done here.
pub fn run(command: Command, terminal: &mut Terminal) -> CommandResult {
    let text = match command {
        Command::Init { path } => return init::run(&path, terminal),
        Command::Audit(arguments) => return audit::run(&arguments, terminal),
        Command::Coverage { path, format } => return coverage::run(&path, format, terminal),
        Command::Check(arguments) => return check::run(&arguments, terminal),
        Command::Build(arguments) => return build::run(&arguments, terminal),
        Command::Diff(arguments) => return diff::run(&arguments, terminal),
        Command::Test(arguments) if arguments.generate => {
            return generate::run(&arguments, terminal);
        }
        Command::Test(arguments) => return test::run(&arguments, terminal),
        Command::Eval { policy, file } => return eval::run(&policy, file.as_deref(), terminal),
        Command::Fmt { path, check } => return fmt::run(&path, check, terminal),
        Command::Operator(command) => return crate::operator::run(command, terminal),
        Command::Lsp { .. } => return serve_language(),
        Command::Import {
            files,
            skill,
            effect,
        } => import(&skill, &effect, &policies::load_plain(&files)?.actions),
        Command::Graph { policy } => {
            mermaid(&policies::load(&policy, &Options::default(), terminal)?)
        }
        Command::Explain { code } => reference::explain(code.as_deref())?,
        Command::Schema { of } => reference::schema(of.unwrap_or(Schema::Bundle))?,
        Command::Completions { shell } => completions(shell),
    };
    terminal.print(text);
    Ok(Status::Fine)
}

/// The protocol asks for a failing exit code if the client leaves without asking for a shutdown.
fn serve_language() -> CommandResult {
    let was_shut_down = skillguard_lsp::serve_stdio()
        .map_err(|error| format!("cannot start the server: {error}"))?;
    Ok(Status::fine_if(was_shut_down))
}

/// The script that completes `skillc`'s arguments in a shell.
fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Skillc::command(), "skillc", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
