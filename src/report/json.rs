//! The output of `--json`.

use std::collections::BTreeMap;

use invar_compiler::Span;
use invar_compiler::diagnostic::{Diagnostic, Severity};
use invar_compiler::eval::Names;
use invar_compiler::instance::{Atom, Relation, Step, Trace};
use invar_compiler::loader::Sources;
use invar_compiler::model::Model;
use itertools::Itertools;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::diagnostic::Place;
use super::headline::{headline, scope};
use super::text::{distinct_values, listed};
use super::view::unique_name;
use crate::{EvidenceKind, Exploration, Lemma, Outcome, Reason, Status, Verdict};

#[derive(Serialize)]
struct Document {
    #[serde(flatten)]
    exploration: Option<Space>,
    commands: Vec<Command>,
    diagnostics: Vec<Value>,
}

/// The part of a document that is about one command.
#[derive(Serialize)]
pub struct Command {
    #[serde(flatten)]
    summary: Value,
    /// As text, which is many times smaller than a [`Value`].
    instances: Option<Vec<Box<RawValue>>>,
}

/// Counts of states are numbers of any size, which a [`Value`] cannot hold.
#[derive(Serialize)]
struct Space {
    states: Option<Box<RawValue>>,
    depth: Option<u64>,
    deadlocks: Option<Box<RawValue>>,
    transitions: BTreeMap<String, Box<RawValue>>,
    #[serde(flatten)]
    verdict: Value,
}

fn print(document: &Document) -> String {
    serde_json::to_string(document).expect("every key is a string") + "\n"
}

/// The document for a model or a call that is at fault.
pub fn rejection(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let diagnostics = diagnostics
        .iter()
        .map(|it| diagnostic(sources, it))
        .collect();
    print(&Document {
        exploration: None,
        commands: Vec::new(),
        diagnostics,
    })
}

/// The document of `invar check`. `general` are the diagnostics that belong to no command.
pub fn verdicts(model: &Model, verdicts: &[Verdict], general: &[Diagnostic]) -> String {
    let commands = verdicts
        .iter()
        .map(|verdict| command(model, verdict))
        .collect();
    document(model, verdicts, commands, general)
}

/// As [`verdicts`], from the [`command`] of each.
pub fn document(
    model: &Model,
    verdicts: &[Verdict],
    commands: Vec<Command>,
    general: &[Diagnostic],
) -> String {
    print(&Document {
        exploration: None,
        commands,
        diagnostics: diagnostics(model, verdicts, general),
    })
}

/// The document of `invar explore`.
pub fn exploration(
    model: &Model,
    Exploration { space, verdict }: &Exploration,
    general: &[Diagnostic],
) -> String {
    let number = |count: &num_bigint::BigUint| {
        RawValue::from_string(count.to_string()).expect("digits are a JSON number")
    };
    let mut summary = command(model, verdict).summary;
    let kept = [
        "backend",
        "outcome",
        "complete",
        "reason",
        "checked",
        "progress",
        "notes",
        "never_fire",
        "evidence",
        "scope",
    ];
    summary
        .as_object_mut()
        .into_iter()
        .for_each(|keys| keys.retain(|key, _| kept.contains(&key.as_str())));
    let exploration = Space {
        states: space.as_ref().map(|space| number(&space.states)),
        depth: space.as_ref().map(|space| space.depth),
        deadlocks: space.as_ref().map(|space| number(&space.deadlocks)),
        transitions: space
            .iter()
            .flat_map(|space| &space.fired)
            .map(|(id, steps)| (model[*id].name.clone(), number(steps)))
            .collect(),
        verdict: summary,
    };
    let commands = space
        .is_none()
        .then(|| command(model, verdict))
        .into_iter()
        .collect();
    print(&Document {
        exploration: Some(exploration),
        commands,
        diagnostics: diagnostics(model, std::slice::from_ref(verdict), general),
    })
}

fn diagnostics(model: &Model, verdicts: &[Verdict], general: &[Diagnostic]) -> Vec<Value> {
    let own = verdicts.iter().flat_map(|verdict| &verdict.diagnostics);
    general
        .iter()
        .chain(own)
        .map(|it| diagnostic(&model.sources, it))
        .unique()
        .collect()
}

fn place(sources: &Sources, span: Option<Span>) -> Value {
    let [start, end] = [
        span.map(|span| (span.file, span.start)),
        span.map(|span| (span.file, span.end)),
    ]
    .map(|at| at.map(|(file, offset)| Place::at(sources, file, offset)));
    json!({
        "file": start.as_ref().map(|place| &place.file),
        "line": start.as_ref().map(|place| place.line),
        "column": start.as_ref().map(|place| place.column),
        "end_line": end.as_ref().map(|place| place.line),
        "end_column": end.as_ref().map(|place| place.column),
    })
}

fn diagnostic(sources: &Sources, diagnostic: &Diagnostic) -> Value {
    let remark = |span, message: &str| {
        let mut remark = place(sources, span);
        remark["message"] = message.into();
        remark
    };
    let mut value = remark(diagnostic.span, &diagnostic.message);
    value["severity"] = if diagnostic.severity == Severity::Error {
        "error"
    } else {
        "warning"
    }
    .into();
    value["labels"] = diagnostic
        .labels
        .iter()
        .map(|label| remark(Some(label.span), &label.message))
        .collect();
    value["help"] = diagnostic.help.clone().into();
    value
}

