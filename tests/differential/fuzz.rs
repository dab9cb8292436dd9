//! Seeded mutations of good input. Whatever comes of them, nothing may panic or hang.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fastrand::Rng;
use invar::compiler::eval::{self, Claim};
use invar::compiler::lower::Lowered;
use invar::report::{self, itf};
use invar::{Checker, Options, Outcome, Reason, Spec};
use invar_backend::{Ability, audit};
use invar_ir::Problem;
use itertools::Itertools;
use serde_json::Value;

use crate::files::Files;
use crate::generator::Sample;
use crate::panics::NoPanics;
use crate::seeds;
use crate::shrink::shrink;

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "(", ")", "{", "}", "[", "]", ",", ":", "|", ".", "..", "'", "’", "->", "+", "-", "*", "/", "=", "^", "~", "#", "@", "$", "_", ";",
    "\"", "\"\"\"", "\"a\"", "/*", "//", "\n", "\r\n", "\u{feff}", "é", "\0", "0", "-1", "64", "65", "4294967296", "0x",
    "170141183460469231731687303715884105727", "999999999999999999999999999999999999999999", "inf", "bits", "bool", "true", "Int",
    "String", "univ", "iden", "none", "this", "seq", "set", "one", "lone", "disj", "exactly", "var", "private", "abstract", "sig",
    "extends", "in", "enum", "fun", "pred", "let", "const", "type", "matrix", "record", "init", "trans", "fair", "open", "module",
    "as", "with", "from", "for", "but", "steps", "moves", "expect", "reach", "run", "using", "distinct", "counting", "decreases",
    "all", "sum", "else", "always", "after", "before", "can", "must", "force", "within", "enabled", "taken", "deadlock", "file",
];

/// Words, and every other character on its own.
fn tokens(text: &str) -> Vec<String> {
    let chunks = text
        .char_indices()
        .chunk_by(|&(at, c)| (!c.is_alphanumeric()).then_some(at));
    chunks
        .into_iter()
        .map(|(_, chunk)| chunk.map(|(_, c)| c).collect())
        .collect()
}

fn mutated(rng: &mut Rng, text: &str) -> String {
    let mut tokens = tokens(text);
    for _ in 0..rng.u32(1..=3).min(rng.u32(1..=3)) {
        let words = tokens
            .iter()
            .positions(|token| token.chars().all(char::is_alphanumeric))
            .collect_vec();
        let (Some(at), Some(&word), Some(&other)) = (
            rng.choice(0..tokens.len()),
            rng.choice(&words),
            rng.choice(&words),
        ) else {
            break;
        };
        let (end, novel) = (
            tokens.len().min(at + rng.usize(1..12)),
            TOKENS[rng.usize(..TOKENS.len())],
        );
        match rng.u32(..10) {
            0 => drop(tokens.drain(at..end)),
            1 => drop(tokens.splice(at..at, tokens[at..end].to_vec())),
            2 => tokens.truncate(at),
            3 => tokens.insert(at, format!(" {novel} ")),
            4 => tokens[at] = novel.into(),
            5 | 6 => tokens[word] = novel.into(),
            _ => tokens[word] = tokens[other].clone(),
        }
    }
    tokens.concat()
}

/// The project's own models, with their extensions.
fn written_models() -> Vec<(String, String)> {
    let files = ["specs", "tests/models"]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name())
        .flatten();
    let read = |path: &std::path::Path| {
        Some((
            path.extension()?.to_str()?.to_owned(),
            std::fs::read_to_string(path).ok()?,
        ))
    };
    files
        .filter_map(|file| read(file.path()))
        .filter(|(extension, text)| text.len() < 3000 && ["als", "spec"].contains(&&**extension))
        .collect()
}

fn checker() -> Checker {
    Checker::new(Options {
        timeout: Some(Duration::from_millis(300)),
        threads: 1,
        advice: None,
        ..Options::default()
    })
}

/// Loads a model and answers its last command. False if anything breaks down.
fn survives(extension: &str, text: &str) -> bool {
    let outcome = catch_unwind(
        || match Spec::from_text(format!("model.{extension}"), text) {
            Err(rejection) => !rejection.to_string().is_empty(),
            Ok(spec) => spec.commands().last().is_none_or(|&command| {
                let verdict = checker().check(&spec, command);
                let report = report::verdict(&spec.model, &verdict, Default::default());
                !report.is_empty()
                    && !matches!(verdict.outcome, Outcome::Unknown(Reason::Failed(_)))
            }),
        },
    );
    outcome.unwrap_or(false)
}

