//! Alloy models with the answers that the Alloy Analyzer gave, from the folder that
//! `INVAR_ALLOY_CORPUS` names.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use invar::compiler::diagnostic::{Diagnostic, Severity};
use invar::compiler::loader::Sources;
use invar::compiler::model::CommandId;
use invar::report::{self, Detail};
use invar::{Checker, Instances, Options, Outcome, Reason, Spec};
use itertools::Itertools;
use libtest_mimic::Trial;

use crate::model::line_of;
use crate::trial;

/// A command that takes Alloy longer is ignored unless `--include-ignored` asks for it.
const SLOW_MILLISECONDS: u64 = 1500;

/// Files that Alloy refuses and Invar gives a meaning.
const MEANINGFUL: [&str; 2] = ["syntax-keyword-as-name.als", "syntax-primed-variable.als"];

type Row = HashMap<String, String>;

fn rows(folder: &Path) -> Vec<Row> {
    let text = std::fs::read_to_string(folder.join("expected.tsv"))
        .expect("INVAR_ALLOY_CORPUS names the corpus");
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().expect("a header");
    lines
        .map(|cells| header.clone().zip(cells).collect())
        .collect()
}

pub fn trials() -> Vec<Trial> {
    let Some(root) = env::var_os("INVAR_ALLOY_CORPUS").map(PathBuf::from) else {
        return Vec::new();
    };
    let mut trials = Vec::new();
    for folder in ["", "semantics/"] {
        for row in rows(&root.join(folder)) {
            let time = |column: &str| {
                row.get(column)
                    .and_then(|time| time.parse::<u64>().ok())
                    .unwrap_or(0)
            };
            // What Alloy could not answer may be hard, and there is nothing to compare with.
            let is_unanswered =
                !matches!(row["outcome"].as_str(), "sat" | "unsat") && folder.is_empty();
            let is_slow = time("translate_cpu_ms") + time("solve_cpu_ms") > SLOW_MILLISECONDS
                || row["note"].contains("over-15s");
            let (name, path) = (
                format!("corpus/{folder}{}:{}", row["file"], row["index"]),
                root.join(folder).join(&row["file"]),
            );
            trials.push(
                trial(name, move || {
                    answered(&path, &row).err().into_iter().collect()
                })
                .with_ignored_flag(is_slow || is_unanswered),
            );
        }
    }
    for row in rows(&root.join("rejected")) {
        let path = root.join("rejected").join(&row["file"]);
        trials.push(trial(
            format!("corpus/rejected/{}", row["file"]),
            move || rejected(&path, &row).err().into_iter().collect(),
        ));
    }
    trials
}

fn checker(instances: Instances) -> Checker {
    let seconds = env::var("INVAR_CORPUS_TIMEOUT")
        .map_or(300, |seconds| seconds.parse().expect("a number of seconds"));
    let backend = env::var("INVAR_CORPUS_BACKEND").ok();
    Checker::new(Options {
        backend,
        instances,
        threads: 1,
        advice: None,
        timeout: Some(Duration::from_secs(seconds)),
        ..Options::default()
    })
}

fn answered(path: &Path, row: &Row) -> Result<(), String> {
    let spec = Spec::open(path).map_err(|rejection| rejection.to_string())?;
    let command = CommandId(row["index"].parse().expect("an index"));
    let name = spec
        .model
        .commands
        .get(command.index())
        .map(|command| &command.name);
    if name != Some(&row["label"]) {
        return Err(format!(
            "the command should be `{}`, not {name:?}",
            row["label"]
        ));
    }
    let number = |column: &str| {
        row.get(column)
            .and_then(|number| number.parse::<u64>().ok())
    };
    let ask = |instances, fits: &dyn Fn(&invar::Verdict) -> bool, wanted: String| {
        let verdict = checker(instances).check(&spec, command);
        let errors = verdict
            .diagnostics
            .iter()
            .map(|it| report::diagnostic(&spec.model.sources, it, false))
            .join("");
        let text = report::verdict(&spec.model, &verdict, Detail::default());
        if fits(&verdict) {
            Ok(())
        } else {
            Err(format!("expected {wanted}\n{text}{errors}"))
        }
    };
    let fits = |verdict: &invar::Verdict| match (row["outcome"].as_str(), &verdict.outcome) {
        ("sat", Outcome::Found) => {
            number("states").is_none_or(|states| verdict.traces[0].states.len() as u64 == states)
        }
        ("unsat", Outcome::None) => true,
        ("sat" | "unsat", _) => false,
        // A recursion that only the instance ends is an error here too.
        (_, Outcome::Unknown(reason)) => {
            *reason == Reason::Error && matches!(row["note"].as_str(), "-" | "recursion")
        }
        _ => true,
    };
    ask(
        Instances::First,
        &fits,
        format!("{} with {:?} states", row["outcome"], number("states")),
    )?;
    match number("count_iso") {
        Some(count) => ask(
            Instances::Count,
            &|verdict| verdict.count == Some(count),
            format!("{count} instances"),
        ),
        None => Ok(()),
    }
}

fn rejected(path: &Path, row: &Row) -> Result<(), String> {
    let compare = |sources: &Sources, diagnostics: &[Diagnostic]| {
        let first = diagnostics.iter().find(|it| it.severity == Severity::Error);
        let line = first
            .and_then(|error| error.span)
            .map(|span| line_of(sources, span.file, span.start).to_string());
        let wanted = (!MEANINGFUL.contains(&row["file"].as_str())).then(|| &row["line"]);
        let text = diagnostics
            .iter()
            .map(|it| report::diagnostic(sources, it, false))
            .join("");
        if line.as_ref() == wanted {
            Ok(())
        } else {
            Err(format!(
                "the first error should be on line {wanted:?}\n{text}"
            ))
        }
    };
    match Spec::open(path) {
        Ok(spec) => compare(
            &spec.model.sources,
            &checker(Instances::First)
                .check(&spec, CommandId(0))
                .diagnostics,
        ),
        Err(rejection) => compare(&rejection.sources, &rejection.diagnostics),
    }
}
