//! Where the text of a model comes from.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use invar_compiler::loader::Loader;

/// Reads modules and pictures from the file system.
pub struct FileLoader;

impl Loader for FileLoader {
    fn read(&self, path: &Path) -> io::Result<String> {
        std::fs::read_to_string(path)
    }
}

/// Some files in memory, and the rest on disk.
#[derive(Clone, Default)]
pub struct Overlay(HashMap<PathBuf, Arc<str>>);

impl Overlay {
    /// Takes `text` as the contents of `path`, or else what is on disk.
    pub fn set(&mut self, path: &Path, text: Option<String>) {
        match text {
            Some(text) => self.0.insert(path.into(), text.into()),
            None => self.0.remove(path),
        };
    }
}

impl Loader for Overlay {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.0
            .get(path)
            .map_or_else(|| FileLoader.read(path), |text| Ok(text.to_string()))
    }
}
