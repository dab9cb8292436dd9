//! Finding a [`Reason`]: down through connectives, quantifiers, calls and time to the smallest part.

use std::cell::Cell;
use std::ops::ControlFlow::{Break, Continue};

use super::env::{At, Env, names};
use super::goal::invariant;
use super::logic::if_known;
use super::path::{FAR, Move};
use super::quantifier::Wanted;
use super::reason::{Note, Reason};
use super::rel::Rel;
use super::temporal::Scan;
use super::traits::Traits;
use super::{Eval, Evaluator, Limit, Stop};
use crate::instance::Trace;
use crate::model::{CommandKind, Decl, Expr, ExprKind, LocalId, Quantifier, TemporalOp};

/// The most causes given for one formula.
const MAX_CAUSES: usize = 4;
/// After this many reasons, formulas are no longer taken apart.
const MAX_REASONS: usize = 200;
/// Two relations with more tuples than this between them are shown by their difference.
const SHOWN_WHOLE: usize = 6;

impl<'m> Evaluator<'m> {
    /// Why the trace breaks the command's property, or meets its goal. `None` if that cannot be told.
    pub fn explain(&self, trace: &Trace) -> Option<Reason> {
        let mut path = self.path_of(trace).ok()?;
        path.is_run = self.has_transitions && path.loop_to.is_none();
        let body = &self.command.body;
        let is_check = self.command.kind == CommandKind::Check;
        let (formula, time) = match (invariant(body), trace.goal_at) {
            (Some(inner), Some(time)) if is_check => (inner, time),
            (Some(inner), None)
                if is_check && self.info(inner).traits.contains(Traits::BRANCHING) =>
            {
                (inner, trace.states.len() - 1)
            }
            _ => (body, self.goal_time(trace)),
        };
        self.info(body);
        self.budget.renew();
        let at = At {
            path: &path,
            time,
            env: &Env::default(),
        };
        let explainer = Explainer {
            evaluator: self,
            reasons: Cell::new(0),
        };
        let explain = || {
            if self.judge(|| self.holds(formula, at))?.truth == Ok(is_check) {
                return Err(Stop::Open);
            }
            explainer.reason(formula, !is_check, at)
        };
        self.watch_wraps(|| self.plainly(body.span, explain)).0.ok()
    }
}

struct Explainer<'a, 'm> {
    evaluator: &'a Evaluator<'m>,
    reasons: Cell<usize>,
}

