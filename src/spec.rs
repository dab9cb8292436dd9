//! A model that has been read and type-checked.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use invar_compiler::Span;
use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::loader::{Loader, Sources};
use invar_compiler::model::{Command, CommandId, Model};
use itertools::Itertools;

use crate::{FileLoader, Overlay};

/// A model, ready for a [`crate::Checker`]. It is cheap to clone.
#[derive(Clone)]
pub struct Spec {
    /// The typed model.
    pub model: Arc<Model>,
    /// What reads the pictures that its commands name.
    pub loader: Arc<dyn Loader + Send>,
    /// What the compiler warned about.
    pub warnings: Arc<[Diagnostic]>,
}

/// Why a model cannot be checked. It displays as the command line shows it.
#[derive(Clone)]
pub struct Rejection {
    /// The files that were read.
    pub sources: Sources,
    /// The errors, and any warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.diagnostics
            .iter()
            .try_for_each(|it| f.write_str(&crate::report::diagnostic(&self.sources, it, false)))
    }
}

impl fmt::Debug for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Rejection {}

impl Spec {
    /// Reads a `.spec`, `.als` or `.md` file, and the modules that it opens.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Rejection> {
        Self::open_with(path, &[], Arc::new(FileLoader))
    }

    /// Takes `text` as the contents of `path`, whose extension picks the language.
    pub fn from_text(path: impl AsRef<Path>, text: impl Into<String>) -> Result<Self, Rejection> {
        let mut overlay = Overlay::default();
        overlay.set(path.as_ref(), Some(text.into()));
        Self::open_with(path, &[], Arc::new(overlay))
    }

    /// Reads a model through `loader`. Each setting is the name and the value of a `--set`.
    pub fn open_with(
        path: impl AsRef<Path>,
        settings: &[(String, String)],
        loader: Arc<dyn Loader + Send>,
    ) -> Result<Self, Rejection> {
        let loaded = invar_compiler::load(path.as_ref(), settings, loader.as_ref());
        match loaded.model {
            Some(model) => Ok(Self {
                model: Arc::new(model),
                loader,
                warnings: loaded.diagnostics.into(),
            }),
            None => Err(Rejection {
                sources: loaded.sources,
                diagnostics: loaded.diagnostics,
            }),
        }
    }

    /// Every command, in the file's order.
    pub fn commands(&self) -> Vec<CommandId> {
        CommandId::all(&self.model).collect()
    }

    /// The commands with this label, or the one with this index from 0. There is at least one.
    pub fn select(&self, name: &str) -> Result<Vec<CommandId>, Diagnostic> {
        let model = self.model.as_ref();
        let is_named = |&id: &CommandId| model[id].name == name || name.parse() == Ok(id.0);
        let named = CommandId::all(model).filter(is_named).collect_vec();
        if named.is_empty() {
            let all = CommandId::all(model)
                .map(|id| format!("{} `{}`", id.0, model[id].name))
                .join(", ");
            return Err(
                Diagnostic::error(None, format!("there is no command `{name}`"))
                    .with_help(format!("the commands are {all}")),
            );
        }
        Ok(named)
    }

    /// The same model with one more command, `run {}`, which stands for the model's own scope,
    /// constants and start.
    pub fn with_blank_command(&self) -> (Self, CommandId) {
        let mut model = Model::clone(&self.model);
        let strings = model.commands.iter().map(|command| &command.strings);
        model.commands.push(Command {
            strings: strings
                .min_by_key(|it| it.len())
                .cloned()
                .unwrap_or_default(),
            ..Command::anything("explore".into(), Span::default())
        });
        let command = CommandId(model.commands.len() as u32 - 1);
        (self.with_model(model), command)
    }

    /// The same files with another model.
    pub(crate) fn with_model(&self, model: Model) -> Self {
        Self {
            model: Arc::new(model),
            ..self.clone()
        }
    }
}
