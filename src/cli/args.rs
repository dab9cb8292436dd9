//! The commands and options of the command line.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

const AFTER_HELP: &str = "Exit status: 0 when every command came out as hoped, 1 when one did not, \
    2 for a fault in the input or the call, 3 when one stayed unknown and none failed.";

#[derive(Parser)]
#[command(name = "invar", version, about, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Load a back end from a shared library
    #[arg(long, global = true, value_name = "PATH")]
    pub plugin: Vec<PathBuf>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Answer a model's commands
    #[command(after_help = AFTER_HELP)]
    Check(CheckArgs),
    /// Count the reachable states, the deadlocks and how often each transition fires
    Explore(ExploreArgs),
    /// Print a command's problem for another tool
    Emit(EmitArgs),
    /// Walk through a model by hand, and evaluate expressions
    Step(StepArgs),
    /// List the back ends and what each can answer
    Backends(BackendsArgs),
    /// Format models in place
    Fmt(FmtArgs),
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp {
        /// Has no effect; some editors pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// The commands to answer, each a label or an index from 0 [default: all]
    #[arg(value_name = "COMMAND")]
    pub commands: Vec<String>,
    /// List every instance, once up to renaming interchangeable atoms
    #[arg(long, conflicts_with = "count")]
    pub all: bool,
    /// Count the instances, each once up to renaming interchangeable atoms
    #[arg(long)]
    pub count: bool,
    /// For every "none", find a minimal set of facts, declarations and scopes behind it
    #[arg(long)]
    pub explain: bool,
    /// Check again whenever the model or a file that it reads changes
    #[arg(long)]
    pub watch: bool,
    /// Write the CNF and a proof of each refutation into this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub proof: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct ExploreArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// The command whose scope, constants and start to use [default: the model's own]
    pub command: Option<String>,
    #[command(flatten)]
    pub search: SearchArgs,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct StepArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// The command whose answer to start on [default: the model's first states]
    pub command: Option<String>,
    /// Start on a trace that `check --itf` or `:save` wrote
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub load: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchArgs,
}

#[derive(Args)]
pub struct EmitArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// A label or an index from 0 [default: the first command]
    pub command: Option<String>,
    /// The form to print
    #[arg(long = "as", value_name = "FORM", default_value = "ir")]
    pub form: Form,
    #[command(flatten)]
    pub search: SearchArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Form {
    /// The IR as text
    Ir,
    /// The IR graph for Graphviz
    Dot,
    /// CNF for a SAT solver
    Dimacs,
    /// A script for an SMT solver
    Smtlib,
    /// A system for a hardware model checker
    Btor2,
}

#[derive(Args)]
pub struct FmtArgs {
    /// The .spec, .als or .md files
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,
    /// Write nothing; name the files that would change, and exit with 1 if there are any
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct BackendsArgs {
    #[command(subcommand)]
    pub action: Option<BackendsAction>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Pass a setting to the back end
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = assignment)]
    pub backend_option: Vec<(String, String)>,
}

#[derive(Subcommand)]
pub enum BackendsAction {
    /// Run the conformance suite on a back end
    Test { name: String },
}

#[derive(Args)]
pub struct ModelArgs {
    /// A .spec, .als or .md file
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// Override a `const`
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub set: Vec<(String, String)>,
}

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArgs {
    /// auto, explicit, sat, z3, or another name from `invar backends`
    #[arg(short, long, value_name = "NAME", default_value = "auto")]
    pub backend: String,
    /// Pass a setting to the back end
    #[arg(long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub backend_option: Vec<(String, String)>,
    /// Whether to break and reduce symmetries; it changes no outcome and no count
    #[arg(long, default_value = "on")]
    pub symmetry: Switch,
    /// Let nothing wrap in an Alloy file
    #[arg(long)]
    pub exact_ints: bool,
    /// The time allowed to each command, such as 30s or 5m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// The memory allowed, such as 512M or 4G [default: 3/4 of the machine or container]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory: Option<u64>,
    /// How many threads may work at once [default: every core]
    #[arg(long, value_name = "N", value_parser = threads)]
    pub threads: Option<NonZero<usize>>,
    /// Share the search among this many processes on this machine, with `-b cluster`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=invar_cluster::MOST_LOCAL_PROCESSES as i64))]
    pub processes: Option<u16>,
    /// Join a search on several machines, with `-b cluster`; each line of the file is host:port
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "process", conflicts_with = "processes")]
    pub hosts: Option<String>,
    /// This process's line in the hosts file, from 0
    #[arg(long, value_name = "I", requires = "hosts")]
    pub process: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Print only the verdicts
    #[arg(short, long, conflicts_with = "full")]
    pub quiet: bool,
    /// Show every step of a long trace, and the trace behind each row of `distinct`
    #[arg(long)]
    pub full: bool,
    /// Write the answers as one web page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the trace in the Informal Trace Format
    #[arg(long, value_name = "FILE")]
    pub itf: Option<PathBuf>,
    /// Write the instance for Graphviz
    #[arg(long, value_name = "FILE")]
    pub dot: Option<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.trim().is_empty())
        .ok_or("write a name, `=` and a value, such as N=12")?;
    Ok((name.trim().into(), value.into()))
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, String> {
    let unit = if text.ends_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok() {
        "s"
    } else {
        ""
    };
    let time = humantime::parse_duration(&format!("{text}{unit}"))
        .map_err(|error| format!("{error}; write a time such as 30s or 5m"))?;
    if time.is_zero() {
        Err("the time must be more than zero".into())
    } else {
        Ok(time)
    }
}

fn size(text: &str) -> Result<u64, String> {
    let bytes = parse_size::Config::new()
        .with_binary()
        .parse_size(text)
        .map_err(|error| format!("{error}; write a size such as 512M or 4G"))?;
    if bytes < 1 << 20 {
        Err("that is less than 1M; write a size such as 512M or 4G".into())
    } else {
        Ok(bytes)
    }
}

fn threads(text: &str) -> Result<NonZero<usize>, &'static str> {
    text.parse()
        .ok()
        .filter(|count: &NonZero<usize>| count.get() <= 4096)
        .ok_or("write a number from 1 to 4096")
}
