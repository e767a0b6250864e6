//! The command line. `operator` has the operator's commands, and this file has the rest.
//!
//! A `///` comment here is text of `--help`. One on a struct would replace that of its command.

pub mod operator;
mod shared;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use skillguard_compiler::Effect;

pub use self::shared::{Params, TextOrJson};

/// Compiles the rules of an agent skill into a checked policy.
#[derive(Parser)]
#[command(
    name = "skillc",
    version,
    after_help = "Exit status: 0 fine; 1 errors found, or not allowed; 2 could not run."
)]
pub struct Skillc {
    #[command(subcommand)]
    pub command: Command,
}

// The hook runs before each of an agent's tool calls. With `defer`, clap sets up the arguments of that
// one command alone.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Draft a policy and its tests, from the commands that the skill documents
    Init {
        /// The skill's folder
        #[arg(default_value = ".")]
        path: PathBuf,
    },
    /// Check and prove policies, without building them
    Check(Check),
    /// Compile policies to Skillguard JSON, Rust and WASM
    Build(Build),
    /// Run the tests that are written in policies
    Test(Test),
    /// Prove that an update is no looser, or show a request that it lets through
    Diff(Diff),
    /// Find what a skill can do that no policy covers
    Audit(Audit),
    /// Judge each command that the skill's own text shows, under its policy and with no lease
    Coverage {
        /// The skill's folder
        #[arg(default_value = ".")]
        path: PathBuf,
        #[arg(long, default_value = "human")]
        format: TextOrJson,
    },
    /// Decide requests
    Eval {
        #[command(flatten)]
        policy: Loadable,
        /// One JSON request, or one on each line [default: standard input]
        file: Option<PathBuf>,
    },
    /// Format policies
    Fmt {
        /// A source file, or a folder of them
        #[arg(default_value = ".")]
        path: PathBuf,
        /// Change nothing, and fail if a file is not formatted
        #[arg(long)]
        check: bool,
    },
    /// Print plain Skillguard policies as source
    Import {
        /// Plain Skillguard files, or folders of them
        #[arg(required = true, value_name = "JSON")]
        files: Vec<PathBuf>,
        /// The name of the skill
        #[arg(long, default_value = "imported")]
        skill: String,
        /// What the actions do, which plain Skillguard does not say
        #[arg(long, default_value = "physical", value_parser = Effect::ALL.map(Effect::name))]
        effect: String,
    },
    /// Print a policy's phases and transitions as Mermaid
    Graph {
        /// A skill, a source file or a bundle
        #[arg(default_value = ".")]
        policy: PathBuf,
    },
    /// Explain a diagnostic, or list them all
    Explain {
        /// Such as missing-lease
        code: Option<String>,
    },
    /// Print a JSON Schema [default: bundle]
    Schema {
        #[command(subcommand)]
        of: Option<Schema>,
    },
    #[command(flatten)]
    Operator(operator::Command),
    /// Run the language server on standard input and output
    Lsp {
        /// Some editors pass this, and it changes nothing
        #[arg(long, hide = true)]
        stdio: bool,
        /// The same goes for this: the server ends when its input does
        #[arg(long = "clientProcessId", hide = true)]
        client_process_id: Option<u32>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Skills {
    /// A skill, a source file, or a repository of many skills
    #[arg(default_value = ".")]
    pub path: PathBuf,
    #[command(flatten)]
    pub params: Params,
}

#[derive(Args)]
pub struct Loadable {
    /// A skill, a source file, a bundle, a plain Skillguard file or a folder of them
    #[arg(value_name = "POLICY")]
    pub path: PathBuf,
    #[command(flatten)]
    pub params: Params,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub skills: Skills,
    #[arg(long, default_value = "human")]
    pub format: ReportFormat,
    /// Apply the fixes that add what is missing, then check again
    #[arg(long, conflicts_with = "values")]
    pub fix: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Human,
    Json,
    Sarif,
}

#[derive(Args)]
pub struct Audit {
    /// A skill, or a folder of skills
    #[arg(default_value = ".")]
    pub path: PathBuf,
    #[arg(long, default_value = "human")]
    pub format: ReportFormat,
    /// Take the facts from this file, and lift nothing
    #[arg(long, value_name = "FILE")]
    pub facts: Option<PathBuf>,
    /// Print the facts instead of the findings
    #[arg(long, conflicts_with_all = ["format", "lift_with"])]
    pub emit_facts: bool,
    /// Also ask a model for facts: a shell command that reads a prompt and prints the answer
    #[arg(long, value_name = "COMMAND", conflicts_with = "facts")]
    pub lift_with: Option<String>,
}

#[derive(Args)]
pub struct Diff {
    /// OLD and NEW: each a skill, a source file, a bundle, a plain Skillguard file or a folder of them.
    /// With --base, one skill or repository of skills [default: .]
    #[arg(value_name = "POLICY", num_args = 0..=2)]
    pub policies: Vec<PathBuf>,
    /// Take OLD from this Git revision
    #[arg(long, value_name = "GIT_REF")]
    pub base: Option<String>,
    #[arg(long, default_value = "human")]
    pub format: TextOrJson,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    pub skills: Skills,
    /// Where to write [default: skillguard/ beside the source]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// What to write
    #[arg(long, value_delimiter = ',', default_value = "json,rust,wasm")]
    pub emit: Vec<Emit>,
    /// Write nothing, and fail if the outputs are stale
    #[arg(long)]
    pub check: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Emit {
    /// The bundle, and plain Skillguard files
    Json,
    /// A crate
    Rust,
    /// A module, and its JavaScript loader
    Wasm,
}

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    pub skills: Skills,
    /// Run only the tests whose name contains this
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Write a conformance file instead: for each clause, a request that only that clause stops
    #[arg(long, conflicts_with = "filter")]
    pub generate: bool,
    /// Where to write it, or - for standard output [default: conformance.jsonl beside the source]
    #[arg(long, value_name = "FILE", requires = "generate")]
    pub out: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Schema {
    /// Of policy.json
    Bundle,
    /// Of a plain Skillguard file
    Plain,
    /// The built-in state
    State,
    /// The built-in envelope
    Envelope,
    /// Draft a state schema from samples of the state
    Infer {
        #[arg(required = true, value_name = "SAMPLE.json")]
        samples: Vec<PathBuf>,
    },
}
