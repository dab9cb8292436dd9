//! Verdicts as text for a terminal.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use console::style;
use invar_compiler::diagnostic::Severity;
use invar_compiler::eval::Evaluator;
use invar_compiler::eval::Names;
use invar_compiler::instance::Trace;
use invar_compiler::model::{CommandKind, Model};
use itertools::Itertools;

use super::diagnostic::{diagnostic, explanation};
use super::headline::{for_scope, headline};
use super::instance::join_blocks;
use super::layout::{columns, counted, grouped, table};
use super::trace;
use crate::{EvidenceKind, Exploration, Lemma, Outcome, Reason, Status, Verdict};

/// Of a list that was cut short, no more instances are shown, so that the report keeps to the limit too.
pub(crate) const MOST_SO_FAR: usize = 1000;

/// How much a report says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    /// Whether to show a long trace step by step.
    pub full: bool,
    /// Whether to leave out traces, tables and explanations.
    pub quiet: bool,
    /// Whether to say how long it took, which makes two runs differ.
    pub timed: bool,
}

/// The traces that a report shows.
pub(super) fn listed(verdict: &Verdict) -> &[Arc<Trace>] {
    match verdict.outcome {
        Outcome::Unknown(_) => &verdict.traces[..verdict.traces.len().min(MOST_SO_FAR)],
        _ => &verdict.traces,
    }
}

/// How far a search came that was cut short, and what to try.
fn shortfall(verdict: &Verdict) -> Vec<String> {
    let Outcome::Unknown(
        reason @ (Reason::Timeout | Reason::Memory | Reason::Interrupted | Reason::GaveUp(_)),
    ) = &verdict.outcome
    else {
        return Vec::new();
    };
    let searched = verdict
        .progress
        .depth
        .map(|depth| format!("the search had reached depth {}", grouped(depth)));
    let advice = match reason {
        Reason::Memory => Some(
            "try more `--memory`, smaller constants, \
             `-b sat` or `-b bdd`, or `-b cluster` on several machines"
                .into(),
        ),
        _ => None,
    };
    let lines = [
        verdict
            .count_so_far
            .map(|count| format!("{} found so far", counted(count, "instance"))),
        (listed(verdict).len() < verdict.traces.len())
            .then(|| format!("the first {} are listed", grouped(MOST_SO_FAR))),
        verdict
            .checked
            .map(|moves| {
                format!(
                    "checked to depth {}: nothing lies within that many moves",
                    grouped(moves)
                )
            })
            .or(searched),
        verdict
            .progress
            .states
            .map(|states| format!("{} visited", counted(states, "state"))),
        advice,
    ];
    lines.into_iter().flatten().collect()
}

fn lemma_tree(
    model: &Model,
    lemmas: &[Lemma],
    depth: usize,
    seen: &mut Vec<invar_compiler::model::CommandId>,
    lines: &mut Vec<String>,
) {
    for lemma in lemmas {
        let standing = if lemma.proved { "proved" } else { "not proved" };
        lines.push(format!(
            "{}rests on {} ({standing})",
            "  ".repeat(depth),
            model[lemma.command].name
        ));
        if !seen.contains(&lemma.command) {
            seen.push(lemma.command);
            lemma_tree(model, &lemma.rests_on, depth + 1, seen, lines);
        }
    }
}

fn title(verdict: &Verdict, subject: &str, headline: &str, detail: Detail) -> String {
    let mark = match verdict.status() {
        Status::Passed => style("✓").green(),
        Status::Unknown => style("?").yellow(),
        Status::Failed | Status::Error => style("✗").red(),
    };
    let rounded = Duration::from_millis(verdict.elapsed.as_millis() as u64);
    let time = detail.timed.then(|| format!("{rounded:.1?}"));
    let how = verdict
        .backend
        .iter()
        .chain(&verdict.notes)
        .chain(&time)
        .join("; ");
    let how = if how.is_empty() {
        how
    } else {
        format!("  {}", style(format!("[{how}]")).dim())
    };
    format!(
        "{} {}: {headline}{how}\n",
        mark.bold(),
        style(subject).bold()
    )
}

/// The report on one command. Its errors are left to the caller, who shows them with [`diagnostic`].
pub fn verdict(model: &Model, verdict: &Verdict, detail: Detail) -> String {
    let command = &model[verdict.command];
    let mut headline = headline(model, verdict);
    if !verdict.unmet.is_empty() {
        _ = write!(
            headline,
            ", {} `{}`",
            style("against").red(),
            verdict.unmet.join("`, `")
        );
    } else if verdict.status() == Status::Passed && !command.expect.is_empty() {
        headline.push_str(", as expected");
    }
    let mut remarks = shortfall(verdict);
    lemma_tree(model, &verdict.lemmas, 0, &mut Vec::new(), &mut remarks);
    let subject = format!("{} {}", command.kind.keyword(), command.name);
    let head = title(verdict, &subject, &headline, detail) + &join_blocks(vec![remarks]);
    if detail.quiet {
        head
    } else {
        with_body(head, body(model, verdict, detail))
    }
}

fn with_body(head: String, body: Vec<String>) -> String {
    let body = body.into_iter().filter(|part| !part.is_empty()).join("\n");
    if body.is_empty() {
        head
    } else {
        format!("{head}\n{body}\n")
    }
}

