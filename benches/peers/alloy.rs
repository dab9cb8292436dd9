//! Alloy commands against mettle, one process for each, and the puzzles that are given to a SAT solver.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::measure::{Run, exiting_with};
use crate::{Args, Result, geometric_mean};

/// Slower commands are run once.
const QUICK_SECONDS: f64 = 0.1;

/// A name, Invar's arguments, and a key of the verdict with its value.
const PUZZLES: [(&str, &str, &str, &str); 3] = [
    (
        "queens, the first at 60",
        "benches/models/queens.spec --set=N=60",
        "outcome",
        "\"found\"",
    ),
    (
        "queens, all at 12",
        "benches/models/queens.spec --set=N=12 --count",
        "count",
        "14200",
    ),
    ("seed", "specs/seed.spec Seed", "outcome", "\"found\""),
];

type Row = HashMap<String, String>;

fn rows(path: &Path) -> Result<Vec<Row>> {
    let text = std::fs::read_to_string(path)
        .map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header: Vec<String> = lines.next().into_iter().flatten().collect();
    Ok(lines
        .map(|cells| header.iter().cloned().zip(cells).collect())
        .collect())
}

/// Both checkers exit with 1 for an answer that the model did not hope for, and with 2 for a refusal.
fn timed(command: &mut Command, runs: u32) -> Result<Run> {
    let mut best = exiting_with(command, &[0, 1, 2])?;
    for _ in 1..if best.cpu < QUICK_SECONDS { runs } else { 1 } {
        best.cpu = best.cpu.min(exiting_with(command, &[0, 1, 2])?.cpu);
    }
    Ok(best)
}

/// The CPU time and the verdict.
fn invar(args: &Args, arguments: &[&str]) -> Result<(f64, Value)> {
    let mut command = Command::new(&args.invar);
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .arg("check")
        .args(arguments)
        .args(["--json", "--threads", "1"]);
    let run = timed(&mut command, args.runs)?;
    Ok((
        run.cpu,
        serde_json::from_str::<Value>(&run.output)?["commands"][0].take(),
    ))
}

/// The CPU time, and whether it found something.
fn mettle(program: &Path, file: &str, index: &str, runs: u32) -> Result<(f64, Option<bool>)> {
    let run = timed(
        Command::new(program).args([
            "exec",
            file,
            "--command",
            index,
            "--solver",
            "cadical",
            "--allow-overflow",
        ]),
        runs,
    )?;
    let found = run
        .output
        .lines()
        .find_map(|line| match line.split(' ').next()? {
            "SAT" | "COUNTEREXAMPLE" => Some(true),
            "UNSAT" | "VALID" => Some(false),
            _ => None,
        });
    Ok((run.cpu, found))
}

fn summary(name: &str, times: &[(f64, Option<f64>)]) {
    let own: Vec<f64> = times.iter().map(|pair| pair.0).collect();
    let cells = |times: &[f64]| (times.iter().sum::<f64>(), geometric_mean(times) * 1000.0);
    let (total, mean) = cells(&own);
    let rival = times
        .iter()
        .map(|pair| pair.1)
        .collect::<Option<Vec<f64>>>()
        .map_or("| |".into(), |rival| {
            let (its_total, its_mean) = cells(&rival);
            format!(
                "{its_total:.2} s, {its_mean:.1} ms | {:.2}x | {:.2}x",
                its_total / total,
                its_mean / mean
            )
        });
    println!(
        "| {name} | {} | {total:.2} s, {mean:.1} ms | {rival} |",
        times.len()
    );
}

pub fn corpus(args: &Args) -> Result<()> {
    let Some(folder) = &args.alloy_corpus else {
        return Ok(());
    };
    let name = |row: &Row| format!("{}:{}", row["file"], row["index"]);
    let hard: HashSet<String> = rows(&folder.join("hard.tsv"))?.iter().map(name).collect();
    let (mut all, mut slowest, mut losses) = (Vec::new(), Vec::new(), Vec::new());
    for row in rows(&folder.join("expected.tsv"))? {
        let (name, found) = (name(&row), row["outcome"] == "sat");
        if !(found || row["outcome"] == "unsat") || !args.wants(&name) {
            continue;
        }
        let file = folder
            .canonicalize()?
            .join(&row["file"])
            .display()
            .to_string();
        let (own, verdict) = invar(args, &[&file, &row["index"]])?;
        let rival = args
            .mettle
            .as_ref()
            .map(|program| mettle(program, &file, &row["index"], args.runs))
            .transpose()?;
        if verdict["outcome"] != if found { "found" } else { "none" }
            || rival.is_some_and(|rival| rival.1 == Some(!found))
        {
            return Err(format!("the answers to {name} differ").into());
        } else if rival.is_some_and(|rival| rival.1.is_none()) {
            eprintln!("left out, since mettle does not answer it: {name}");
            continue;
        }
        let times = (own, rival.map(|rival| rival.0));
        losses.extend(
            times
                .1
                .filter(|&rival| rival < own && own > QUICK_SECONDS)
                .map(|rival| format!("{name} ({own:.2} s to {rival:.2} s)")),
        );
        slowest.extend(hard.contains(&name).then_some(times));
        all.push(times);
    }
    println!(
        "| Alloy commands | count | Invar: total, geometric mean | mettle | ratio of totals | of means |\n|---|---:|---:|---:|---:|---:|"
    );
    for (name, times) in [("all", all), ("hard", slowest)]
        .iter()
        .filter(|row| !row.1.is_empty())
    {
        summary(name, times);
    }
    if !losses.is_empty() {
        println!(
            "\nAbove {QUICK_SECONDS} s, mettle is faster on {}.",
            losses.join(", ")
        );
    }
    println!();
    Ok(())
}

pub fn puzzles(args: &Args) -> Result<()> {
    for (at, (name, arguments, key, expected)) in PUZZLES
        .into_iter()
        .filter(|puzzle| args.wants(puzzle.0))
        .enumerate()
    {
        if at == 0 {
            println!("| puzzle | Invar |\n|---|---:|");
        }
        let (time, verdict) = invar(args, &arguments.split(' ').collect::<Vec<_>>())?;
        if verdict[key] != expected.parse::<Value>()? {
            return Err(format!("Invar is wrong about {name}: {verdict}").into());
        }
        println!("| {name} | {time:.3} s |");
    }
    Ok(())
}
