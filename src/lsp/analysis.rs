//! One open file, loaded as a model.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use invar::Overlay;
use invar_compiler::FileId;
use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::loader::{Loader, Sources};
use invar_compiler::model::Model;
use invar_compiler::resolve::{Index, load_indexed};
use invar_grammar::Dialect;
use line_index::LineIndex;
use lsp_types::{TextEdit, Uri};

use super::places::Scratch;

/// The file that was opened is the first of its model.
pub const ROOT: FileId = FileId(0);

/// Notes each path that is tried, since a module that is missing now may be written later.
struct Watcher<'b> {
    buffers: &'b Overlay,
    tried: Mutex<Vec<PathBuf>>,
}

impl Loader for Watcher<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        self.tried
            .lock()
            .iter_mut()
            .for_each(|tried| tried.push(path.into()));
        self.buffers.read(path)
    }
}

pub struct Analysis {
    pub uri: Uri,
    pub version: i32,
    pub sources: Sources,
    /// One for each source.
    pub lines: Vec<LineIndex>,
    pub model: Option<Arc<Model>>,
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
    pub scratch: Arc<Scratch>,
    tried: Vec<PathBuf>,
}

impl Analysis {
    /// `path` must be among the buffers.
    pub fn new(
        path: &Path,
        uri: Uri,
        version: i32,
        buffers: &Overlay,
        scratch: Arc<Scratch>,
    ) -> Self {
        let watcher = Watcher {
            buffers,
            tried: Mutex::default(),
        };
        let (loaded, index) = load_indexed(path, &watcher);
        Self {
            uri,
            version,
            lines: loaded
                .sources
                .iter()
                .map(|(_, source)| LineIndex::new(&source.text))
                .collect(),
            sources: loaded.sources,
            model: loaded.model.map(Arc::new),
            diagnostics: loaded.diagnostics,
            index,
            scratch,
            tried: watcher.tried.into_inner().unwrap_or_default(),
        }
    }

    pub fn depends_on(&self, path: &Path) -> bool {
        self.tried.iter().any(|tried| tried == path)
    }

    pub fn text(&self) -> &str {
        &self.sources[ROOT].text
    }

    pub fn dialect(&self) -> Dialect {
        Dialect::of_path(&self.sources[ROOT].path)
    }

    /// `None` if the file has syntax errors.
    pub fn formatting(&self) -> Option<Vec<TextEdit>> {
        let formatted = invar_grammar::format(self.text(), ROOT, self.dialect()).ok()?;
        let whole = self.range(invar_compiler::Span {
            file: ROOT,
            start: 0,
            end: self.text().len() as u32,
        });
        Some(
            (formatted != self.text())
                .then(|| TextEdit::new(whole, formatted))
                .into_iter()
                .collect(),
        )
    }
}
