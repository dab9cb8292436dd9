//! Why there is nothing: a minimal set of formulas, declarations and scopes that conflict.
//!
//! The model is weakened and solved again: first by dropping formulas and the multiplicities of
//! fields, in halves while that works and then one by one. Weakening the typed model, and not the
//! IR, also finds the facts and declarations that lowering turned into bounds.

use std::collections::BTreeSet;
use std::time::Instant;

use invar_compiler::Span;
use invar_compiler::diagnostic::Diagnostic;
use invar_compiler::instance::World;
use invar_compiler::lower::Purpose;
use invar_compiler::model::{
    Bound, CommandId, CommandKind, Expr, ExprKind, FieldId, GlobalId, GlobalKind, Model, Mult,
    ScopeClause, ScopeEntry, ScopeTarget, Shape, SigId, SigKind, Stored,
};
use itertools::Itertools;

use super::job::Job;
use crate::solve::Finding;

/// Something in the model that can be left out or loosened.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Fact(Span),
    Init(Span),
    /// A conjunct of what a `run` asks for.
    Wish(Span),
    Multiplicity(Stored),
    Abstract(SigId),
    Scope,
}

/// Copies `formula`, with each conjunct that `keep` refuses made true.
fn prune(formula: &Expr, keep: &mut impl FnMut(Span) -> bool) -> Expr {
    use invar_compiler::model::TemporalOp::Always;
    let kind = match &*formula.kind {
        ExprKind::And(parts) => ExprKind::And(parts.iter().map(|part| prune(part, keep)).collect()),
        ExprKind::Temporal(Always, body) if matches!(*body.kind, ExprKind::And(_)) => {
            ExprKind::Temporal(Always, prune(body, keep))
        }
        ExprKind::Bool(true) => ExprKind::Bool(true),
        _ if keep(formula.span) => return formula.clone(),
        _ => ExprKind::Bool(true),
    };
    Expr::new(kind, formula.span, 0)
}

fn restricts(bound: &Bound) -> bool {
    matches!(bound.mult, Mult::One | Mult::Lone | Mult::Some)
        || (bound.mult == Mult::Set && matches!(bound.shape, Shape::Arrow { .. }))
}

fn loosen(bound: &mut Bound) {
    fn loosen_shape(shape: &mut Shape) {
        if let Shape::Arrow {
            left,
            left_mult,
            right_mult,
            right,
        } = shape
        {
            (*left_mult, *right_mult) = (Mult::Set, Mult::Set);
            loosen_shape(left);
            loosen_shape(right);
        }
    }
    bound.mult = Mult::Set;
    loosen_shape(&mut bound.shape);
}

