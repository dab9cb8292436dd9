//! Explanations as data: why a formula has its value on a trace.

use std::sync::Arc;

use itertools::Itertools;

use super::Names;
use crate::Span;
use crate::diagnostic::Diagnostic;
use crate::instance::Relation;
use crate::model::Model;

/// The most tuples of one value that a label shows.
const SHOWN_TUPLES: usize = 8;
/// The longest source text that a label repeats.
const QUOTED_LENGTH: usize = 40;

/// A formula's value in one state, and the parts that give it that value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub span: Span,
    pub holds: bool,
    /// An index into the trace's states.
    pub state: usize,
    /// The names that this quantifier, call or `let` binds for its parts.
    pub bindings: Vec<(Arc<str>, Relation)>,
    /// The values that this formula compares or tests.
    pub operands: Vec<(Span, Relation)>,
    pub note: Option<Note>,
    /// The main cause comes first.
    pub because: Vec<Reason>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// What is awaited does not come, from this state on or within its bound.
    Never,
    /// The number of values that satisfy a quantifier's body.
    Count(usize),
    /// The tuples on the left of `in` that are not on the right.
    Outside(Relation),
    /// The tuples that only one side of `=` has.
    Differ { left: Relation, right: Relation },
    /// No run from here has the property: so many states can still be reached, and so many of them
    /// are deadlocks.
    Trap { states: usize, deadlocks: usize },
}

impl Reason {
    /// This reason, its main cause, and so on down to the smallest part.
    pub fn chain(&self) -> impl Iterator<Item = &Reason> {
        std::iter::successors(Some(self), |reason| reason.because.first())
    }

    pub fn smallest(&self) -> &Reason {
        self.chain().last().unwrap_or(self)
    }

    /// An error that points at the smallest part, with labels for the values bound on the way and
    /// for the other causes. `timed` is whether the trace has states to tell apart.
    pub fn diagnostic(
        &self,
        message: impl Into<String>,
        model: &Model,
        names: &Names,
        timed: bool,
    ) -> Diagnostic {
        let mut diagnostic = Diagnostic::error(self.smallest().span, message);
        let mut open = vec![self];
        while let Some(reason) = open.pop() {
            open.extend(reason.because.iter().rev());
            let label = reason.label(model, names, timed);
            if !label.is_empty()
                && diagnostic
                    .labels
                    .iter()
                    .all(|other| other.span != reason.span)
            {
                diagnostic = diagnostic.with_label(reason.head(model), label);
            }
        }
        diagnostic
    }

    /// Of a quantifier or a `let`, only the text before its body, so that labels do not nest.
    fn head(&self, model: &Model) -> Span {
        let Span { file, start, end } = self.span;
        let is_inside = |body: &Span| body.file == file && start < body.start && body.end <= end;
        let Some(body) = self
            .chain()
            .map(|cause| cause.span)
            .find(is_inside)
            .filter(|_| !self.bindings.is_empty())
        else {
            return self.span;
        };
        let before = &model.sources[file].text[start as usize..body.start as usize];
        let head = before
            .lines()
            .next()
            .unwrap_or(before)
            .split('|')
            .next()
            .unwrap_or(before);
        Span {
            file,
            start,
            end: start + head.trim_end_matches([' ', '{', '(', '\t']).len().max(1) as u32,
        }
    }

    fn label(&self, model: &Model, names: &Names, timed: bool) -> String {
        let show = |value| names.abridged(value, SHOWN_TUPLES);
        let mut parts = Vec::new();
        if !self.bindings.is_empty() {
            parts.push(format!(
                "with {}",
                self.bindings
                    .iter()
                    .map(|(name, value)| format!("{name} = {}", show(value)))
                    .join(", ")
            ));
        }
        if !self.because.is_empty() && self.note.is_none() {
            return parts.concat();
        }
        for (span, value) in &self.operands {
            let text = model.sources[span.file]
                .text
                .get(span.range())
                .unwrap_or("")
                .split_whitespace()
                .join(" ");
            let text = if text.chars().count() > QUOTED_LENGTH {
                text.chars().take(QUOTED_LENGTH).chain(['…']).collect()
            } else {
                text
            };
            parts.extend(
                Some(show(value))
                    .filter(|value| value.replace(' ', "") != text.replace(' ', ""))
                    .map(|value| format!("{text} is {value}")),
            );
        }
        let counted = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        parts.extend(self.note.as_ref().map(|note| match note {
            Note::Never => "it never happens".into(),
            Note::Count(count) => format!("the body holds for {}", counted(*count, "value")),
            Note::Outside(tuples) => format!("{} is not on the right", show(tuples)),
            Note::Differ { left, right } => format!(
                "only on the left: {}; only on the right: {}",
                show(left),
                show(right)
            ),
            Note::Trap {
                states: 1,
                deadlocks: 1,
            } => "this state is a deadlock".into(),
            Note::Trap { states, deadlocks } => {
                format!(
                    "every run from here stays in {}, with {}",
                    counted(*states, "state"),
                    counted(*deadlocks, "deadlock")
                )
            }
        }));
        let when = if timed {
            format!(" in state {}", self.state)
        } else {
            String::new()
        };
        let detail = if parts.is_empty() {
            String::new()
        } else {
            format!(": {}", parts.iter().unique().join("; "))
        };
        format!("{}{when}{detail}", self.holds)
    }
}
