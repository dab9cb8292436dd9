//! Each kind of question on a small and a larger model, on `auto` and on each single back end.

use std::process::Command;

use serde_json::Value;

use crate::measure::{best, exiting_with};
use crate::{Args, Result};

const BACKENDS: [&str; 4] = ["explicit", "sat", "bdd", "z3"];

/// A single back end gets this many times what `auto` took, and at least a second.
const PATIENCE: f64 = 2.0;

/// A name, Invar's arguments, and the settings for each size.
#[rustfmt::skip]
const QUESTIONS: [(&str, &str, &[&str]); 17] = [
    ("invariant, indexed arrays", "check benches/models/filter.spec Exclusion", &["N=4", "N=5"]),
    ("invariant, cache protocol", "check benches/models/german.spec", &["N=4", "N=7"]),
    ("invariant, regular protocol", "check specs/two-phase-commit.spec Agreement", &["N=6", "N=12"]),
    ("path, set on a board", "check benches/models/pegs.spec Solved", &["COLS=6", "COLS=7"]),
    ("path, large matrix", "check benches/models/walk.spec", &["N=30", "N=100"]),
    ("cheapest path", "check specs/sokoban/rooms.spec FewestVisits", &["N=8", "N=12"]),
    ("guided path", "check specs/fifteen.spec Hard", &["N=4"]),
    ("liveness", "check benches/models/filter.spec Progress", &["N=4", "N=5"]),
    ("CTL", "check benches/models/filter.spec Recoverable", &["N=4", "N=5"]),
    ("game", "check specs/connect.spec ConnectFourIsDrawn", &["COLS=4", "COLS=5"]),
    ("census, sequences", "explore benches/models/queues.spec", &["N=6", "N=8"]),
    ("distinct ends", "check benches/models/pegs.spec Endings --count", &["COLS=5", "COLS=6"]),
    ("counting", "check benches/models/queens.spec --count", &["N=8", "N=11"]),
    ("first instance", "check benches/models/queens.spec", &["N=20", "N=60"]),
    ("proof by a measure", "check specs/snakes/winnable.spec Winnable", &["SIZE=30", "SIZE=100"]),
    ("KRK, both theorems by search", "check specs/krk/strategy.spec EndsInMate Ends", &["N=8", "N=12"]),
    ("KRK, all lemmas", "check specs/krk/lemmas.spec", &["N=8"]),
];

/// A form, and the command that is written in it at two sizes.
#[rustfmt::skip]
const EXPORTS: [(&str, &str, [&str; 2]); 4] = [
    ("ir", "benches/models/walk.spec", ["N=30", "N=100"]),
    ("dimacs", "benches/models/queens.spec", ["N=20", "N=60"]),
    ("smtlib", "benches/models/queens.spec", ["N=20", "N=60"]),
    ("btor2", "specs/two-phase-commit.spec Agreement", ["N=10", "N=100"]),
];

fn invar(args: &Args, arguments: &str) -> Command {
    let mut command = Command::new(&args.invar);
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(arguments.split(' '));
    command
}

/// The CPU time and what each command came to; `None` if one of them has no answer.
fn timed(args: &Args, arguments: &str, runs: u32) -> Result<Option<(f64, Vec<Value>)>> {
    let mut command = invar(args, &format!("{arguments} --json --threads 1"));
    let run = exiting_with(&mut command, &[0, 1, 2, 3])?;
    let report: Value = serde_json::from_str(&run.output)?;
    let answers: Vec<Value> = match report["commands"]
        .as_array()
        .filter(|commands| !commands.is_empty())
    {
        Some(commands) => commands
            .iter()
            .map(|command| {
                [&command["outcome"], &command["count"], &command["cost"]]
                    .into_iter()
                    .cloned()
                    .collect()
            })
            .collect(),
        None => vec![report["states"].clone()],
    };
    if answers
        .iter()
        .any(|answer| answer.is_null() || answer[0] == "unknown")
    {
        return Ok(None);
    }
    let mut least = run.cpu;
    for _ in 1..if run.cpu < 1.0 { runs } else { 1 } {
        least = least.min(exiting_with(&mut command, &[0, 1, 3])?.cpu);
    }
    Ok(Some((least, answers)))
}

pub fn table(args: &Args) -> Result<()> {
    let wanted = QUESTIONS
        .into_iter()
        .filter(|question| args.wants(question.0));
    for (at, (name, arguments, sizes)) in wanted.enumerate() {
        if at == 0 {
            println!(
                "| question | size | `auto` | {} | `auto` / best |",
                BACKENDS.join(" | ")
            );
            println!("|---|---|--:|--:|--:|--:|--:|--:|");
        }
        for size in sizes {
            let arguments = format!("{arguments} --set {size}");
            let (automatic, answers) = timed(args, &arguments, args.runs)?
                .ok_or_else(|| format!("no answer to {arguments}"))?;
            let (mut cells, mut least) = (Vec::new(), f64::INFINITY);
            for backend in BACKENDS {
                let limit = (1000.0 * (PATIENCE * automatic).max(1.0)) as u64;
                let single = timed(
                    args,
                    &format!("{arguments} -b {backend} --timeout {limit}ms"),
                    args.runs,
                )?;
                if single.as_ref().is_some_and(|single| single.1 != answers) {
                    return Err(format!("`{backend}` and `auto` differ on {arguments}").into());
                }
                least = single.as_ref().map_or(least, |single| least.min(single.0));
                cells.push(single.map_or(String::new(), |single| format!("{:.3}", single.0)));
            }
            println!(
                "| {name} | {size} | {automatic:.3} | {} | {:.2} |",
                cells.join(" | "),
                automatic / least
            );
        }
    }
    Ok(())
}

pub fn exports(args: &Args) -> Result<()> {
    if !args.wants("emit") {
        return Ok(());
    }
    println!("\n| `emit --as` | size | time | bytes |\n|---|---|--:|--:|");
    for (form, model, sizes) in EXPORTS {
        for size in sizes {
            let run = best(
                &mut invar(args, &format!("emit {model} --as {form} --set {size}")),
                args.runs,
            )?;
            println!(
                "| {form} | {size} | {:.3} | {} |",
                run.cpu,
                run.output.len()
            );
        }
    }
    Ok(())
}