fn body(model: &Model, verdict: &Verdict, detail: Detail) -> Vec<String> {
    let color = console::colors_enabled();
    let command = &model[verdict.command];
    let warnings = verdict
        .diagnostics
        .iter()
        .filter(|it| it.severity == Severity::Warning);
    let mut parts = warnings
        .map(|warning| diagnostic(&model.sources, warning, color))
        .collect_vec();
    parts.extend(
        verdict
            .explanation
            .iter()
            .map(|why| explanation(&model.sources, why, color)),
    );
    if let Some(evidence) = &verdict.evidence {
        let caption = match evidence.kind {
            EvidenceKind::BadPrefix => {
                "The bad prefix, which breaks the property whatever follows it:"
            }
            EvidenceKind::Fault => "The path to the step that goes out of range:",
            EvidenceKind::Obligation => "Where the proof fails:",
        };
        parts.extend([
            format!("  {caption}\n"),
            trace(model, &evidence.trace, detail.full),
        ]);
    }
    if !command.distinct.is_empty() && !detail.full && verdict.traces.len() > 1 {
        parts.push(distinct_table(model, verdict));
    } else if verdict
        .count
        .is_none_or(|count| count == verdict.traces.len() as u64)
    {
        for (number, instance) in (1..).zip(listed(verdict)) {
            parts.extend((verdict.traces.len() > 1).then(|| {
                format!(
                    "  {}\n",
                    style(format!("── {number} of {} ──", verdict.traces.len())).dim()
                )
            }));
            parts.push(trace(model, instance, detail.full));
            parts.extend(
                (command.kind != CommandKind::Check)
                    .then(|| super::trace::choices(model, verdict.command, instance)),
            );
        }
    }
    parts
}

/// The text and the value of each name in the command's `distinct`.
pub(super) fn distinct_values(
    model: &Model,
    verdict: &Verdict,
    trace: &Trace,
) -> Vec<(String, invar_compiler::instance::Relation)> {
    let names = model[verdict.command]
        .distinct
        .iter()
        .map(|expr| model.sources[expr.span.file].text[expr.span.range()].to_owned());
    let values = Evaluator::new(model, verdict.command, trace.world.clone()).distinct(trace);
    names
        .zip(values.map(|(values, _)| values).unwrap_or_default())
        .collect()
}

fn distinct_table(model: &Model, verdict: &Verdict) -> String {
    let kind = model[verdict.command].kind;
    let mut header = Vec::new();
    let row = |trace: &Arc<Trace>| {
        let names = Names::new(model, trace);
        let values = distinct_values(model, verdict, trace)
            .into_iter()
            .map(|(name, value)| (name, names.relation(&value)));
        let moves = crate::check::moves(model, kind, trace)
            .map(|moves| ("moves".to_owned(), moves.to_string()));
        let row: Vec<String>;
        (header, row) = values.chain(moves).unzip();
        row
    };
    let rows = listed(verdict).iter().map(row).collect_vec();
    join_blocks(vec![table(&header, &rows)])
}

/// The report of `invar explore`. Its errors are left to the caller.
pub fn exploration(
    model: &Model,
    Exploration { space, verdict }: &Exploration,
    detail: Detail,
) -> String {
    let Some(space) = space else {
        let head = title(verdict, "explore", &headline(model, verdict), detail)
            + &join_blocks(vec![shortfall(verdict)]);
        return with_body(head, body(model, verdict, detail));
    };
    let scope = for_scope(model, verdict);
    let figures = format!(
        "{}, depth {}, {}{scope}",
        counted(&space.states, "state"),
        grouped(space.depth),
        counted(&space.deadlocks, "deadlock")
    );
    let width = space
        .fired
        .iter()
        .map(|(_, steps)| grouped(steps).len())
        .max()
        .unwrap_or(0);
    let rows = space.fired.iter().map(|(transition, steps)| {
        let fires = match verdict.never_fire.contains(transition) {
            true => style("can never fire".to_owned()).yellow(),
            false => style(format!(
                "fires {:>width$} time{}",
                grouped(steps),
                if grouped(steps) == "1" { "" } else { "s" }
            )),
        };
        vec![
            vec![style(&model[*transition].name).cyan().to_string()],
            vec![fires.to_string()],
        ]
    });
    let head = title(verdict, "explore", &figures, detail)
        + &join_blocks(vec![columns(&rows.collect_vec(), "  ")]);
    with_body(head, body(model, verdict, detail))
}

/// One line on several commands.
pub fn summary(verdicts: &[Verdict]) -> String {
    let words = [
        (Status::Passed, "as hoped"),
        (Status::Failed, "not as hoped"),
        (Status::Unknown, "unknown"),
        (Status::Error, "at fault"),
    ];
    let counts = verdicts
        .iter()
        .map(Verdict::status)
        .counts_by(|status| status as u8);
    let parts = words
        .into_iter()
        .filter_map(|(status, word)| Some(format!("{} {word}", counts.get(&(status as u8))?)));
    format!(
        "{}: {}\n",
        counted(verdicts.len(), "command"),
        { parts }.join(", ")
    )
}