/// Copies `model` with only the parts that `keep` accepts. It is asked about every part.
fn weaken(
    model: &Model,
    command: CommandId,
    world: &World,
    mut keep: impl FnMut(Part) -> bool,
) -> Model {
    let mut weak = model.clone();
    let is_users = |span: Span| !model.sources[span.file].built_in;
    for fact in &mut weak.facts {
        fact.body = prune(&fact.body, &mut |span| {
            !is_users(span) || keep(Part::Fact(span))
        });
    }
    let command = &mut weak.commands[command.index()];
    let inits = match &mut command.from {
        Some(from) => vec![from],
        None => weak.inits.iter_mut().map(|init| &mut init.body).collect(),
    };
    for init in inits {
        *init = prune(init, &mut |span| keep(Part::Init(span)));
    }
    if command.kind == CommandKind::Run {
        let body = match &*command.body.kind {
            ExprKind::Call(predicate, arguments) if arguments.is_empty() => &model[*predicate].body,
            _ => &command.body,
        };
        command.body = prune(body, &mut |span| keep(Part::Wish(span)));
    }
    command.distinct.clear();
    command.using.clear();
    // What a transition writes and keeps depends on the multiplicities of variables, so those stay.
    let is_loose = |stored| {
        !is_users(model.span(stored)) || (model.has_transitions() && model.is_variable(stored))
    };
    let fields = FieldId::all(model)
        .map(Stored::Field)
        .zip(weak.fields.iter_mut().map(|field| Some(&mut field.bound)));
    let globals = GlobalId::all(model)
        .map(Stored::Global)
        .zip(
            weak.globals
                .iter_mut()
                .map(|global| match &mut global.kind {
                    GlobalKind::Unknown(bound) | GlobalKind::Var(bound) => Some(bound),
                    GlobalKind::Defined(_) => None,
                }),
        );
    for (stored, bound) in fields.chain(globals) {
        if let Some(bound) = bound.filter(|bound| {
            restricts(bound) && !is_loose(stored) && !keep(Part::Multiplicity(stored))
        }) {
            loosen(bound);
        }
    }
    for (id, sig) in SigId::all(model).zip(&mut weak.sigs) {
        let is_member_of_enum =
            matches!(sig.kind, SigKind::Extends(parent) if model[parent].is_enum);
        if is_users(sig.span) && !sig.is_enum && !is_member_of_enum && !sig.is_meta {
            if sig.mult != Mult::Set && !keep(Part::Multiplicity(Stored::Sig(id))) {
                sig.mult = Mult::Set;
            }
            sig.is_abstract = sig.is_abstract
                && (model.children(id).next().is_none() || keep(Part::Abstract(id)));
        }
    }
    if !keep(Part::Scope) {
        command.scope = wider_scope(model, &command.scope, command.span, world);
    }
    weak
}

/// A scope with about twice the atoms, none of them exact.
fn wider_scope(model: &Model, scope: &ScopeClause, span: Span, world: &World) -> ScopeClause {
    let number = |size: u32| Expr::new(ExprKind::Int(size.into()), span, 1);
    let wider = |size: u32| number(size + size.clamp(2, 4));
    let entries = scope.entries.iter().map(|entry| match entry.target {
        ScopeTarget::Sig(sig) if matches!(model[sig].mult, Mult::Set | Mult::Some) => ScopeEntry {
            size: wider(world.scope.sigs.get(&sig).map_or(0, |scope| scope.size)),
            exactly: false,
            ..entry.clone()
        },
        _ => entry.clone(),
    });
    let largest = world
        .scope
        .sigs
        .values()
        .map(|scope| scope.size)
        .max()
        .unwrap_or(0);
    ScopeClause {
        overall: Some(wider(largest)),
        entries: entries.collect(),
    }
}

impl Job {
    /// Explains why the question for `purpose` has no witness.
    pub fn find_conflict(&mut self, purpose: Purpose) {
        let (model, world) = (
            self.spec.model.clone(),
            self.verdict.world.clone().unwrap_or_default(),
        );
        let mut deadline = self.deadline(
            if purpose == Purpose::Premises {
                10.0
            } else {
                3.0
            },
            1.0,
        );
        let mut parts = BTreeSet::new();
        weaken(&model, self.command, &world, |part| {
            parts.insert(part) | true
        });
        parts.retain(|part| purpose == Purpose::Answer || !matches!(part, Part::Wish(_)));
        // Loosening a signature changes the inferred scope, so each of those is tried by itself, last.
        let (alone, together): (Vec<Part>, Vec<Part>) = parts.into_iter().partition(|part| {
            matches!(
                part,
                Part::Multiplicity(Stored::Sig(_)) | Part::Abstract(_) | Part::Scope
            )
        });
        let (mut dropped, mut needed, mut is_minimal) =
            (BTreeSet::<Part>::new(), Vec::<Part>::new(), true);
        let mut pending = vec![&together[..]];
        while let Some(group) = pending.pop() {
            let answer = self.has_witness(purpose, &world, &mut deadline, |part| {
                !dropped.contains(&part) && !group.contains(&part)
            });
            match answer {
                Some(false) => dropped.extend(group),
                _ if group.len() > 1 => {
                    pending.extend(<[_; 2]>::from(group.split_at(group.len() / 2)))
                }
                answer => {
                    is_minimal &= answer.is_some();
                    needed.extend(group);
                }
            }
        }
        if !is_minimal && dropped.is_empty() {
            return self
                .verdict
                .notes
                .push("`--explain` takes the time to find out why".into());
        }
        let alone = alone
            .into_iter()
            .filter(|&part| part != Part::Scope || !world.scope.sigs.is_empty());
        needed.extend(alone.filter(|&loose| {
            self.has_witness(purpose, &world, &mut deadline, |part| {
                !dropped.contains(&part) && part != loose
            }) == Some(true)
        }));
        self.verdict.explanation =
            Some(self.describe_conflict(purpose, &world, &needed, is_minimal));
    }

