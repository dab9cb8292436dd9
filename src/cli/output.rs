//! Writing to the terminal and to files.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use invar::compiler::diagnostic::Diagnostic;
use invar::compiler::loader::Sources;
use invar::report::{self, Detail};
use invar::{Rejection, Status};
use signal_hook::low_level;

/// Why a call ends before it has any answer.
pub struct Fault {
    rejection: Rejection,
    status: Status,
}

impl Fault {
    /// The work was cut short, which is not the input's fault.
    pub fn cut_short(message: String) -> Self {
        Self {
            status: Status::Unknown,
            ..message.into()
        }
    }

    pub fn report(&self, json: bool) -> Status {
        let Rejection {
            sources,
            diagnostics,
        } = &self.rejection;
        if json {
            print(&report::json::rejection(sources, diagnostics));
        } else {
            complain(sources, diagnostics);
        }
        self.status
    }
}

impl From<Rejection> for Fault {
    fn from(rejection: Rejection) -> Self {
        Self {
            rejection,
            status: Status::Error,
        }
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Rejection {
            sources: Sources::default(),
            diagnostics: vec![Diagnostic::error(None, message)],
        }
        .into()
    }
}

/// Writes to standard output. If nobody reads it any more, the process ends quietly, as `cat` would.
pub fn print(text: &str) {
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        if error.kind() == io::ErrorKind::BrokenPipe {
            _ = low_level::emulate_default_handler(signal_hook::consts::SIGPIPE);
        }
        complain(
            &Sources::default(),
            &[Diagnostic::error(
                None,
                format!("cannot write the answer: {error}"),
            )],
        );
        low_level::exit(Status::Error.exit_code().into());
    }
}

/// Draws diagnostics on standard error.
pub fn complain<'a>(sources: &Sources, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
    for diagnostic in diagnostics {
        _ = io::stderr().write_all(
            report::diagnostic(sources, diagnostic, console::colors_enabled_stderr()).as_bytes(),
        );
    }
}

/// Times are shown only to a person, so that the output of a script is the same each time.
pub fn detail() -> Detail {
    Detail {
        timed: io::stdout().is_terminal(),
        ..Detail::default()
    }
}

/// Writes a file whole or not at all.
pub fn save(path: &Path, text: &str) -> io::Result<()> {
    // A device, a pipe or a link must be written through, not replaced.
    if path
        .symlink_metadata()
        .is_ok_and(|existing| !existing.is_file())
    {
        return std::fs::write(path, text);
    }
    // The new file starts with the permissions of any new file, and then takes those of the old one.
    let mut file =
        tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    if let Ok(existing) = path.metadata() {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path)
        .map(drop)
        .map_err(|failure| failure.error)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
