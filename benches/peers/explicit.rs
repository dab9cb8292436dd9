//! Counting reachable states, against Spin and Rumur. Their compile time is not counted; Invar's is.

use std::path::Path;
use std::process::Command;

use crate::measure::{Run, best, once};
use crate::workloads::{WORKLOADS, Workload};
use crate::{Args, Result, geometric_mean};

/// Only workloads with more states count towards the means.
const LARGE: u64 = 1_000_000;

pub fn table(args: &Args) -> Result<()> {
    let workloads: Vec<&Workload> = WORKLOADS
        .iter()
        .filter(|workload| args.wants(workload.name))
        .collect();
    if workloads.is_empty() {
        return Ok(());
    }
    println!(
        "| workload | states | Invar | 2 threads | Spin, depth first | Spin, breadth first | Rumur | best peer / Invar |"
    );
    println!("|---|---:|---:|---:|---:|---:|---:|---:|");
    let (mut ratios, mut gains) = (Vec::new(), Vec::new());
    for workload in workloads {
        let (one, two) = (invar(args, workload, 1)?, invar(args, workload, 2)?);
        let peers = args
            .explicit_models
            .as_ref()
            .map(|models| peers(&models.canonicalize()?, workload, args.runs))
            .transpose()?;
        let ratio = peers
            .as_ref()
            .map(|peers| peers.iter().map(|peer| peer.cpu).fold(f64::MAX, f64::min) / one.cpu);
        let cell = |run: &Run| format!("{:.3} s, {:.0} MiB", run.cpu, run.peak_mib);
        let cells = peers.map_or_else(
            || "| |".into(),
            |peers| peers.each_ref().map(cell).join(" | "),
        );
        let (gain, shown) = (
            one.wall / two.wall,
            ratio
                .map(|ratio| format!("{ratio:.1}x"))
                .unwrap_or_default(),
        );
        println!(
            "| {} | {} | {} | {gain:.2}x | {cells} | {shown} |",
            workload.name,
            workload.states,
            cell(&one)
        );
        if workload.states > LARGE {
            ratios.extend(ratio);
            gains.push(gain);
        }
    }
    println!();
    for (what, ratios) in [
        ("the best peer's time to Invar's", ratios),
        ("the time on one thread to that on two", gains),
    ] {
        if !ratios.is_empty() {
            println!(
                "Above {LARGE} states, the ratio of {what} is {:.2} in geometric mean.",
                geometric_mean(&ratios)
            );
        }
    }
    Ok(())
}

fn invar(args: &Args, workload: &Workload, threads: u32) -> Result<Run> {
    let mut command = Command::new(&args.invar);
    command
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .arg("explore")
        .args(workload.arguments)
        .args(["-b", "explicit", "--json"])
        .args(["--threads", &threads.to_string()]);
    let run = best(&mut command, args.runs)?;
    let census: serde_json::Value = serde_json::from_str(&run.output)?;
    if census["states"] != workload.states || census["depth"] != workload.depth {
        return Err(format!(
            "Invar has wrong figures for {}: {}",
            workload.name, run.output
        )
        .into());
    }
    Ok(run)
}

/// Spin's search depth and the logarithm of its table's slots, and the MiB of Rumur's table: each
/// just enough for the workload.
fn tuning(workload: &Workload) -> (u32, u32, u64) {
    match workload.name {
        "tictactoe" => (100, 14, 1),
        "slide3x3" => (120_000, 19, 32),
        "slide2x5" => (1_100_000, 22, 256),
        "connect4" => (100, 23, 512),
        "sokoban" => (20_000, 23, 1024),
        "twophase" => (100, 22, 256),
        _ => (4_300_000, 24, 1280),
    }
}

fn peers(models: &Path, workload: &Workload, runs: u32) -> Result<[Run; 3]> {
    let (folder, name, (stack, slots, set_mib)) =
        (tempfile::tempdir()?, workload.name, tuning(workload));
    let command = |line: &str| {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap_or_default());
        command
            .args(words)
            .current_dir(&folder)
            .env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        command
    };
    let search = |line: &str, unit: &str| -> Result<Run> {
        let run = best(&mut command(line), runs)?;
        // Spin prints eight significant digits.
        let mut counts = run
            .output
            .lines()
            .filter_map(|line| line.split_once(unit)?.0.trim().parse::<f64>().ok());
        if counts.next_back() != Some(workload.states as f64) {
            return Err(format!("`{line}` disagrees on {name}:\n{}", run.output).into());
        }
        Ok(run)
    };
    once(command("spin -a").arg(models.join(format!("spin/{name}.pml"))))?;
    let for_spin =
        "gcc -w -O3 -march=native -DSAFETY -DNOREDUCE -DNOBOUNDCHECK -DNOFAIR -DSPACE pan.c";
    once(&mut command(&format!("{for_spin} -o depth")))?;
    once(&mut command(&format!("{for_spin} -DBFS -o breadth")))?;
    let generate = format!(
        "rumur --quiet --threads 1 --deadlock-detection off --counterexample-trace off --set-capacity {} --output model.c",
        set_mib << 20
    );
    once(command(&generate).arg(models.join(format!("rumur/{name}.m"))))?;
    let mut compile = command(
        "gcc -w -std=c11 -O3 -march=native -flto -fwhole-program -finline-limit=10000 --param inline-unit-growth=1000 -o rumur model.c -lpthread",
    );
    once(compile.args(cfg!(target_arch = "x86_64").then_some("-mcx16")))?;
    Ok([
        search(
            &format!("./depth -n -m{stack} -w{slots}"),
            " states, stored",
        )?,
        search(&format!("./breadth -n -w{slots}"), " states, stored")?,
        search("./rumur", " states, ")?,
    ])
}
