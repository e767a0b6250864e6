//! Turns an agent's tool call or command line into a list of [`Operation`]s: the programs that it
//! runs, the paths that it reads, writes or deletes, and the requests that it makes.
//!
//! It knows no policy and runs nothing. A command line is read as Bash. What each program does with
//! its arguments comes from the tables in this crate's `programs` folder.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod code;
pub mod command_input;
mod contact;
mod disk;
mod downloads;
mod observation;
mod operation;
mod programs;
mod request;
mod sql;
mod surroundings;
mod syntax;
mod tool;
mod walk;
pub mod windows;
mod word;

pub use contact::Contact;
pub use disk::Disk;
pub use downloads::{Download, DownloadedCode, Downloads, follow_downloads};
pub use observation::{Hints, Observation};
pub use operation::{
    Basis, Certainty, Code, Kind, Lookup, Operation, PathUse, Reach, Run, Setting, Tool, Words,
};
pub use programs::{KnownOptions, is_known_program, only_reads, program_name};
pub use request::{BodyValue, Request, plain_host};
pub use surroundings::{Entry, FileSystem, NoFiles, Surroundings, real_path, spelled_for, tidy};
pub use syntax::{FirstLine, first_line};
pub use tool::{PATCH_TOOL, ToolCall};
pub use word::{Extent, Origin, Part, Word};

/// What a tool call does. A call of a shell tool also does all that its command line does.
pub fn tool_call(call: &ToolCall, around: &Surroundings<'_>) -> Observation {
    let text = call.command.as_deref().unwrap_or_default();
    let mut walker = walk::Walker::new(text, around);
    walker.tool_call(call);
    walker.finish()
}

/// What a command line or a shell script does.
pub fn command_line(text: &str, around: &Surroundings<'_>) -> Observation {
    let mut walker = walk::Walker::new(text, around);
    walker.outermost_code(text);
    walker.finish()
}

/// What shell code does, when parts of its text are known only at run time.
pub fn shell_code(code: &Word, around: &Surroundings<'_>) -> Observation {
    let mut walker = walk::Walker::new(&code.to_string(), around);
    walker.inner_code(code);
    walker.finish()
}

/// What a program does that is started with these words, and with no shell.
pub fn program_call(words: Vec<Word>, around: &Surroundings<'_>) -> Observation {
    let mut walker = walk::Walker::new("", around);
    walker.run(words.into(), Lookup::SearchPath);
    walker.finish()
}