    /// `None` if that is not known in time. One hard question ends the search, since more would follow.
    fn has_witness(
        &self,
        purpose: Purpose,
        world: &World,
        deadline: &mut Option<Instant>,
        keep: impl FnMut(Part) -> bool,
    ) -> Option<bool> {
        if !self.has_time(*deadline) {
            return None;
        }
        let spec = self
            .spec
            .with_model(weaken(&self.spec.model, self.command, world, keep));
        let Some(lowered) = self.lower_in(&spec, purpose, false).ok()? else {
            return Some(true);
        };
        let patience = (*deadline).min(self.deadline(0.5, 1.0));
        match self.solve_aside(&self.question(&spec, Purpose::Premises, lowered), patience) {
            Finding::Found(_) => Some(true),
            Finding::None { .. } => Some(false),
            _ => {
                *deadline = patience;
                None
            }
        }
    }

    fn describe_conflict(
        &self,
        purpose: Purpose,
        world: &World,
        parts: &[Part],
        is_minimal: bool,
    ) -> Diagnostic {
        let model = &self.spec.model;
        let command = &model[self.command];
        let scope_span = command
            .scope
            .overall
            .iter()
            .map(|size| size.span)
            .chain(command.scope.entries.iter().map(|entry| entry.span));
        let label = |part: &Part| match *part {
            Part::Fact(span) => (span, "this fact".to_owned()),
            Part::Init(span) => (span, "this part of the first state".to_owned()),
            Part::Wish(span) => (span, "this part of the command".to_owned()),
            Part::Multiplicity(stored) => (
                model.span(stored),
                format!("the multiplicity of `{}`", model.name(stored)),
            ),
            Part::Abstract(sig) => (
                model[sig].span,
                format!("that `{}` is abstract", model[sig].name),
            ),
            Part::Scope => {
                let text = &model.sources[command.span.file].text[command.span.range()];
                let first_word = Span {
                    end: command.span.start + text.find([' ', '{']).unwrap_or(text.len()) as u32,
                    ..command.span
                };
                let (span, which) = scope_span
                    .clone()
                    .reduce(Span::to)
                    .map_or((first_word, "default "), |span| (span, ""));
                (
                    span,
                    format!(
                        "the {which}scope: {}",
                        crate::report::scope(model, world).unwrap_or_default()
                    ),
                )
            }
        };
        let labels = parts.iter().map(label).collect_vec();
        let is_proof = purpose == Purpose::Answer && command.kind != CommandKind::Run;
        let message = match (labels.len(), is_proof) {
            (0, true) => {
                "the answer needs no fact: it follows from the declarations and transitions"
            }
            (_, true) => "the answer rests on these",
            (0, false) => "the declarations alone allow nothing",
            (1, false) => "this cannot hold",
            (_, false) => "these conflict",
        };
        let why = Diagnostic::warning(labels.first().map(|label| label.0), message);
        let why = labels
            .into_iter()
            .fold(why, |why, (span, message)| why.with_label(span, message));
        if is_minimal {
            why
        } else {
            why.with_help("fewer may be enough; `--explain` takes the time to find out")
        }
    }
}
