//! Diagnostics as users see them. Each file in `tests/diagnostics/` holds cases of this form:
//!
//! ```text
//! ==== root.spec N=3
//! the model, which is loaded with `--set N=3`
//! ---- other.spec
//! any module that it opens
//! ---- says
//! the diagnostics
//! ```
//!
//! With `INVAR_UPDATE_SNAPSHOTS` set, the files are rewritten to say what Invar says now.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use invar::compiler::loader::Loader;
use itertools::Itertools;
use libtest_mimic::Trial;

const SAYS: &str = "---- says\n";

/// Files in memory.
pub struct Files(pub HashMap<PathBuf, String>);

impl Loader for Files {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.0
            .get(path)
            .cloned()
            .ok_or(io::ErrorKind::NotFound.into())
    }
}

fn diagnostics(input: &str) -> String {
    let parts = input
        .split("---- ")
        .map(|part| part.split_once('\n').expect("a heading"))
        .collect_vec();
    let path = |heading: &str| PathBuf::from(heading.split(' ').next().unwrap_or_default());
    let settings = parts[0]
        .0
        .split(' ')
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.into(), value.into()));
    let files = Files(
        parts
            .iter()
            .map(|&(heading, text)| (path(heading), text.into()))
            .collect(),
    );
    let loaded = invar::compiler::load(&path(parts[0].0), &settings.collect_vec(), &files);
    let drawn = loaded
        .diagnostics
        .iter()
        .map(|it| invar::report::diagnostic(&loaded.sources, it, false))
        .join("");
    drawn
        .lines()
        .map(|line| line.trim_end().to_owned() + "\n")
        .collect()
}

fn test(path: &Path) -> Vec<String> {
    let (mut faults, mut updated) = (Vec::new(), String::new());
    for case in std::fs::read_to_string(path)
        .expect("a readable file")
        .split("==== ")
        .skip(1)
    {
        let (input, expected) = case.split_once(SAYS).unwrap_or((case, ""));
        let actual = diagnostics(input);
        if actual.trim_end() != expected.trim_end() {
            faults.push(format!(
                "==== {input}---- should say\n{expected}{SAYS}{actual}"
            ));
        }
        updated += &format!("==== {}\n{SAYS}{actual}\n", input.trim_end());
    }
    if std::env::var_os("INVAR_UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(path, updated.trim_end().to_owned() + "\n").expect("a writable file");
        faults.clear();
    }
    faults
}

pub fn trials() -> impl Iterator<Item = Trial> {
    let files = std::fs::read_dir("tests/diagnostics").expect("a readable folder");
    let paths = files
        .map(|entry| entry.expect("a readable folder").path())
        .sorted();
    paths.map(|path| crate::trial(path.display().to_string(), move || test(&path)))
}
