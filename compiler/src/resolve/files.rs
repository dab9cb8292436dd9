//! Finds, reads and parses the root file and all that it opens.

use std::io;
use std::path::{Component, Path, PathBuf};

use invar_grammar::Dialect;
use invar_grammar::ast::{self};
use rustc_hash::FxHashMap;

use super::imports::{Import, imports};
use super::library::{self, Library};
use super::mentions::Mentions;
use super::report::suggesting;
use crate::diagnostic::Diagnostic;
use crate::loader::{Loader, Source, Sources};
use crate::{FileId, Span};

/// The longest chain of `open`s.
const MAX_OPEN_DEPTH: usize = 200;

#[derive(Default)]
pub struct File {
    pub id: FileId,
    pub module: ast::Module,
    /// Its name, if it is a library inside Invar.
    pub library: Option<&'static str>,
    /// The functions of a library that nothing names, and that `module` lacks.
    pub left_out: Vec<&'static str>,
    /// The `open`s that are written, then those that are implied.
    pub imports: Vec<Import>,
    /// Whether paragraphs were lost to syntax errors.
    pub is_damaged: bool,
}

pub struct Files<'l> {
    loader: &'l dyn Loader,
    mentions: Mentions,
    /// The root comes first.
    pub all: Vec<File>,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    by_path: FxHashMap<PathBuf, usize>,
    /// The files whose imports are being loaded, each with the `open` in progress.
    chain: Vec<(usize, Span)>,
}

impl<'l> Files<'l> {
    pub fn load(root: &Path, loader: &'l dyn Loader, mentions: Mentions) -> Self {
        let (all, sources, diagnostics, by_path, chain) = Default::default();
        let mut files = Self {
            loader,
            mentions,
            all,
            sources,
            diagnostics,
            by_path,
            chain,
        };
        match loader.read(root) {
            Ok(text) => _ = files.add_own(root, &text),
            Err(error) => files.diagnostics.push(unreadable(None, root, &error)),
        }
        // A library is parsed after all that may use it.
        for library in library::LIBRARIES {
            if let Some(&index) = files.by_path.get(Path::new(library.path)) {
                let abridged = files.mentions.abridge(library.text);
                files.all[index].left_out = abridged.left_out;
                files.parse(index, &abridged.text);
            }
        }
        files
    }

    fn add_own(&mut self, path: &Path, text: &str) -> usize {
        let index = self.add(path, text, None);
        self.by_path.insert(identity(path), index);
        self.mentions.note(text);
        self.parse(index, text);
        index
    }

    fn add_library(&mut self, library: &Library) -> usize {
        if let Some(&known) = self.by_path.get(Path::new(library.path)) {
            return known;
        }
        let index = self.add(library.path.as_ref(), library.text, Some(library.name()));
        self.by_path.insert(library.path.into(), index);
        index
    }

    /// Makes room for a file that is not parsed yet.
    fn add(&mut self, path: &Path, text: &str, library: Option<&'static str>) -> usize {
        let id = self.sources.add(Source {
            path: path.into(),
            text: text.into(),
            built_in: library.is_some(),
        });
        self.all.push(File {
            id,
            library,
            ..File::default()
        });
        self.all.len() - 1
    }

    /// Parses a file, and adds those that it opens.
    fn parse(&mut self, index: usize, text: &str) {
        let file = &mut self.all[index];
        let parsed =
            invar_grammar::parse(text, file.id, Dialect::of_path(&self.sources[file.id].path));
        let mut imports = imports(&parsed.module, file.id, text, file.library);
        (file.module, file.is_damaged) = (parsed.module, !parsed.errors.is_empty());
        self.diagnostics
            .extend(parsed.errors.into_iter().map(Diagnostic::from));
        for import in &mut imports {
            self.chain.push((index, import.span));
            import.file = self
                .open(index, import)
                .map_err(|error| self.diagnostics.push(error))
                .ok();
            self.chain.pop();
        }
        self.all[index].imports = imports;
    }

    fn open(&mut self, opener: usize, import: &Import) -> Result<usize, Diagnostic> {
        let name = &import.open.path;
        if self.chain.len() > MAX_OPEN_DEPTH {
            return Err(Diagnostic::error(
                name.span,
                format!("modules are opened more than {MAX_OPEN_DEPTH} deep"),
            ));
        }
        let dialect = self.all[opener].module.dialect;
        let on_disk = !import.implied
            && self.all[opener].library.is_none()
            && !library::is_implicit(&name.text);
        let places = if on_disk {
            self.places(&self.all[opener], &name.text)
        } else {
            Vec::new()
        };
        for path in &places {
            if let Some(&known) = self.by_path.get(&identity(path)) {
                return self.without_cycle(known, name);
            }
            match self.loader.read(path) {
                Ok(text) => return Ok(self.add_own(path, &text)),
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                    ) => {}
                Err(error) => return Err(unreadable(Some(name.span), path, &error)),
            }
        }
        if let Some(library) = library::find(&name.text, dialect) {
            return Ok(self.add_library(library));
        }
        let error = Diagnostic::error(name.span, format!("cannot find the module `{}`", name.text));
        let error = match places.first() {
            Some(path) => {
                error.with_label(name.span, format!("there is no file `{}`", path.display()))
            }
            None => error,
        };
        Err(suggesting(error, &name.text, library::library_names()))
    }

    fn without_cycle(&self, file: usize, name: &ast::Name) -> Result<usize, Diagnostic> {
        let Some(start) = self.chain.iter().position(|&(open, _)| open == file) else {
            return Ok(file);
        };
        let error = Diagnostic::error(
            name.span,
            format!("import cycle: the module `{}` opens itself", name.text),
        )
        .with_label(name.span, "this closes the cycle")
        .with_help("move what the modules share into a module that both open");
        let earlier = &self.chain[start..self.chain.len() - 1];
        Err(earlier.iter().fold(error, |error, &(_, span)| {
            error.with_label(span, "by way of this `open`")
        }))
    }

    /// Where the module `wanted` may be. A file that calls itself `a/b/c` lies two folders below
    /// the place where module paths start; failing that, paths start beside the file.
    fn places(&self, opener: &File, wanted: &str) -> Vec<PathBuf> {
        let folder = self.sources[opener.id]
            .path
            .parent()
            .unwrap_or(Path::new(""));
        let mut own = opener
            .module
            .header
            .as_ref()
            .map_or("", |header| &header.path.text);
        let mut rest = wanted;
        while let (Some((a, own_tail)), Some((b, tail))) =
            (own.split_once('/'), rest.split_once('/'))
            && a == b
        {
            (own, rest) = (own_tail, tail);
        }
        let mut stems = vec![
            folder
                .join("../".repeat(own.matches('/').count()))
                .join(rest),
            folder.join(wanted),
        ];
        stems.dedup();
        let extensions = match opener.module.dialect {
            Dialect::Alloy => ["als", "md", "spec"],
            Dialect::Spec => ["spec", "als", "md"],
        };
        stems
            .iter()
            .flat_map(|stem| extensions.map(|it| tidy(stem).with_added_extension(it)))
            .collect()
    }
}

fn unreadable(span: Option<Span>, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(span, format!("cannot read `{}`: {error}", path.display()))
}

/// `path` without `.` and without the `..` that can be cancelled.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            other => tidy.push(other),
        }
    }
    tidy
}

/// The same for every spelling of one path.
fn identity(path: &Path) -> PathBuf {
    tidy(&std::path::absolute(path).unwrap_or_else(|_| path.into()))
}
