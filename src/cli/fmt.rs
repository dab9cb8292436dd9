//! `invar fmt`: formats files in place, or says which of them would change.

use std::io;
use std::path::Path;

use invar::compiler::diagnostic::Diagnostic;
use invar::compiler::loader::{Loader, Source, Sources};
use invar::{FileLoader, Rejection, Status};
use invar_grammar::Dialect;

use super::args::FmtArgs;
use super::output::{self, Fault};

/// A fault in one file does not keep the others from being formatted.
pub fn run(args: &FmtArgs) -> Status {
    let statuses = args
        .files
        .iter()
        .map(|path| format_file(path, args.check).unwrap_or_else(|fault| fault.report(false)));
    statuses.max().unwrap_or(Status::Passed)
}

fn format_file(path: &Path, only_check: bool) -> Result<Status, Fault> {
    let cannot = |verb: &str, error: io::Error| {
        Fault::from(format!("cannot {verb} `{}`: {error}", path.display()))
    };
    let text = FileLoader
        .read(path)
        .map_err(|error| cannot("read", error))?;
    let mut sources = Sources::default();
    let file = sources.add(Source {
        path: path.into(),
        text: text.as_str().into(),
        built_in: false,
    });
    let formatted =
        invar_grammar::format(&text, file, Dialect::of_path(path)).map_err(|errors| Rejection {
            sources,
            diagnostics: errors.into_iter().map(Diagnostic::from).collect(),
        })?;
    if formatted == text {
        return Ok(Status::Passed);
    }
    if only_check {
        let line = 1 + text
            .split_inclusive('\n')
            .zip(formatted.split_inclusive('\n'))
            .take_while(|(old, new)| old == new)
            .count();
        output::print(&format!("{}:{line}: not formatted\n", path.display()));
        return Ok(Status::Failed);
    }
    // Through a link, it is the file behind it that is replaced whole.
    let saved = path
        .canonicalize()
        .and_then(|target| output::save(&target, &formatted));
    saved
        .map(|()| Status::Passed)
        .map_err(|error| cannot("write", error))
}
