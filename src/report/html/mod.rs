//! One self-contained page for the answers of a file. The data is JSON, which the page's script
//! shows as text and never as markup.

mod placement;

use invar_compiler::instance::{Step, Trace};
use invar_compiler::model::{Model, Stored, Transition};
use itertools::Itertools;
use serde_json::{Value, json};

use super::diagnostic::{Place, diagnostic, explanation};
use super::headline::headline;
use super::view::View;
use crate::{Status, Verdict};

/// The page shows this many instances of each command.
const MOST_INSTANCES: usize = 200;

/// The page for `verdicts`.
pub fn html(model: &Model, verdicts: &[Verdict]) -> String {
    let file = model
        .sources
        .iter()
        .next()
        .and_then(|(_, source)| source.path.file_name())
        .map(|name| name.to_string_lossy());
    let data = json!({
        "file": file,
        "commands": verdicts.iter().map(|verdict| command(model, verdict)).collect_vec(),
    });
    include_str!("page.html")
        .replace("/*STYLE*/", include_str!("page.css"))
        .replace("/*SCRIPT*/", include_str!("page.js"))
        .replace("/*DATA*/", &data.to_string().replace('<', "\\u003c"))
}

fn command(model: &Model, verdict: &Verdict) -> Value {
    let remarks = verdict
        .diagnostics
        .iter()
        .map(|it| diagnostic(&model.sources, it, false));
    let remarks = remarks.chain(
        verdict
            .explanation
            .iter()
            .map(|why| explanation(&model.sources, why, false)),
    );
    let traces = verdict
        .traces
        .iter()
        .chain(verdict.evidence.iter().map(|evidence| &evidence.trace));
    json!({
        "kind": model[verdict.command].kind.keyword(),
        "name": model[verdict.command].name,
        "status": match verdict.status() {
            Status::Passed => "passed",
            Status::Unknown => "unknown",
            Status::Failed | Status::Error => "failed",
        },
        "headline": headline(model, verdict),
        "how": verdict.backend.iter().chain(&verdict.notes).join("; "),
        "remarks": remarks.collect_vec(),
        "traces": traces.take(MOST_INSTANCES).map(|it| trace(model, it)).collect_vec(),
    })
}

fn trace(model: &Model, trace: &Trace) -> Value {
    let view = View::new(model, trace);
    let state = |state: usize| {
        let changed = state.checked_sub(1).into_iter().flat_map(|before| {
            let view = &view;
            view.shown
                .iter()
                .flat_map(move |&stored| view.changes(stored, before, state))
        });
        let tables = view
            .tables(state, |_: Stored| true)
            .into_iter()
            .map(|table| json!({"header": table.header, "rows": table.rows}));
        json!({
            "values": view.equations(state, |_| true),
            "tables": tables.collect_vec(),
            "changes": changed.collect_vec(),
            "note": view.landmark(state),
        })
    };
    let transition = |step: &Step| {
        if let Step::Transition(id, _) = step {
            Some(*id)
        } else {
            None
        }
    };
    let taken = trace.steps.iter().filter_map(transition).unique();
    let sources = taken.map(|id| (id.0.to_string(), source(model, &model[id])));
    let boards = view.boards.iter().map(|board| {
        json!({
            "title": board.title,
            "sizes": board.sizes,
            "look": board.look,
            "frames": board.frames,
            "legend": board.legend,
        })
    });
    let steps = trace.steps.iter().enumerate().map(|(state, step)| {
        json!({
            "name": view.step(state),
            "source": transition(step).map(|id| id.0),
        })
    });
    json!({
        "states": (0..trace.states.len()).map(state).collect_vec(),
        "steps": steps.collect_vec(),
        "loop": trace.loop_to,
        "sources": sources.collect::<Value>(),
        "boards": boards.collect_vec(),
        "graph": placement::place(&(0..trace.states.len()).map(|state| view.graph(state)).collect_vec()),
    })
}

/// Where a transition is declared, and its text from the start of that line.
fn source(model: &Model, transition: &Transition) -> Value {
    let span = transition.span.to(transition.body.span);
    let (text, place) = (
        &model.sources[span.file].text,
        Place::at(&model.sources, span.file, span.start),
    );
    let start = text[..span.start as usize]
        .rfind(['\n', '\r'])
        .map_or(0, |at| at + 1);
    // The span of a body of one formula stops short of its brace.
    let mut rest = text.as_bytes()[span.end as usize - 1..].iter();
    let end = rest
        .position(|&byte| byte == b'}')
        .map_or(text.len(), |length| span.end as usize + length);
    json!({"place": format!("{}:{}", place.file, place.line), "text": text[start..end]})
}
