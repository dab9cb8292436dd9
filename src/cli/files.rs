//! The files that `invar check` writes beside its report.

use std::path::PathBuf;

use invar::compiler::diagnostic::Diagnostic;
use invar::compiler::model::Model;
use invar::report::{self};
use invar::{Status, Verdict};
use itertools::Itertools;

use super::args::{CheckArgs, OutputArgs};
use super::output::{self, Fault};

/// Refuses, before the search, the files that could not or should not be written after it.
pub fn prepare(args: &CheckArgs, model: &Model) -> Result<(), Fault> {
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
pub fn write(args: &OutputArgs, model: &Model, verdicts: &[Verdict]) -> Vec<Diagnostic> {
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
