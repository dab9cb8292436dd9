//! Draws diagnostics on their source. Nothing else in Invar does.

use std::sync::Arc;

use ariadne::{Color, Config, FnCache, IndexType, Label, Report, ReportKind};
use invar_compiler::diagnostic::{Diagnostic, Severity};
use invar_compiler::loader::Sources;
use invar_compiler::{FileId, Span};

/// A label on more lines than this marks only the first.
const MOST_LINES: usize = 6;

/// A longer line is not drawn.
const WIDEST_LINE: usize = 2000;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Where a span starts, as people count: lines and characters from 1.
pub(crate) struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub fn at(sources: &Sources, file: FileId, offset: u32) -> Self {
        let source = &sources[file];
        let before = &source.text[..source.text.floor_char_boundary(offset as usize)];
        let before = before
            .trim_start_matches(BYTE_ORDER_MARK)
            .replace("\r\n", "\n");
        let lines = before.split(['\n', '\r']);
        let column = 1 + lines
            .clone()
            .next_back()
            .map_or(0, |line| line.chars().count());
        Self {
            file: source.path.display().to_string(),
            line: lines.count(),
            column,
        }
    }
}

/// A file as ariadne knows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct File(FileId, String);

impl std::fmt::Display for File {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.1)
    }
}

/// An error or a warning, with its labels on the source.
pub fn diagnostic(sources: &Sources, diagnostic: &Diagnostic, color: bool) -> String {
    match diagnostic.severity {
        Severity::Error => draw(sources, diagnostic, "Error", Color::Red, color),
        Severity::Warning => draw(sources, diagnostic, "Warning", Color::Yellow, color),
    }
}

/// The reason for an answer, drawn as a diagnostic is.
pub(crate) fn explanation(sources: &Sources, diagnostic: &Diagnostic, color: bool) -> String {
    draw(sources, diagnostic, "Why", Color::Magenta, color)
}

fn draw(
    sources: &Sources,
    diagnostic: &Diagnostic,
    title: &str,
    accent: Color,
    color: bool,
) -> String {
    let text = match diagnostic
        .span
        .or(diagnostic.labels.first().map(|label| label.span))
    {
        Some(span) if is_drawable(sources, diagnostic, span) => {
            on_source(sources, diagnostic, span, title, accent)
        }
        span => {
            let place = span.map(|span| Place::at(sources, span.file, span.start));
            let place =
                place.map(|place| format!("  at {}:{}:{}\n", place.file, place.line, place.column));
            let help = diagnostic
                .help
                .as_ref()
                .map(|help| format!("  Help: {help}\n"));
            let title = ariadne::Fmt::fg(format!("{title}:"), accent);
            format!(
                "{title} {}\n{}{}",
                diagnostic.message,
                place.unwrap_or_default(),
                help.unwrap_or_default()
            )
        }
    };
    let text = if color {
        text.as_str().into()
    } else {
        console::strip_ansi_codes(&text)
    };
    text.lines()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}

fn is_drawable(sources: &Sources, diagnostic: &Diagnostic, span: Span) -> bool {
    diagnostic
        .labels
        .iter()
        .map(|label| label.span)
        .chain([span])
        .all(|span| {
            let text = &sources[span.file].text;
            let (before, after) = text.split_at(text.floor_char_boundary(span.start as usize));
            let width = |part: Option<&str>| part.map_or(0, str::len);
            width(before.rsplit(['\n', '\r']).next()) + width(after.split(['\n', '\r']).next())
                <= WIDEST_LINE
        })
}

fn on_source(
    sources: &Sources,
    diagnostic: &Diagnostic,
    span: Span,
    title: &str,
    accent: Color,
) -> String {
    let shown = |file: FileId| sources[file].text.trim_start_matches(BYTE_ORDER_MARK);
    let locate = |span: Span| {
        let text = shown(span.file);
        let skipped = sources[span.file].text.len() - text.len();
        let offset =
            |offset: u32| text.floor_char_boundary((offset as usize).saturating_sub(skipped));
        let (mut start, mut end) = (offset(span.start), offset(span.end.max(span.start)));
        if start == text.len() {
            // Past the end there is nothing to underline, so take the last thing that is there.
            end = text.trim_end().len();
            start = text.floor_char_boundary(end.saturating_sub(1));
        } else if text[start..end].lines().count() > MOST_LINES {
            end = start + text[start..end].lines().next().map_or(0, str::len);
        }
        (
            File(span.file, sources[span.file].path.display().to_string()),
            start..end,
        )
    };
    let mut labels: Vec<(Span, &str)> = diagnostic
        .labels
        .iter()
        .map(|label| (label.span, label.message.as_str()))
        .collect();
    if labels.iter().all(|label| label.0 != span) {
        labels.push((span, "here"));
    }
    // Ariadne starts a new excerpt whenever a label ends above the one before it.
    labels.sort_by_cached_key(|&(place, _)| {
        let end = locate(place).1.end;
        (
            place.file != span.file,
            place.file,
            shown(place.file)[..end].lines().count(),
            std::cmp::Reverse(place.start + place.end),
        )
    });
    let labels = labels
        .into_iter()
        .zip(0..)
        .map(|((place, message), order)| {
            let color = if place == span { accent } else { Color::Cyan };
            Label::new(locate(place))
                .with_message(message)
                .with_color(color)
                .with_order(order)
        });
    let mut report = Report::build(ReportKind::Custom(title, accent), locate(span))
        .with_config(Config::new().with_index_type(IndexType::Byte))
        .with_message(&diagnostic.message)
        .with_labels(labels);
    report.with_helps(&diagnostic.help);
    let cache = FnCache::new(|file: &File| Ok::<Arc<str>, ()>(shown(file.0).into()));
    let mut bytes = Vec::new();
    report
        .finish()
        .write(cache, &mut bytes)
        .expect("a vector takes any bytes");
    String::from_utf8_lossy_owned(bytes)
}
