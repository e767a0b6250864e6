//! The operator's part of the command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, ValueEnum};
use skillguard_hosts::agents::Agent;
use skillguard_hosts::install::guard_skill;

use super::shared::{Params, TextOrJson, assignment};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Pin a skill's policy, and have coding agents enforce it
    Enable(Enable),
    /// Stop enforcing a skill's policy
    Disable {
        /// Its name or folder
        #[arg(default_value = ".")]
        skill: PathBuf,
        #[arg(long, hide = true)]
        host: Vec<String>,
    },
    /// Show what is enforced, and what has changed since
    Status,
    /// Show recent decisions, and why
    Log(Log),
    /// Explain the last refusal, and what would let the call through
    Why {
        /// The id of another call, as `skillc log` shows it
        id: Option<String>,
    },
    /// Mark a logged call, or a whole trace, as benign or as an attack
    Label {
        /// The id of a call as `skillc log` shows it, or that of a trace
        id: String,
        #[arg(value_parser = ["benign", "attack"])]
        label: String,
    },
    /// Show what a policy would have said to the calls of traces
    Replay(Replay),
    /// Print a policy that passes the benign traces, and asks about the rest
    Learn {
        /// A file of traces, or `-` for standard input [default: the log]
        traces: Option<PathBuf>,
    },
    /// Print a policy that stops more of the attacks in traces, and is proved no looser
    Evolve(Evolve),
    /// Lend an agent the authority for some actions
    Lease {
        #[command(subcommand)]
        command: LeaseCommand,
    },
    /// Say yes to a call that waits, or list those
    Approve {
        id: Option<String>,
        /// Say no instead
        #[arg(long, requires = "id")]
        deny: bool,
        /// Let the same call pass with no new yes for this long, such as 10m
        #[arg(long = "for", value_name = "DURATION", value_parser = seconds, requires = "id", conflicts_with = "deny")]
        seconds: Option<f64>,
    },
    /// Decide an action, and run its scripts if it is allowed
    Run(Run),
    /// Judge a coding agent's tool call, read from standard input
    Hook(Hook),
    /// Run a command so that the kernel enforces the enabled rules on files and hosts
    Sandbox(Sandbox),
    /// Guard an MCP server as a proxy, or be one, on standard input and output
    Mcp {
        /// Offer the enabled actions as tools, with their secrets
        #[arg(long, conflicts_with_all = ["name", "server"])]
        serve: bool,
        /// The server's name in `tool` bindings [default: any]
        #[arg(long)]
        name: Option<String>,
        /// The server's command
        #[arg(required_unless_present = "serve", last = true)]
        server: Vec<String>,
    },
    /// Guard the messages between agents, on NATS JetStream
    Gate {
        /// Print a NATS server configuration for these senders and the recipients, and stop
        #[arg(long, value_name = "AGENT", num_args = 0..)]
        print_config: Option<Vec<String>>,
    },
}

#[derive(Args)]
pub struct Enable {
    /// A skill's folder, a folder of skills, the name of an enabled skill, or a built-in policy such as std/git
    #[arg(default_value = ".")]
    pub skill: PathBuf,
    /// Where to register the hook; `skill` writes a guard skill instead [default: each agent that is installed]
    #[arg(long, value_delimiter = ',', value_parser = host_choice())]
    pub host: Vec<HostChoice>,
    /// Apply only in this folder, below it, and in its Git worktrees [default: everywhere]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// A source file or a bundle from outside the skill
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    #[command(flatten)]
    pub params: Params,
    /// Judge and log every call, and stop none
    #[arg(long)]
    pub watch: bool,
    /// Also run the agent's shell in the sandbox
    #[arg(long, conflicts_with = "watch")]
    pub sandbox: bool,
    /// Take a policy that is not proved to be as strict as the pinned one, or whose tests fail, or only watch one that was enforced
    #[arg(long)]
    pub accept: bool,
    /// Start again from the initial phase, with empty counters
    #[arg(long)]
    pub reset_memory: bool,
}

#[derive(Args)]
pub struct Log {
    /// How many [default: 20, or all with `--since`]
    #[arg(short = 'n', long)]
    pub last: Option<u32>,
    /// Only those of this skill
    #[arg(long)]
    pub skill: Option<String>,
    /// Only those with this verdict
    #[arg(long, value_parser = ["pass", "allow", "confirm", "replan", "deny"])]
    pub verdict: Option<String>,
    /// Only those of the last while, such as 1h
    #[arg(long, value_name = "DURATION", value_parser = seconds)]
    pub since: Option<f64>,
    /// Keep showing new ones
    #[arg(short, long)]
    pub follow: bool,
    #[arg(long, default_value = "human")]
    pub format: LogFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    Human,
    Json,
    /// A line for each conversation, for `replay`, `learn` and `evolve`
    Trace,
}

