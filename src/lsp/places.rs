//! Between the compiler's paths and byte offsets, and the protocol's URIs and UTF-16 positions.

use std::io;
use std::path::{Path, PathBuf};

use invar_compiler::Span;
use line_index::{WideEncoding, WideLineCol};
use lsp_types::{Location, Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::analysis::{Analysis, ROOT};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

pub fn path_of(uri: &Uri) -> PathBuf {
    percent_decode_str(uri.path().as_str())
        .decode_utf8_lossy()
        .into_owned()
        .into()
}

fn uri_of(path: &Path) -> Option<Uri> {
    format!("file://{}", utf8_percent_encode(path.to_str()?, ESCAPED))
        .parse()
        .ok()
}

/// A folder for what the editor should show but has no file for: libraries and reports.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        tempfile::Builder::new()
            .prefix("invar-lsp")
            .tempdir()
            .map(Self)
    }

    pub fn write(&self, name: &Path, text: &str) -> Option<Uri> {
        let path = self.0.path().join(name);
        if !std::fs::read_to_string(&path).is_ok_and(|old| old == text) {
            std::fs::create_dir_all(path.parent()?)
                .and_then(|()| std::fs::write(&path, text))
                .ok()?;
        }
        uri_of(&path)
    }
}

impl Analysis {
    /// A position past the end of its line, or of the file, is at that end.
    pub fn offset(&self, Position { line, character }: Position) -> u32 {
        let (lines, text) = (&self.lines[ROOT.0 as usize], self.text());
        let Some(whole) = lines.line(line) else {
            return text.len() as u32;
        };
        let content = text[whole].trim_end_matches(['\r', '\n']);
        let col = character.min(content.len() as u32);
        let column = lines
            .to_utf8(WideEncoding::Utf16, WideLineCol { line, col })
            .map_or(0, |it| it.col);
        u32::from(whole.start()) + content.floor_char_boundary(column as usize) as u32
    }

    pub fn range(&self, span: Span) -> Range {
        let lines = &self.lines[span.file.0 as usize];
        let position = |offset: u32| {
            let wide = lines
                .try_line_col(offset.into())
                .and_then(|it| lines.to_wide(WideEncoding::Utf16, it));
            wide.map_or(Position::default(), |it| Position::new(it.line, it.col))
        };
        Range::new(position(span.start), position(span.end))
    }

    pub fn location(&self, span: Span) -> Option<Location> {
        let source = &self.sources[span.file];
        let uri = match span.file {
            ROOT => self.uri.clone(),
            _ if source.built_in => self.scratch.write(&source.path, &source.text)?,
            _ => uri_of(&source.path)?,
        };
        Some(Location::new(uri, self.range(span)))
    }
}