impl<'m> Explainer<'_, 'm> {
    /// `None` if in doubt.
    fn truth(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Option<bool>> {
        Ok(self
            .evaluator
            .judge(|| self.evaluator.holds(expr, at))?
            .truth
            .ok())
    }

    /// The reason of each of `parts` whose value is known.
    fn known(&self, parts: &[&'m Expr], at: At<'_, 'm>) -> Eval<Vec<Reason>> {
        let reason = |&part| {
            self.truth(part, at)?
                .map(|holds| self.reason(part, holds, at))
                .transpose()
        };
        parts
            .iter()
            .filter_map(|part| reason(part).transpose())
            .collect()
    }

    /// The first of `parts` with this value; failing that, the first whose value is in doubt.
    fn deciding(&self, parts: &'m [Expr], holds: bool, at: At<'_, 'm>) -> Eval<Option<&'m Expr>> {
        let mut doubtful = None;
        for part in parts {
            match self
                .evaluator
                .judge(|| self.evaluator.holds(part, at))?
                .truth
            {
                Ok(truth) if truth == holds => return Ok(Some(part)),
                Err(Stop::Unchecked(..)) => doubtful = doubtful.or(Some(part)),
                _ => {}
            }
        }
        Ok(doubtful)
    }

    fn reason(&self, expr: &'m Expr, holds: bool, at: At<'_, 'm>) -> Eval<Reason> {
        let state = at.path.index(at.time).unwrap_or(at.path.states.len() - 1);
        let mut reason = Reason {
            span: expr.span,
            holds,
            state,
            bindings: Vec::new(),
            operands: Vec::new(),
            note: None,
            because: Vec::new(),
        };
        self.reasons.update(|count| count + 1);
        if self.reasons.get() <= MAX_REASONS {
            super::with_stack(|| self.fill(&mut reason, expr, holds, at))?;
        }
        Ok(reason)
    }

    fn fill(&self, reason: &mut Reason, expr: &'m Expr, holds: bool, at: At<'_, 'm>) -> Eval<()> {
        use ExprKind::*;
        let evaluator = self.evaluator;
        match &*expr.kind {
            // `a != b` is one comparison to its reader.
            Not(inner)
                if matches!(*inner.kind, Equal(..) | In(..) | Less(..) | LessOrEqual(..)) =>
            {
                self.compare(reason, inner, !holds, at)?;
            }
            Not(inner) => reason.because.push(self.reason(inner, !holds, at)?),
            And(parts) | Or(parts) if holds == matches!(*expr.kind, Or(_)) => {
                reason.because.extend(
                    self.deciding(parts, holds, at)?
                        .map(|part| self.reason(part, holds, at))
                        .transpose()?,
                );
            }
            And(parts) | Or(parts) => {
                reason.because = parts
                    .iter()
                    .take(MAX_CAUSES)
                    .map(|part| self.reason(part, holds, at))
                    .collect::<Eval<_>>()?;
            }
            Implies(condition, _) if holds && self.truth(condition, at)? == Some(false) => {
                reason.because.push(self.reason(condition, false, at)?);
            }
            Implies(_, then) => reason.because.push(self.reason(then, holds, at)?),
            Iff(left, right) => reason.because = self.known(&[left, right], at)?,
            IfElse(condition, then, otherwise) => {
                if let Some(truth) = self.truth(condition, at)? {
                    reason.because.push(self.reason(
                        if truth { then } else { otherwise },
                        holds,
                        at,
                    )?);
                }
            }
            Quantified(quantifier, decls, body) => {
                self.quantified(reason, *quantifier, decls, body, at)?
            }
            Call(function, _)
                if evaluator.model.sources[evaluator.model[*function].span.file].built_in =>
            {
                self.compare(reason, expr, holds, at)?;
            }
            Call(..) | Let(..) | Local(_) | Stored(_) => {
                if let Some((inner, env)) = evaluator.unfold(expr, at.env) {
                    match &*expr.kind {
                        Call(function, _) => self.bind(
                            reason,
                            names(&evaluator.model[*function].params),
                            at.with(&env),
                        ),
                        Let(name, value, _) if !value.is_formula() => {
                            self.bind(reason, [*name], at.with(&env))
                        }
                        _ => {}
                    }
                    reason
                        .because
                        .push(self.reason(inner, holds, at.with(&env))?);
                }
            }
            Prime(inner) | Temporal(TemporalOp::After, inner) => {
                reason.because.push(self.reason(
                    inner,
                    holds,
                    at.when(evaluator.next_time(at.path, at.time)),
                )?);
            }
            Temporal(op, inner) => match Scan::unary(*op, inner) {
                Some(scan) => self.scan(
                    reason,
                    scan,
                    evaluator.positions(at.path, at.time, scan.forwards),
                    at,
                )?,
                Option::None if at.time > 0 => {
                    reason
                        .because
                        .push(self.reason(inner, holds, at.when(at.time - 1))?)
                }
                Option::None => {}
            },
            TemporalBinary(op, left, right) => {
                let scan = Scan::binary(*op, left, right);
                self.scan(
                    reason,
                    scan,
                    evaluator.positions(at.path, at.time, scan.forwards),
                    at,
                )?;
            }
            Within(moves, goal) => {
                self.scan(
                    reason,
                    Scan {
                        hold: Option::None,
                        goal,
                        forwards: true,
                        dual: false,
                    },
                    evaluator.window(moves, at)?,
                    at,
                )?;
            }
            Can(_) if !holds => reason.note = self.trap(expr, at).ok(),
            Can(formula) | Must(formula)
                if self.truth(formula, at)? == Some(holds)
                    && holds == matches!(*expr.kind, Can(_)) =>
            {
                reason.because.push(self.reason(formula, holds, at)?);
            }
            _ => self.compare(reason, expr, holds, at)?,
        }
        Ok(())
    }

    fn bind(&self, reason: &mut Reason, locals: impl IntoIterator<Item = LocalId>, at: At<'_, 'm>) {
        let evaluator = self.evaluator;
        let binding = |local: LocalId| {
            Some((
                evaluator.model[local].name.clone(),
                evaluator.atoms.export(&evaluator.local(local, at).ok()?),
            ))
        };
        reason
            .bindings
            .extend(locals.into_iter().filter_map(binding));
    }

    /// A formula that is not taken apart: the values of its operands.
    fn compare(
        &self,
        reason: &mut Reason,
        expr: &'m Expr,
        holds: bool,
        at: At<'_, 'm>,
    ) -> Eval<()> {
        let evaluator = self.evaluator;
        let export = |rel: &Rel| evaluator.atoms.export(rel);
        let is_shown = |operand: &&'m Expr| match *operand.kind {
            ExprKind::Local(_) => true,
            ExprKind::Int(_) | ExprKind::None | ExprKind::Univ | ExprKind::Iden => false,
            _ => !operand.is_formula() && !evaluator.traits(operand, at.env).contains(Traits::WIDE),
        };
        let operands = expr.kind.operands().into_iter().filter(is_shown);
        reason.operands.extend(operands.filter_map(|operand| {
            Some((operand.span, export(&evaluator.value(operand, at).ok()?)))
        }));
        let is_large = reason
            .operands
            .iter()
            .map(|(_, value)| value.len())
            .sum::<usize>()
            > SHOWN_WHOLE;
        let note = || {
            Ok(match &*expr.kind {
                ExprKind::In(left, right) if !holds => {
                    let (left, right) = (evaluator.value(left, at)?, evaluator.region(right, at)?);
                    (left.len() > 1).then(|| {
                        Note::Outside(export(
                            &left.filter(|row| !right.contains(&evaluator.atoms, row)),
                        ))
                    })
                }
                ExprKind::Equal(left, right) if !holds && is_large => {
                    let (left, right) = (evaluator.value(left, at)?, evaluator.value(right, at)?);
                    Some(Note::Differ {
                        left: export(&left.difference(&right)),
                        right: export(&right.difference(&left)),
                    })
                }
                _ => None,
            })
        };
        reason.note = if_known(note()).ok().flatten().flatten();
        Ok(())
    }

    fn quantified(
        &self,
        reason: &mut Reason,
        quantifier: Quantifier,
        decls: &'m [Decl],
        body: &'m Expr,
        at: At<'_, 'm>,
    ) -> Eval<()> {
        let sought = quantifier != Quantifier::All;
        let wanted = Wanted::deciding(quantifier, body);
        let (mut found, mut doubtful, mut count) = (None, None, 0);
        let mut is_exact = true;
        let _ = self.evaluator.each(decls, wanted, at, &mut |at| {
            match at.and_then(|at| {
                Ok((
                    self.evaluator
                        .judge(|| self.evaluator.holds(body, at))?
                        .truth,
                    at.env,
                ))
            }) {
                Ok((Ok(truth), env)) if truth == sought => {
                    count += 1;
                    found.get_or_insert_with(|| env.clone());
                }
                Ok((Ok(_), _)) => {}
                Ok((Err(stop), env)) => {
                    is_exact = false;
                    doubtful = doubtful
                        .take()
                        .or((stop != Stop::Open).then(|| env.clone()));
                }
                Err(stop) if stop.is_doubt() => is_exact = false,
                Err(stop) => return Err(stop),
            }
            Ok(if wanted.hinted && found.is_some() {
                Break(())
            } else {
                Continue(())
            })
        })?;
        let has_example = wanted.hinted && reason.holds == (quantifier == Quantifier::Some);
        match found.or(doubtful) {
            Some(env) if has_example => {
                self.bind(reason, names(decls), at.with(&env));
                reason
                    .because
                    .push(self.reason(body, sought, at.with(&env))?);
            }
            _ if is_exact && sought => reason.note = Some(Note::Count(count)),
            _ => {}
        }
        Ok(())
    }

    /// Descends at the position that decides a temporal operator.
    fn scan(
        &self,
        reason: &mut Reason,
        scan: Scan<'m>,
        positions: impl Iterator<Item = usize>,
        at: At<'_, 'm>,
    ) -> Eval<()> {
        let is_met = reason.holds != scan.dual;
        let (part, value) = if is_met {
            (Some(scan.goal), !scan.dual)
        } else {
            (scan.hold, scan.dual)
        };
        let mut last = None;
        for time in positions.filter(|&time| time != FAR) {
            if let Some(part) = part
                && self.truth(part, at.when(time))? == Some(value)
            {
                reason
                    .because
                    .push(self.reason(part, value, at.when(time))?);
                if !is_met {
                    reason
                        .because
                        .push(self.reason(scan.goal, scan.dual, at.when(time))?);
                }
                return Ok(());
            }
            last = Some(time);
        }
        if let (false, false, Some(time)) = (is_met, scan.dual, last) {
            reason.note = Some(Note::Never);
            reason
                .because
                .push(self.reason(scan.goal, false, at.when(time))?);
        }
        Ok(())
    }

    fn trap(&self, expr: &'m Expr, at: At<'_, 'm>) -> Eval<Note> {
        let evaluator = self.evaluator;
        evaluator.search(expr.span, Limit::States, || {
            let nodes = evaluator.reachable(evaluator.node(at.path.state(at.time)?))?;
            let mut deadlocks = 0;
            for &node in &nodes {
                deadlocks += usize::from(
                    evaluator
                        .edges(node)?
                        .iter()
                        .all(|(step, _)| *step == Move::Stutter),
                );
            }
            Ok(Note::Trap {
                states: nodes.len(),
                deadlocks,
            })
        })
    }
}
