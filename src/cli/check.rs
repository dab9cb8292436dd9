//! `invar check`.

use std::path::PathBuf;

use invar::compiler::diagnostic::{Diagnostic, Severity};
use invar::compiler::model::Model;
use invar::report::{self, Detail};
use invar::{Instances, Options, Status, Verdict};
use itertools::Itertools;

use super::args::{CheckArgs, OutputArgs};
use super::output::{self, Fault};
use super::session::{Session, Surroundings};

pub fn run(args: &CheckArgs, plugins: &[PathBuf]) -> Result<Status, Fault> {
    run_in(args, Surroundings::usual(plugins))
}

pub fn run_in(args: &CheckArgs, surroundings: Surroundings) -> Result<Status, Fault> {
    let instances = match (args.all, args.count) {
        (true, _) => Instances::All,
        (_, true) => Instances::Count,
        _ => Instances::First,
    };
    let options = Options {
        instances,
        explain: args.explain,
        proof: args.proof.clone(),
        ..args.search.options()
    };
    let mut session = Session::open(&args.model, options, surroundings)?;
    let model = session.spec.model.clone();
    let named: Vec<_> = args
        .commands
        .iter()
        .map(|name| session.select(name))
        .flatten_ok()
        .try_collect()?;
    let commands = if named.is_empty() {
        session.spec.commands()
    } else {
        named.into_iter().unique().collect()
    };
    prepare_files(args, &model)?;

    let OutputArgs {
        json, quiet, full, ..
    } = args.output;
    if !json {
        session.complain(&session.diagnostics);
    }
    let mut verdicts: Vec<Verdict> = Vec::new();
    session
        .checker
        .check_each(&session.spec, &commands, |verdict| {
            if !json {
                let mut news = verdict.clone();
                news.diagnostics.retain(|it| {
                    verdicts
                        .iter()
                        .all(|earlier| !earlier.diagnostics.contains(it))
                });
                session.show(
                    &report::verdict(
                        &model,
                        &news,
                        Detail {
                            quiet,
                            full,
                            ..output::detail()
                        },
                    ),
                    &news,
                );
            }
            verdicts.push(verdict.clone());
        });
    session.progress.finish();

    let troubles = write_files(&args.output, &model, &verdicts);
    let is_unwritten = troubles
        .iter()
        .any(|trouble| trouble.severity == Severity::Error);
    if json {
        session.diagnostics.extend(troubles);
        output::print(&report::json::verdicts(
            &model,
            &verdicts,
            &session.diagnostics,
        ));
    } else {
        output::print(&if verdicts.len() > 1 {
            report::summary(&verdicts)
        } else {
            String::new()
        });
        session.complain(&troubles);
    }
    Ok(verdicts
        .iter()
        .map(Verdict::status)
        .chain(is_unwritten.then_some(Status::Error))
        .max()
        .unwrap_or(Status::Passed))
}

/// Refuses, before the search, the files that could not or should not be written after it.
fn prepare_files(args: &CheckArgs, model: &Model) -> Result<(), Fault> {
    for path in [&args.output.html, &args.output.itf, &args.output.dot]
        .into_iter()
        .flatten()
    {
        let is_source = |path: PathBuf| {
            model.sources.iter().any(|(_, source)| {
                source
                    .path
                    .canonicalize()
                    .is_ok_and(|source| source == path)
            })
        };
        let why = match () {
            () if !output::folder_of(path).is_dir() => "its folder does not exist",
            () if path.is_dir() => "it is a folder",
            () if path.canonicalize().is_ok_and(is_source) => "it is part of the model",
            () => continue,
        };
        return Err(format!("cannot write {}: {why}", path.display()).into());
    }
    if let Some(folder) = &args.proof {
        std::fs::create_dir_all(folder)
            .map_err(|error| format!("cannot make the folder {}: {error}", folder.display()))?;
    }
    Ok(())
}

/// A file that holds one trace gets that of the first command to fail, or else the first that there is.
fn write_files(args: &OutputArgs, model: &Model, verdicts: &[Verdict]) -> Vec<Diagnostic> {
    let traces = verdicts
        .iter()
        .filter_map(|verdict| Some((verdict, verdict.trace()?)))
        .collect_vec();
    let chosen = traces
        .iter()
        .min_by_key(|(verdict, _)| verdict.status() == Status::Passed);
    let files = [
        args.html
            .as_ref()
            .map(|path| (path, Some(report::html(model, verdicts)), false)),
        args.itf.as_ref().map(|path| {
            (
                path,
                chosen.map(|(verdict, trace)| report::itf::write(model, verdict.command, trace)),
                true,
            )
        }),
        args.dot.as_ref().map(|path| {
            (
                path,
                chosen.map(|(_, trace)| report::dot(model, trace)),
                true,
            )
        }),
    ];
    let write = |(path, text, holds_one): (&PathBuf, Option<String>, bool)| match (
        text.map(|text| output::save(path, &text)),
        path.display(),
    ) {
        (None, path) => Some(Diagnostic::warning(
            None,
            format!("{path} was not written: no command found a trace"),
        )),
        (Some(Err(error)), path) => Some(Diagnostic::error(
            None,
            format!("cannot write {path}: {error}"),
        )),
        (Some(Ok(())), path) => {
            chosen
                .filter(|_| holds_one && traces.len() > 1)
                .map(|(verdict, _)| {
                    let message = format!(
                        "{path} holds the trace of `{}`",
                        model[verdict.command].name
                    );
                    Diagnostic::warning(None, message)
                        .with_help("name a command after the file to get another")
                })
        }
    };
    files.into_iter().flatten().filter_map(write).collect()
}
