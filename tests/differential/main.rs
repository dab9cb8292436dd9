//! Generated models, on which brute force with the evaluator and every back end must agree.
//! docs/testing.md lists the environment variables that make a run longer.

mod brute;
mod compare;
mod files;
mod fuzz;
mod generator;
mod panics;
mod settings;
mod shrink;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Mutex;
use std::{env, iter, thread};

use compare::{Disagreement, Tally, Trial};
use files::Files;
use generator::Sample;
use panics::NoPanics;

/// How many disagreements of one kind are shrunk and shown.
const SHOWN: u64 = 2;

/// The seeds that an environment variable names as `FROM..TO`, or else the first `quick`.
fn seeds(variable: &str, quick: u64) -> Range<u64> {
    let Ok(text) = env::var(variable) else {
        return 0..quick;
    };
    let ends = text
        .split_once("..")
        .and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    ends.unwrap_or_else(|| panic!("{variable} must look like 0..1000"))
}

fn attempt(trial: &mut Trial, sample: &Sample, text: &str) -> Result<(), Disagreement> {
    catch_unwind(AssertUnwindSafe(|| trial.run(sample.extension(), text))).unwrap_or_else(|_| {
        Err(Disagreement {
            backend: "auto".into(),
            kind: "a panic".into(),
            detail: "a panic".into(),
        })
    })
}

/// The smallest model found that shows the same disagreement, with a report as comments.
fn shrunk(sample: &Sample, seed: u64, backends: &[String], found: Disagreement) -> String {
    let again = |backends: &[String], text: &str| {
        let result = attempt(&mut Trial::new(backends, seed), sample, text);
        result
            .err()
            .filter(|again| again.kind == found.kind && again.backend == found.backend)
    };
    let alone = [found.backend.clone()];
    let backends = if again(&alone, &sample.text).is_some() {
        &alone
    } else {
        backends
    };
    let text = shrink::shrink(sample.text.clone(), |text| again(backends, text).is_some());
    let detail = again(backends, &text).map_or(found.detail.clone(), |again| again.detail);
    let comments: String = detail
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| format!("// {line}\n"))
        .collect();
    format!(
        "// seed {seed}, .{} on {}\n{comments}{text}",
        sample.extension(),
        found.backend
    )
}

/// Writes a plain Alloy model with the agreed answer as its `expect`, for Alloy itself to check.
fn export(folder: &Path, seed: u64, sample: &Sample, found: bool) {
    let text = format!("{} expect {}\n", sample.text.trim_end(), u8::from(found));
    let folder = folder.join(seed.to_string());
    for (name, text) in Files::split("als", &text).0 {
        std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::write(folder.join(name), text))
            .expect("the folder for Alloy models can be written");
    }
}

#[derive(Default)]
struct Results {
    tally: Tally,
    /// How many disagreements there are of each kind.
    kinds: Tally,
}

fn try_seed(seed: u64, backends: &[String], results: &Mutex<Results>) {
    let sample = Sample::new(seed);
    let mut trial = Trial::new(backends, seed);
    let result = attempt(&mut trial, &sample, &sample.text);
    if let Some((folder, found)) = env::var_os("INVAR_EXPORT_ALLOY").zip(trial.found)
        && sample.extension() == "als"
        && !sample.text.contains("1.. steps")
    {
        export(folder.as_ref(), seed, &sample, found);
    }
    let mut results = results.lock().unwrap();
    for (event, count) in trial.tally.into_iter().chain([("models".into(), 1)]) {
        *results.tally.entry(event).or_default() += count;
    }
    let Err(found) = result else {
        return;
    };
    let headline = format!("seed {seed} on {}: {}", found.backend, found.kind);
    assert!(env::var_os("INVAR_FAIL_FAST").is_none(), "{headline}");
    println!("// {headline}");
    let kind = format!("{}, {:?}: {}", found.backend, sample.family, found.kind);
    let count = results.kinds.entry(kind).or_default();
    *count += 1;
    if *count <= SHOWN {
        drop(results);
        println!("{}", shrunk(&sample, seed, backends, found));
    }
}

#[test]
fn back_ends_agree_with_brute_force() {
    let _watch = NoPanics::from_now_on();
    let backends: Vec<String> = match env::var("INVAR_BACKENDS") {
        Ok(names) => names.split(',').map(String::from).collect(),
        Err(_) => settings::all_backends()
            .iter()
            .map(|backend| backend.name().to_owned())
            .chain(["auto".into()])
            .collect(),
    };
    let workers = env::var("INVAR_WORKERS").map_or(1, |count| count.parse().expect("a count"));
    let stride = env::var("INVAR_STRIDE").map_or(1, |count| count.parse().expect("a count"));
    let seeds = Mutex::new(seeds("INVAR_MODELS", 80).step_by(stride));
    let results = Mutex::default();
    let next_seed = || seeds.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..workers {
            let work =
                || iter::from_fn(next_seed).for_each(|seed| try_seed(seed, &backends, &results));
            invar::big_thread()
                .spawn_scoped(scope, work)
                .expect("a thread can be started");
        }
    });
    let Results { tally, kinds } = results.into_inner().unwrap();
    println!("{tally:#?}");
    assert!(kinds.is_empty(), "disagreements: {kinds:#?}");
    let decided: u64 = tally
        .iter()
        .filter(|(event, _)| event.starts_with("brute") && !event.ends_with("undecided"))
        .map(|(_, count)| count)
        .sum();
    assert!(
        decided * 2 > tally["models"],
        "brute force decides too few models"
    );
}
