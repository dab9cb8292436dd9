//! How the compiler gets at files, and the files that it has read.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::FileId;

/// Reads modules and pictures for the compiler.
pub trait Loader: Sync {
    fn read(&self, path: &Path) -> io::Result<String>;
}

/// One file of a model, or the text of one `--set`.
#[derive(Clone, Debug)]
pub struct Source {
    /// Paths written in this source are relative to this path's folder.
    pub path: PathBuf,
    pub text: Arc<str>,
    /// Whether this is one of the libraries inside Invar.
    pub built_in: bool,
}

/// Every source that a [`crate::Span`] can point into.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    pub fn add(&mut self, source: Source) -> FileId {
        self.0.push(source);
        FileId(self.0.len() as u32 - 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &Source)> {
        (0..).map(FileId).zip(&self.0)
    }
}

impl std::ops::Index<FileId> for Sources {
    type Output = Source;

    fn index(&self, file: FileId) -> &Source {
        &self.0[file.0 as usize]
    }
}
