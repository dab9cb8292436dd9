//! An answer in a few words, which every form of report starts with.

use invar_compiler::instance::World;
use invar_compiler::model::{
    CommandKind, ExprKind, FieldId, GlobalId, Model, Mult, SigId, SigKind, Stored,
};
use itertools::Itertools;

use super::layout::{counted, grouped};
use crate::{Outcome, Reason, Verdict};

/// The sizes that an answer is limited to, if there are any.
pub(crate) fn scope(model: &Model, world: &World) -> Option<String> {
    let is_chosen = |sig: &&SigId| {
        let only_fixed_children = model[**sig].is_abstract
            && model
                .children(**sig)
                .map(|child| model[child].mult)
                .dedup()
                .eq([Mult::One]);
        matches!(model[**sig].kind, SigKind::TopLevel)
            && model[**sig].mult != Mult::One
            && !only_fixed_children
            && !model[**sig].is_meta
    };
    let sigs = world.scope.sigs.iter().filter(|(sig, _)| is_chosen(sig));
    let sizes = sigs.map(|(&sig, scope)| {
        format!(
            "{}{} {}",
            if scope.exact { "exactly " } else { "" },
            scope.size,
            model[sig].name
        )
    });
    let fields = FieldId::all(model).map(Stored::Field);
    let bounds = fields
        .chain(GlobalId::all(model).map(Stored::Global))
        .filter_map(|stored| model.bound(stored));
    let stores_ints = { bounds }.any(|bound| {
        bound
            .shape
            .exprs()
            .iter()
            .any(|expr| matches!(*expr.kind, ExprKind::Ints))
    });
    let ints = stores_ints.then(|| {
        let half = 1i128 << world.scope.bit_width >> 1;
        format!("Int from {} to {}", -half, half - 1)
    });
    Some(sizes.chain(ints).join(", ")).filter(|text| !text.is_empty())
}

/// The scope as the end of a sentence.
pub(super) fn for_scope(model: &Model, verdict: &Verdict) -> String {
    let scope = verdict.world.as_ref().and_then(|world| scope(model, world));
    scope.map_or(String::new(), |scope| format!(", for {scope}"))
}

/// What the answer is, in a few words.
pub(super) fn headline(model: &Model, verdict: &Verdict) -> String {
    let command = &model[verdict.command];
    let noun = match command.kind {
        CommandKind::Check => "counterexample",
        CommandKind::Run => "instance",
        CommandKind::Reach if verdict.count.is_some() => "state",
        CommandKind::Reach => "path",
    };
    let unit = if command.moves.is_some() {
        "move"
    } else {
        "step"
    };
    let within = verdict
        .bound
        .filter(|_| !verdict.complete)
        .map(|bound| format!(" within {}", counted(bound, unit)))
        .unwrap_or_default();
    let scope = for_scope(model, verdict);
    match (&verdict.outcome, verdict.count) {
        (Outcome::Found, Some(count)) => format!("{}{within}", counted(count, noun)),
        (Outcome::Found, None) => {
            let length = verdict
                .moves
                .map(|moves| format!(" of {}", counted(moves, "move")))
                .unwrap_or_default();
            let cost = verdict
                .cost
                .map(|cost| format!(", cost {}", grouped(cost)))
                .unwrap_or_default();
            let is_lasso = verdict
                .trace()
                .is_some_and(|trace| trace.loop_to.is_some() && trace.goal_at.is_none());
            let article = if command.kind == CommandKind::Run {
                "an"
            } else {
                "a"
            };
            let further = verdict
                .trace()
                .filter(|_| command.kind != CommandKind::Run)
                .and_then(|trace| Some(trace.steps.len() - trace.goal_at?));
            let further = further
                .filter(|&steps| steps > 0)
                .map(|steps| format!(", then {} to show why", counted(steps, "step")))
                .unwrap_or_default();
            format!(
                "{article} {noun}{length}{}{cost}{further}",
                if is_lasso { " and a loop" } else { "" }
            )
        }
        (Outcome::None, _) if verdict.vacuous => format!(
            "vacuous: the model has no {}{within}{scope}",
            if within.is_empty() {
                "instance"
            } else {
                "trace"
            }
        ),
        (Outcome::None, _) if verdict.evidence.is_some() => {
            format!("no counterexample loops{within}, but a finite prefix breaks the property")
        }
        (Outcome::None, _) => {
            let has_runs = model.variables().next().is_some();
            match command.kind {
                CommandKind::Check if verdict.complete => format!(
                    "holds{}{scope}",
                    if has_runs {
                        " for runs of every length"
                    } else {
                        ""
                    }
                ),
                _ if verdict.complete && has_runs && verdict.bound.is_none() => {
                    format!("no {noun} of any length{scope}")
                }
                _ => format!("no {noun}{within}{scope}"),
            }
        }
        (Outcome::Unknown(Reason::Error), _) => "the model has a fault".into(),
        (Outcome::Unknown(reason), _) => format!("unknown: {reason}"),
    }
}
