//! Counting reachable states with decision diagrams at growing sizes, against NuSMV.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::measure::{Run, best};
use crate::{Args, Result};

/// A model, its sizes, and the same system in NuSMV's language.
type Family = (&'static str, [usize; 3], fn(usize) -> String);

const FAMILIES: [Family; 2] = [
    ("twophase", [8, 16, 32], two_phase),
    ("philosophers", [14, 21, 28], philosophers),
];

pub fn table(args: &Args) -> Result<()> {
    let Some(nusmv) = args.nusmv.as_ref().filter(|_| args.wants("bdd")) else {
        return Ok(());
    };
    println!(
        "| workload | states | Invar, `-b bdd` | NuSMV | NuSMV / Invar |\n|---|---:|---:|---:|---:|"
    );
    for (name, sizes, smv) in FAMILIES {
        for size in sizes {
            let mut invar = Command::new(&args.invar);
            invar
                .current_dir(env!("CARGO_MANIFEST_DIR"))
                .arg("explore")
                .arg(format!("benches/models/{name}.spec"));
            let ours = best(
                invar.args(["-b", "bdd", "--json", "--set", &format!("N={size}")]),
                args.runs,
            )?;
            let theirs = explore(nusmv, &smv(size), args.runs)?;
            let census: serde_json::Value = serde_json::from_str(&ours.output)?;
            let (states, depth) = census["states"]
                .as_f64()
                .zip(census["depth"].as_f64())
                .ok_or("no census")?;
            let figure = |label: &str| {
                theirs
                    .output
                    .split_once(label)?
                    .1
                    .split_whitespace()
                    .next()?
                    .parse::<f64>()
                    .ok()
            };
            // NuSMV prints six digits, and counts the states of a path rather than its steps.
            if figure("reachable states:").is_none_or(|count| (count / states - 1.0).abs() > 1e-5)
                || figure("diameter:") != Some(depth + 1.0)
            {
                return Err(
                    format!("NuSMV disagrees on {name} at {size}:\n{}", theirs.output).into(),
                );
            }
            println!(
                "| {name}, N = {size} | {states:.2e} | {:.3} s | {:.3} s | {:.1}x |",
                ours.cpu,
                theirs.cpu,
                theirs.cpu / ours.cpu
            );
        }
    }
    Ok(())
}

fn explore(nusmv: &Path, model: &str, runs: u32) -> Result<Run> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, model)?;
    best(Command::new(nusmv).arg("-r").arg(file.path()), runs)
}

/// Inputs pick the step, and the variables of one process are declared together.
fn two_phase(size: usize) -> String {
    let heard: Vec<String> = (0..size).map(|r| format!("heard{r}")).collect();
    let mut text = format!(
        "MODULE main
IVAR who: 0..{last}; what: {{hear, commit, abort, prepare, giveUp, learnCommit, learnAbort}};
VAR tm: {{open, committed, aborted}}; toCommit: boolean; toAbort: boolean;
DEFINE commits := what = commit & tm = open & {heard}; aborts := what = abort & tm = open;
ASSIGN init(tm) := open; init(toCommit) := FALSE; init(toAbort) := FALSE;
next(tm) := case commits: committed; aborts: aborted; TRUE: tm; esac;
next(toCommit) := toCommit | commits; next(toAbort) := toAbort | aborts;
",
        last = size - 1,
        heard = heard.join(" & ")
    );
    for r in 0..size {
        _ = write!(
            text,
            "VAR rm{r}: {{working, prepared, committed, aborted}}; sent{r}: boolean; heard{r}: boolean;
ASSIGN init(rm{r}) := working; init(sent{r}) := FALSE; init(heard{r}) := FALSE;
next(rm{r}) := case who != {r}: rm{r}; what = prepare & rm{r} = working: prepared;
  what = giveUp & rm{r} = working | what = learnAbort & toAbort: aborted;
  what = learnCommit & toCommit: committed; TRUE: rm{r}; esac;
next(sent{r}) := sent{r} | who = {r} & what = prepare & rm{r} = working;
next(heard{r}) := heard{r} | who = {r} & what = hear & tm = open & sent{r};
"
        );
    }
    text
}

fn philosophers(size: usize) -> String {
    let mut text = format!("MODULE main\nIVAR who: 0..{};\n", size - 1);
    for p in 0..size {
        let (left, right) = ((p + size - 1) % size, (p + 1) % size);
        _ = write!(
            text,
            "VAR held{p}: boolean; phase{p}: 0..3;
ASSIGN init(held{p}) := FALSE; init(phase{p}) := 0;
next(phase{p}) := case who != {p}: phase{p}; phase{p} = 0 & !held{p}: 1; phase{p} = 1 & !held{right}: 2;
  phase{p} = 2: 3; phase{p} = 3: 0; TRUE: phase{p}; esac;
next(held{p}) := case who = {p} & phase{p} = 0 | who = {left} & phase{left} = 1: TRUE;
  who = {p} & phase{p} = 2 | who = {left} & phase{left} = 3: FALSE; TRUE: held{p}; esac;
"
        );
    }
    text
}
