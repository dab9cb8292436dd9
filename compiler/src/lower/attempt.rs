//! One reading of a transition's body: its writes carried out, and its tests lowered against them.

use invar_ir::{Mentions, NodeId, StepView};
use itertools::Itertools;

use super::body::{Body, Demand};
use super::calls::names;
use super::lowerer::Lowerer;
use super::prime::TEMPORAL;
use super::quantifiers::Case;
use super::value::Val;
use super::writes::Effect;
use crate::diagnostic::Diagnostic;
use crate::model::{Expr, LocalId, TransitionId};

/// A transition's body as it was read for one value of its arguments, and what it does.
pub struct Attempt {
    pub body: Body,
    /// Whether the arguments are ones that the transition has.
    applies: NodeId,
    demand: Demand,
    pub effect: Effect,
}

/// Lowers a test of a body, with these names bound.
type Tester<'t> = dyn FnMut(&mut Lowerer, &Expr, &[(LocalId, Val)]) -> NodeId + 't;

impl Lowerer<'_> {
    /// `None` if the body asks about itself.
    pub fn attempt(&mut self, id: TransitionId, case: &Case) -> Option<Attempt> {
        let transition = &self.model[id];
        if !self.system.enter(id) {
            self.fail(format!(
                "whether `{}` can be taken depends on itself",
                transition.name
            ));
            return None;
        }
        let mut body = Body::default();
        body.inputs.clone_from(&case.vars);
        body.pins.push(case.condition);
        let (demand, effect) = self.with_updates(None, |this| {
            let demand = this
                .with_locals(names(&transition.params).zip(case.values.clone()), |this| {
                    this.read_body(&transition.body, NodeId::TRUE, &mut body)
                });
            (demand, this.carry_out(&mut body))
        });
        let demand = self.with_updates(Some(&effect.updates), |this| this.tested(demand));
        self.system.leave();
        let written = body.writes.iter().map(|write| write.place.variable);
        self.system.written.extend(written);
        Some(Attempt {
            body,
            applies: case.condition,
            demand,
            effect,
        })
    }

    /// Whether the body holds, if its writes come out as in `effect`.
    pub fn is_met(&mut self, attempt: &Attempt, effect: &Effect) -> NodeId {
        let demanded = self.demanded(&attempt.demand, effect);
        let met = self
            .g
            .and(attempt.body.pins.iter().copied().chain([demanded]));
        StepView::new(0, &effect.updates).apply(&mut self.g, met)
    }

    /// Whether the body holds, if its tests come out as `test` says, and all else that it asks of the
    /// next state holds.
    pub fn may_be_met(&mut self, attempt: &Attempt, test: &mut Tester) -> NodeId {
        let loosened = self.loosened(&attempt.demand, test);
        let demanded = self.demanded(&loosened, &attempt.effect);
        self.g.and([attempt.applies, demanded])
    }

    fn loosened(&mut self, demand: &Demand, test: &mut Tester) -> Demand {
        let mut all =
            |parts: &[Demand]| parts.iter().map(|part| self.loosened(part, test)).collect();
        match *demand {
            Demand::All(ref parts) => Demand::All(all(parts)),
            Demand::Branch(picked, ref branches) => Demand::Branch(picked, all(branches)),
            Demand::Tested(_, ref expr, ref bindings) => Demand::Known(test(self, expr, bindings)),
            Demand::Known(formula) if !self.g.mentions(formula, Mentions::NEXT) => {
                Demand::Known(formula)
            }
            Demand::If(condition, ref then, ref otherwise)
                if !self.g.mentions(condition, Mentions::NEXT) =>
            {
                let [then, otherwise] = [then, otherwise].map(|it| self.loosened(it, test).into());
                Demand::If(condition, then, otherwise)
            }
            _ => Demand::Known(NodeId::TRUE),
        }
    }

    /// Whether the body holds. It reports one that looks too far.
    pub fn checked_guard(&mut self, id: TransitionId, attempt: &Attempt) -> NodeId {
        let demanded = self.demanded(&attempt.demand, &attempt.effect);
        let updates = attempt.effect.updates.iter().map(|update| update.1);
        let mut parts = updates
            .chain(attempt.body.pins.iter().copied())
            .chain([demanded]);
        if parts.any(|part| {
            self.g
                .mentions(part, TEMPORAL | Mentions::LABEL | Mentions::TAKEN)
        }) {
            let transition = &self.model[id];
            let message = format!(
                "`{}` may speak only of the state and the next state",
                transition.name
            );
            self.report(Diagnostic::error(transition.span, message));
        }
        self.is_met(attempt, &attempt.effect)
    }

    /// The same demand with its tests lowered.
    fn tested(&mut self, demand: Demand) -> Demand {
        let mut all =
            |parts: Vec<Demand>| parts.into_iter().map(|part| self.tested(part)).collect();
        match demand {
            Demand::Known(_) | Demand::Tested(..) | Demand::Assignment(_) => demand,
            Demand::All(parts) => Demand::All(all(parts)),
            Demand::Branch(picked, branches) => Demand::Branch(picked, all(branches)),
            Demand::If(test, then, otherwise) => Demand::If(
                test,
                self.tested(*then).into(),
                self.tested(*otherwise).into(),
            ),
            Demand::Test(expr, bindings) => {
                let formula = self.with_locals(bindings.clone(), |this| this.formula(&expr));
                Demand::Tested(formula, expr, bindings)
            }
        }
    }

    fn demanded(&mut self, demand: &Demand, effect: &Effect) -> NodeId {
        match demand {
            Demand::Known(formula) | Demand::Tested(formula, ..) => *formula,
            Demand::Test(..) => unreachable!("an attempt's tests are lowered"),
            Demand::Assignment(write) => self.g.and([effect.fits[*write], effect.kept[*write]]),
            Demand::All(parts) => {
                let parts = parts
                    .iter()
                    .map(|part| self.demanded(part, effect))
                    .collect_vec();
                self.g.and(parts)
            }
            Demand::Branch(picked, branches) => {
                let branches = (0..)
                    .zip(branches)
                    .map(|(at, branch)| [self.g.is(*picked, at), self.demanded(branch, effect)])
                    .collect_vec();
                let branches = branches
                    .into_iter()
                    .map(|both| self.g.and(both))
                    .collect_vec();
                self.g.or(branches)
            }
            Demand::If(test, then, otherwise) => {
                let (then, otherwise) = (
                    self.demanded(then, effect),
                    self.demanded(otherwise, effect),
                );
                self.g.ite(*test, then, otherwise)
            }
        }
    }
}