#[test]
fn mutated_models_are_answered_or_refused() {
    let _watch = NoPanics::from_now_on();
    let written = written_models();
    let mut failures = 0;
    for seed in seeds("INVAR_MUTANTS", 200) {
        let mut rng = Rng::with_seed(seed);
        let sample = Sample::new(seed);
        let (extension, text) = match rng.choice(&written) {
            Some((extension, text)) if seed % 2 == 0 => (&extension[..], text),
            _ => (sample.extension(), &sample.text),
        };
        let text = mutated(&mut rng, text);
        if !survives(extension, &text) {
            failures += 1;
            println!(
                "// seed {seed}, .{extension}\n{}",
                shrink(text, |text| !survives(extension, text))
            );
        }
    }
    assert_eq!(failures, 0);
}

fn mutate_json(rng: &mut Rng, value: &mut Value, whole: &Value) {
    fn parts(value: &Value) -> Vec<&Value> {
        value
            .as_array()
            .into_iter()
            .flatten()
            .chain(value.as_object().into_iter().flat_map(|map| map.values()))
            .collect()
    }
    let goes_deeper = rng.u32(..12) > 0;
    match value {
        Value::Array(items) if !items.is_empty() => match rng.usize(..items.len()) {
            at if goes_deeper => mutate_json(rng, &mut items[at], whole),
            at if rng.bool() => drop(items.remove(at)),
            at => items.push(items[at].clone()),
        },
        Value::Object(map) if goes_deeper && !map.is_empty() => {
            let at = rng.usize(..map.len());
            map.values_mut()
                .skip(at)
                .take(1)
                .for_each(|item| mutate_json(rng, item, whole));
        }
        Value::Number(_) if goes_deeper => {
            *value = [0, 1, 2, 7, -1, 1 << 31, i64::MAX][rng.usize(..7)].into()
        }
        Value::String(text) if rng.bool() => *text = mutated(rng, text),
        _ => {
            *value = std::iter::successors(Some(whole), |at| rng.choice(parts(at)))
                .last()
                .cloned()
                .unwrap_or_default()
        }
    }
}

#[test]
fn mutated_traces_are_replayed_or_refused() {
    let (mut read, mut refused) = (0, 0);
    for seed in seeds("INVAR_MUTANTS", 30) {
        let sample = Sample::new(seed);
        let Ok(spec) = Files::split(sample.extension(), &sample.text).load() else {
            continue;
        };
        let (model, command) = (&spec.model, spec.select("Q").unwrap()[0]);
        let Some(trace) = checker().check(&spec, command).traces.pop() else {
            continue;
        };
        let saved: Value = serde_json::from_str(&itf::write(model, command, &trace)).unwrap();
        let mut rng = Rng::with_seed(seed);
        for _ in 0..20 {
            let mut mutant = saved.clone();
            mutate_json(&mut rng, &mut mutant, &saved);
            let load = || {
                let trace = itf::Saved::parse(&mutant.to_string())
                    .ok()?
                    .read(model, trace.world.clone())
                    .ok()?;
                eval::replay(model, command, &trace, Claim::Path).ok()?;
                Some(report::trace(model, &trace, true))
            };
            match catch_unwind(AssertUnwindSafe(load))
                .unwrap_or_else(|_| panic!("seed {seed}: {mutant}"))
            {
                Some(_) => read += 1,
                None => refused += 1,
            }
        }
    }
    println!("traces: {read} read, {refused} refused");
    assert!(read > 0 && refused > 0);
}

#[test]
fn mutated_problems_are_decoded_or_refused() {
    let (mut read, mut refused) = (0, 0);
    for seed in seeds("INVAR_MUTANTS", 10) {
        let sample = Sample::new(seed);
        let Ok(spec) = Files::split(sample.extension(), &sample.text).load() else {
            continue;
        };
        let encode = |lowered: Lowered| serde_json::to_value(&lowered.problem);
        let Ok(Ok(Ok(encoded))) = checker().lower(&spec, spec.select("Q").unwrap()[0], encode)
        else {
            continue;
        };
        let mut rng = Rng::with_seed(seed);
        for _ in 0..20 {
            let mut mutant = encoded.clone();
            mutate_json(&mut rng, &mut mutant, &encoded);
            let decode = || {
                let problem: Problem = serde_json::from_str(&mutant.to_string()).ok()?;
                audit::problem(&problem).ok()?;
                Some((Ability::needed_by(&problem), problem.to_string()))
            };
            match catch_unwind(decode).unwrap_or_else(|_| panic!("seed {seed}: {mutant}")) {
                Some(_) => read += 1,
                None => refused += 1,
            }
        }
    }
    println!("problems: {read} read, {refused} refused");
    assert!(read > 0 && refused > 0);
}
