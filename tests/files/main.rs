//! Tests as data: each model in `tests/models/` and `specs/` is a test, and so is each file of the
//! Alloy corpus when `INVAR_ALLOY_CORPUS` names it. `docs/testing.md` describes the format.

mod corpus;
mod loading;
mod marks;
mod model;
mod snapshots;

use std::path::Path;

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

/// A test that runs on a stack as large as the command line's.
fn trial(name: String, test: impl FnOnce() -> Vec<String> + Send + 'static) -> Trial {
    Trial::test(name, move || {
        let faults = invar::big_thread()
            .spawn(test)?
            .join()
            .map_err(|_| "it panicked")?;
        if faults.is_empty() {
            Ok(())
        } else {
            Err(Failed::from(faults.join("\n")))
        }
    })
}

fn models(folder: &'static str) -> impl Iterator<Item = Trial> {
    let is_model = |path: &Path| {
        let is_module = path.parent().is_some_and(|parent| parent.ends_with("lib"));
        let extension = path.extension().and_then(|extension| extension.to_str());
        !is_module
            && !path.ends_with("README.md")
            && matches!(extension, Some("spec" | "als" | "md"))
    };
    let paths = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.expect("a readable folder").into_path());
    paths.filter(move |path| is_model(path)).map(move |path| {
        trial(path.display().to_string(), move || {
            model::test(&path, folder == "specs")
        })
    })
}

fn main() {
    let trials = models("tests/models")
        .chain(models("specs"))
        .chain(snapshots::trials())
        .chain(loading::trials())
        .chain(corpus::trials())
        .collect();
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    // Back ends that lost a race may still be winding down.
    signal_hook::low_level::exit(if conclusion.has_failed() { 101 } else { 0 });
}
