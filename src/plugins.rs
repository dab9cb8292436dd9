//! Finds plugins, and holds them in child processes.
//!
//! Only the command line, the environment and two fixed folders say what is loaded. A model never does.

use std::env;
use std::path::{Path, PathBuf};

use invar_backend::Backend;
use invar_backend::plugin::{self, Launcher, Plugin};

/// The first argument of a child process; the second is the library.
const SERVE: &str = "--serve-plugin";
const NAMED: &str = "--plugin";
const PATH_VARIABLE: &str = "INVAR_PLUGIN_PATH";

/// The usable plugins, and the libraries that are not.
#[derive(Default)]
pub struct Found {
    /// Each has its own name.
    pub plugins: Vec<Plugin>,
    /// In the order of the search.
    pub rejected: Vec<Rejected>,
}

/// A library that cannot be used, and why.
pub struct Rejected {
    path: PathBuf,
    origin: &'static str,
    reason: String,
}

impl Rejected {
    /// Whether the user asked for this very library.
    pub fn is_fatal(&self) -> bool {
        self.origin == NAMED
    }
}

impl std::fmt::Display for Rejected {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "cannot use the plugin {} (from {}): {}",
            self.path.display(),
            self.origin,
            self.reason
        )
    }
}

/// Never returns if this process was started to hold a plugin.
pub fn serve_if_asked() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == SERVE)
        && let Some(library) = arguments.next()
    {
        plugin::serve(library.as_ref());
    }
}

/// Asks each library what it is: those `named` by `--plugin` first, then those in the usual places.
/// The first with a name keeps it, unless it is among the `taken`.
pub fn find(named: &[PathBuf], taken: &[&str]) -> Found {
    let program = env::current_exe().unwrap_or_default();
    let launcher = Launcher {
        program: program.clone(),
        arguments: vec![SERVE.into()],
    };
    let mut found = Found::default();
    let mut seen = Vec::new();
    for (path, origin) in candidates(named, &program) {
        let file = path.canonicalize().unwrap_or_else(|_| path.clone());
        if seen.contains(&file) {
            continue;
        }
        seen.push(file);
        let plugin = Plugin::load(&launcher, &path, origin).map_err(|error| error.to_string());
        match plugin.and_then(|plugin| with_free_name(plugin, taken, &found.plugins)) {
            Ok(plugin) => found.plugins.push(plugin),
            Err(reason) => found.rejected.push(Rejected {
                path,
                origin,
                reason,
            }),
        }
    }
    found
}

fn with_free_name(plugin: Plugin, taken: &[&str], earlier: &[Plugin]) -> Result<Plugin, String> {
    let name = plugin.name();
    if ["auto", "z3"]
        .iter()
        .chain(taken)
        .any(|&taken| taken == name)
    {
        return Err(format!("the name `{name}` is taken by a built-in back end"));
    }
    match earlier.iter().find(|other| other.name() == name) {
        Some(other) => Err(format!(
            "the name `{name}` is taken by {}",
            other.path().display()
        )),
        None => Ok(plugin),
    }
}

fn candidates(named: &[PathBuf], program: &Path) -> Vec<(PathBuf, &'static str)> {
    let mut candidates: Vec<_> = named.iter().map(|path| (path.clone(), NAMED)).collect();
    // An empty entry does not stand for the working folder, where models lie.
    let listed = env::var_os(PATH_VARIABLE).unwrap_or_default();
    for entry in env::split_paths(&listed).filter(|entry| !entry.as_os_str().is_empty()) {
        let libraries = if entry.is_dir() {
            libraries_in(&entry)
        } else {
            vec![entry]
        };
        candidates.extend(libraries.into_iter().map(|path| (path, PATH_VARIABLE)));
    }
    let data = env::var_os("XDG_DATA_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute());
    let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")));
    let lib = program.ancestors().nth(2).map(|prefix| prefix.join("lib"));
    for (base, origin) in [
        (data, "the user's folder"),
        (lib, "the installation's folder"),
    ] {
        if let Some(base) = base.filter(|base| base.is_absolute()) {
            candidates.extend(
                libraries_in(&base.join("invar/plugins"))
                    .into_iter()
                    .map(|path| (path, origin)),
            );
        }
    }
    candidates
}

fn libraries_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut libraries: Vec<PathBuf> = entries
        .filter(|path| {
            path.extension()
                .is_some_and(|it| it == env::consts::DLL_EXTENSION)
        })
        .collect();
    libraries.sort();
    libraries
}
