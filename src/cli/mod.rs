//! The command line. Only this prints.

mod args;
mod backends;
mod check;
mod conformance;
mod emit;
mod explore;
mod files;
mod fmt;
mod output;
mod progress;
mod session;
mod step;
mod watch;

use std::panic::catch_unwind;

use clap::{CommandFactory, Parser};
use invar::Status;

use args::{Cli, Command};
use output::Fault;

/// Does what the process's arguments ask.
pub fn run() -> Status {
    let wants_json = std::env::args_os().any(|argument| argument == "--json");
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if wants_json && error.use_stderr() => {
            let text = error.to_string();
            let message = text
                .trim_start_matches("error: ")
                .split("\n\n")
                .next()
                .unwrap_or_default();
            return Fault::from(message.to_owned()).report(true);
        }
        Err(error) => error.exit(),
    };
    // Reports walk values and expressions that may be as deep as the compiler allows.
    let outcome = catch_unwind(|| invar_grammar::with_deep_stack(|| dispatch(cli)));
    outcome
        .unwrap_or_else(|_| Err("Invar broke down; this is a bug in Invar".to_owned().into()))
        .unwrap_or_else(|fault| fault.report(wants_json))
}

fn dispatch(Cli { command, plugin }: Cli) -> Result<Status, Fault> {
    match command {
        Command::Check(args) if args.watch => watch::run(&args, &plugin),
        Command::Check(args) => check::run(&args, &plugin),
        Command::Explore(args) => explore::run(&args, &plugin),
        Command::Emit(args) => emit::run(&args, &plugin),
        Command::Step(args) => step::run(&args, &plugin),
        Command::Backends(args) => backends::run(&args, &plugin),
        Command::Fmt(args) => Ok(fmt::run(&args)),
        Command::Lsp { .. } => match crate::lsp::serve() {
            Ok(()) => Ok(Status::Passed),
            Err(error) => Err(error.to_string().into()),
        },
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "invar", &mut script);
            output::print(&String::from_utf8_lossy(&script));
            Ok(Status::Passed)
        }
    }
}
