//! Recording errors and warnings, and the wording that several of them share.

use itertools::Itertools;

use super::Resolver;
use super::types::Type;
use crate::Span;
use crate::diagnostic::{Diagnostic, Severity};

/// Each one that is shown costs a pass over the source, and each suggestion one over the names.
pub const MOST_DIAGNOSTICS: usize = 100;

/// An error has been recorded, here or at a declaration that this depends on.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Res<T> = Result<T, Reported>;

/// Runs every part, so that each reports its errors.
pub fn all<T>(parts: impl IntoIterator<Item = Res<T>>) -> Res<Vec<T>> {
    parts.into_iter().collect::<Vec<_>>().into_iter().collect()
}

/// The name that `wanted` is most likely a slip for.
pub fn closest<'n>(wanted: &str, names: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    let (lower, allowed) = (wanted.to_lowercase(), wanted.chars().count() / 3);
    let near = names
        .into_iter()
        .filter(|name| *name != wanted && name.len().abs_diff(wanted.len()) <= 2 * allowed);
    let scored = near.filter(|name| name.len() < 200).map(|name| {
        (
            strsim::osa_distance(&lower, &name.to_lowercase()),
            strsim::osa_distance(wanted, name),
            name,
        )
    });
    scored
        .filter(|&(distance, ..)| distance <= allowed)
        .min()
        .map(|(.., name)| name)
}

/// `error`, with the one of `names` that `wanted` may be a slip for.
pub fn suggesting<'n>(
    error: Diagnostic,
    wanted: &str,
    names: impl IntoIterator<Item = &'n str>,
) -> Diagnostic {
    match closest(wanted, names) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None => error,
    }
}

/// The diagnostics in the order of the source, each once. Of too many, errors are kept before warnings.
pub fn tidied(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let place = |it: &Diagnostic| it.span.map(|span| (span.file, span.start));
    let mut kept = diagnostics
        .into_iter()
        .unique_by(|it| (it.span, it.message.clone()))
        .collect_vec();
    let left_out = kept.len().saturating_sub(MOST_DIAGNOSTICS);
    if left_out > 0 {
        kept.sort_by_key(|it| it.severity != Severity::Error);
        kept.truncate(MOST_DIAGNOSTICS);
    }
    kept.sort_by_key(place);
    kept.extend(
        (left_out > 0).then(|| {
            Diagnostic::warning(None, format!("and {left_out} more, which are not shown"))
        }),
    );
    kept
}

/// "1 argument", "2 arguments".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Resolver<'_> {
    /// Records an error, with the macros, calls and `open`s that led to it.
    pub(super) fn fail(&mut self, mut error: Diagnostic) -> Reported {
        if !self.on_trial {
            error
                .labels
                .extend(self.context.origin.chain.iter().rev().cloned());
            self.diagnostics.push(error);
        }
        Reported
    }

    pub(super) fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.fail(Diagnostic::error(span, message))
    }

    pub(super) fn wants_warnings(&self) -> bool {
        !self.on_trial && !self.context.origin.is_quiet
    }

    pub(super) fn warn(&mut self, warning: Diagnostic) {
        if self.wants_warnings() {
            self.diagnostics.push(warning);
        }
    }

    pub(super) fn text(&self, span: Span) -> &str {
        self.model.sources[span.file]
            .text
            .get(span.range())
            .unwrap_or_default()
    }

    /// The source of `span` if it is short enough for a message, else `fallback`.
    pub(super) fn excerpt<'s>(&'s self, span: Span, fallback: &'s str) -> &'s str {
        Some(self.text(span))
            .filter(|text| text.len() <= 40 && !text.contains('\n'))
            .unwrap_or(fallback)
    }

    /// Labels each operand with its type.
    pub(super) fn with_types<'t>(
        &self,
        diagnostic: Diagnostic,
        operands: impl IntoIterator<Item = (Span, &'t Type)>,
    ) -> Diagnostic {
        let label = |it: Diagnostic, (span, ty)| {
            it.with_label(span, format!("this is {}", self.types.describe(ty)))
        };
        operands.into_iter().fold(diagnostic, label)
    }

    pub(super) fn mismatch<'t>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        operands: impl IntoIterator<Item = (Span, &'t Type)>,
    ) -> Reported {
        self.fail(self.with_types(Diagnostic::error(span, message), operands))
    }

    pub(super) fn warn_of_types<'t>(
        &mut self,
        span: Span,
        message: &str,
        operands: impl IntoIterator<Item = (Span, &'t Type)>,
    ) {
        if self.wants_warnings() {
            self.warn(self.with_types(Diagnostic::warning(span, message), operands));
        }
    }

    /// The error for a name that is declared a second time.
    pub(super) fn duplicate(&mut self, name: &str, span: Span, first: Span) -> Reported {
        let error = Diagnostic::error(span, format!("`{name}` is declared twice"));
        self.fail(
            error
                .with_label(span, "declared again here")
                .with_label(first, "first declared here"),
        )
    }
}