#[derive(Args)]
pub struct Replay {
    /// A skill, a source file, a bundle, a built-in policy, or the name of an enabled skill
    pub policy: PathBuf,
    /// A file of traces, or `-` for standard input [default: the log]
    pub traces: Option<PathBuf>,
    #[command(flatten)]
    pub params: Params,
    #[arg(long, default_value = "human")]
    pub format: TextOrJson,
}

#[derive(Args)]
pub struct Evolve {
    /// A skill, a source file, a built-in policy, or the name of an enabled skill
    pub policy: PathBuf,
    /// A file of traces, or `-` for standard input [default: the log]
    pub traces: Option<PathBuf>,
    /// The same seed gives the same result
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many edited policies may be scored
    #[arg(long, value_name = "N", default_value_t = 400)]
    pub budget: usize,
    /// A command that suggests edits, which face the same proof
    #[arg(long, value_name = "COMMAND")]
    pub propose_with: Option<String>,
}

#[derive(Args)]
pub struct Grant {
    #[arg(required = true, value_name = "[SKILL/]ACTION")]
    pub actions: Vec<String>,
    /// How long, such as 30m
    #[arg(long = "for", value_name = "DURATION", value_parser = seconds)]
    pub seconds: f64,
    /// The sender that may use it
    #[arg(long, default_value = skillguard_judge::LOCAL_SENDER)]
    pub to: String,
    /// How many calls it serves [default: any number]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub uses: Option<u32>,
    /// Only for calls whose argument has this value
    #[arg(long = "where", value_name = "ARG=VALUE", value_parser = assignment)]
    pub arguments: Vec<(String, String)>,
}

#[derive(Subcommand)]
pub enum LeaseCommand {
    /// Grant a lease for each action
    Grant(Grant),
    /// Take them back
    Revoke {
        #[arg(required_unless_present = "all", value_name = "[SKILL/]ACTION")]
        actions: Vec<String>,
        /// Those for every action
        #[arg(long, conflicts_with = "actions")]
        all: bool,
        /// Only from this sender [default: all]
        #[arg(long, alias = "to")]
        from: Option<String>,
    },
    /// Show those that hold
    List,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    const YEAR: f64 = 366.0 * 86_400.0;
    skillguard_grammar::duration(text)
        .filter(|seconds| *seconds > 0.0 && *seconds <= YEAR)
        .ok_or("write a time from 1ms to 366d, such as 30m")
}

#[derive(Args)]
pub struct Run {
    pub action: String,
    /// Needed if several enabled skills have the action
    #[arg(long)]
    pub skill: Option<String>,
    /// One argument, read by its type
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = assignment)]
    pub pairs: Vec<(String, String)>,
    /// All arguments, as a JSON object
    #[arg(long, value_name = "JSON", conflicts_with = "pairs")]
    pub args: Option<String>,
}

#[derive(Args)]
pub struct Hook {
    #[arg(long, value_parser = agent(), required_unless_present = "command")]
    pub host: Option<Agent>,
    /// Show what a command line would match and get, and change nothing
    #[arg(long = "try", value_name = "COMMAND")]
    pub command: Option<String>,
    /// The operator's folder [default: $SKILLGUARD_HOME]
    #[arg(long, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// On a denial, also write the reason to standard error and exit with 2
    #[arg(long)]
    pub block_by_status: bool,
}

#[derive(Args)]
pub struct Sandbox {
    /// Show the sandbox's settings and each rule that it cannot enforce, and run nothing
    #[arg(long)]
    pub print: bool,
    /// The folder whose project is `$PROJECT` [default: the working folder]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// The operator's folder [default: $SKILLGUARD_HOME]
    #[arg(long, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Be the part of the sandbox that runs inside it
    #[arg(long, hide = true)]
    pub relay: bool,
    /// The command, with its arguments
    #[arg(required_unless_present = "print", last = true)]
    pub command: Vec<OsString>,
}

/// One value of `enable --host`.
#[derive(Clone, Copy)]
pub enum HostChoice {
    Agent(Agent),
    GuardSkill,
    NoHost,
}

fn agent_names() -> impl Iterator<Item = &'static str> {
    Agent::ALL.into_iter().flat_map(Agent::names)
}

fn agent() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(agent_names())
        .try_map(|name| Agent::named(&name).ok_or("no such agent"))
}

fn host_choice() -> impl TypedValueParser<Value = HostChoice> {
    let names = agent_names().chain([guard_skill::HOST, "none"]);
    PossibleValuesParser::new(names).map(|name| match Agent::named(&name) {
        Some(agent) => HostChoice::Agent(agent),
        None if name == guard_skill::HOST => HostChoice::GuardSkill,
        None => HostChoice::NoHost,
    })
}