/// The part about one command, for [`document`].
pub fn command(model: &Model, verdict: &Verdict) -> Command {
    let command = &model[verdict.command];
    let reason = if let Outcome::Unknown(reason) = &verdict.outcome {
        Some(reason)
    } else {
        None
    };
    let witnesses = || {
        listed(verdict).iter().map(|trace| {
            let mut value = witness(model, trace);
            if !command.distinct.is_empty() {
                let names = Names::new(model, trace);
                value["distinct"] = distinct_values(model, verdict, trace)
                    .into_iter()
                    .map(|(name, value)| (name, relation(&names, &value)))
                    .collect();
            }
            value
        })
    };
    let is_listed = verdict.count.or(verdict.count_so_far) == Some(verdict.traces.len() as u64);
    let evidence = verdict.evidence.as_ref().map(|evidence| {
        let kind = match evidence.kind {
            EvidenceKind::BadPrefix => "bad_prefix",
            EvidenceKind::Fault => "fault",
            EvidenceKind::Obligation => "obligation",
        };
        json!({"kind": kind, "witness": witness(model, &evidence.trace)})
    });
    let explanation = verdict.explanation.as_ref().map(|why| {
        let mut why = diagnostic(&model.sources, why);
        why.as_object_mut().map(|keys| keys.remove("severity"));
        why
    });
    let summary = json!({
        "index": verdict.command.0,
        "name": command.name,
        "kind": command.kind.keyword(),
        "backend": verdict.backend,
        "outcome": verdict.outcome.name(),
        "complete": verdict.complete,
        "moves": verdict.moves.filter(|_| verdict.outcome == Outcome::Found),
        "cost": verdict.cost,
        "count": verdict.count,
        "status": match verdict.status() {
            Status::Passed => "passed",
            Status::Failed => "failed",
            Status::Unknown => "unknown",
            Status::Error => "error",
        },
        "summary": headline(model, verdict),
        "reason": reason.map(reason_name),
        "checked": verdict.checked,
        "progress": reason.map(|_| &verdict.progress),
        "count_so_far": verdict.count_so_far,
        "states": verdict.traces.first().map(|trace| trace.states.len()),
        "loop": verdict.traces.first().and_then(|trace| trace.loop_to),
        "bound": verdict.bound,
        "scope": verdict.world.as_ref().and_then(|world| scope(model, world)),
        "unmet": verdict.unmet,
        "vacuous": verdict.vacuous,
        "needs_overflow": verdict.needs_overflow,
        "never_fire": verdict.never_fire.iter().map(|&id| &model[id].name).collect_vec(),
        "using": verdict.lemmas.iter().map(|it| lemma(model, it)).collect_vec(),
        "notes": verdict.notes,
        "explanation": explanation,
        "evidence": evidence,
        "witness": witnesses().next(),
    });
    let as_text = |witness| to_raw_value(&witness).expect("every key is a string");
    Command {
        summary,
        instances: is_listed.then(|| witnesses().map(as_text).collect()),
    }
}

fn reason_name(reason: &Reason) -> &'static str {
    match reason {
        Reason::Timeout => "timeout",
        Reason::Memory => "memory",
        Reason::Interrupted => "interrupted",
        Reason::Refused(_) => "refused",
        Reason::GaveUp(_) => "gave_up",
        Reason::Failed(_) => "failed",
        Reason::Lemma(_) => "lemma",
        Reason::Obligation => "obligation",
        Reason::Error => "error",
    }
}

fn lemma(model: &Model, lemma: &Lemma) -> Value {
    let rests_on = lemma
        .rests_on
        .iter()
        .map(|it| &model[it.command].name)
        .collect_vec();
    json!({"name": model[lemma.command].name, "proved": lemma.proved, "using": rests_on})
}

fn relation(names: &Names, relation: &Relation) -> Value {
    let atom = |atom: &Atom| match atom {
        Atom::Int(number) if let Some(number) = serde_json::Number::from_i128(*number) => {
            Value::Number(number)
        }
        Atom::Bool(truth) => Value::Bool(*truth),
        _ => names.atom(atom).into(),
    };
    relation
        .iter()
        .map(|tuple| tuple.iter().map(atom).collect::<Value>())
        .collect()
}

fn witness(model: &Model, trace: &Trace) -> Value {
    let names = Names::new(model, trace);
    let keys: BTreeMap<_, _> = trace.states[0]
        .keys()
        .map(|&stored| (stored, unique_name(model, stored)))
        .collect();
    let states = trace.states.iter().map(|state| {
        state
            .iter()
            .filter_map(|(stored, value)| {
                Some((keys.get(stored)?.clone(), relation(&names, value)))
            })
            .collect::<Value>()
    });
    let steps = trace.steps.iter().map(|step| match step {
        Step::Transition(id, arguments) => {
            json!({
                "transition": model[*id].name,
                "arguments": arguments.iter().map(|it| relation(&names, it)).collect_vec(),
            })
        }
        step => json!({"transition": null, "stutter": *step == Step::Stutter}),
    });
    json!({
        "states": states.collect_vec(),
        "steps": steps.collect_vec(),
        "loop": trace.loop_to,
        "goal_at": trace.goal_at,
    })
}
