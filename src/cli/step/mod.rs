//! `invar step`: a prompt for walking through a model by hand.

mod source;
mod walk;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use invar::Status;
use rustyline::error::ReadlineError;
use rustyline::{Config, DefaultEditor};

use super::args::StepArgs;
use super::output::{self, Fault};
use walk::Walk;

const HELP: &str = "
  2, push[Up]     take a move, by its number or its name
  EXPRESSION      evaluate it here; atoms have the names shown
  :back [N]       go back, and :forward [N] (or an empty line) to go on along the trace
  :goto N         go to state N of the trace
  :state          show this state and its moves, and :trace the whole trace
  :next           start on the next instance
  :load FILE      start on a saved trace, and :save FILE to write this one
  :quit           leave, as Ctrl-D does
";

pub fn run(args: &StepArgs, plugins: &[PathBuf]) -> Result<Status, Fault> {
    let mut walk = Walk::open(args, plugins)?;
    let unreadable = |error: ReadlineError| Fault::from(format!("cannot read the input: {error}"));
    let mut editor = DefaultEditor::with_config(Config::builder().auto_add_history(true).build())
        .map_err(unreadable)?;
    let is_interactive = io::stdin().is_terminal();
    // History is a convenience, so a failure to read or write it is not reported.
    let history = std::env::home_dir()
        .filter(|_| is_interactive)
        .map(|home| home.join(".invar_history"));
    history
        .iter()
        .for_each(|file| _ = editor.load_history(file));
    if is_interactive {
        output::print("Type a move's number or an expression, or :help.\n\n");
    }
    walk.show();
    let mut status = Status::Passed;
    loop {
        let line = match editor.readline(&format!("{}> ", walk.position())) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(unreadable(error)),
        };
        match obey(&mut walk, line.trim()) {
            Ok(true) => {}
            Ok(false) => break,
            Err(fault) if is_interactive => _ = fault.report(false),
            Err(fault) => status = fault.report(false),
        }
    }
    history
        .iter()
        .for_each(|file| _ = editor.append_history(file));
    Ok(status)
}

/// Does what one line asks; false if that is to leave.
fn obey(walk: &mut Walk, line: &str) -> Result<bool, Fault> {
    walk.clear_interrupt();
    let Some(order) = line
        .strip_prefix(':')
        .or(line.is_empty().then_some("forward"))
    else {
        return walk.take_or_evaluate(line).map(|()| true);
    };
    let (word, argument) = order
        .split_once(char::is_whitespace)
        .map_or((order, ""), |(word, rest)| (word, rest.trim()));
    let number = |default: Option<usize>| {
        let given = argument
            .parse()
            .ok()
            .or(default.filter(|_| argument.is_empty()));
        given.ok_or_else(|| Fault::from(format!("`:{word}` takes a number")))
    };
    let file = || {
        (!argument.is_empty())
            .then(|| PathBuf::from(argument))
            .ok_or_else(|| Fault::from(format!("`:{word}` takes a file")))
    };
    match word {
        "b" | "back" => walk.back(number(Some(1))?)?,
        "f" | "forward" => walk.forward(number(Some(1))?)?,
        "g" | "goto" => walk.go_to(number(None)?)?,
        "s" | "state" => walk.show(),
        "t" | "trace" => walk.show_trace(),
        "n" | "next" => walk.next_instance().map(|()| walk.show())?,
        "load" => walk.load(&file()?).map(|()| walk.show())?,
        "save" => walk.save(&file()?)?,
        "h" | "help" => output::print(HELP),
        "q" | "quit" => return Ok(false),
        _ => return Err(format!("there is no `:{word}`; `:help` lists what there is").into()),
    }
    Ok(true)
}
