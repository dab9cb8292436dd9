//! Properties of runs: exactly where their shape allows, and otherwise by trying short lassos.

use invar::compiler::eval::{EvalError, Value};
use invar::compiler::instance::Step;
use invar::compiler::model::*;

use super::{Brute, is_temporal, mentions, under_always};

/// The most paths that are tried.
const MAX_PATHS: usize = 250;
const LONGEST_WINDOW: usize = 6;

/// `check eventually p`, perhaps under `always` and after `q implies`, as a formula about one state.
pub struct Response {
    formula: Expr,
    is_everywhere: bool,
}

impl Response {
    pub fn of(model: &Model, command: &Command) -> Option<Self> {
        let inner = under_always(&command.body);
        let formula = with_must(model, inner.unwrap_or(&command.body))?;
        (command.kind == CommandKind::Check).then_some(Self {
            formula,
            is_everywhere: inner.is_some(),
        })
    }
}

fn with_must(model: &Model, formula: &Expr) -> Option<Expr> {
    let is_state = |expr| !mentions(model, expr, is_temporal);
    let kind = match &*formula.kind {
        ExprKind::And(parts) if parts.len() == 1 => return with_must(model, &parts[0]),
        ExprKind::Temporal(TemporalOp::Eventually, goal) if is_state(goal) => {
            ExprKind::Must(formula.clone())
        }
        ExprKind::Implies(cause, effect) if is_state(cause) => {
            ExprKind::Implies(cause.clone(), with_must(model, effect)?)
        }
        _ => return None,
    };
    Some(Expr::new(kind, formula.span, 0))
}

/// Whether an operator reads the past, or the future without a bound.
fn has_no_horizon(kind: &ExprKind) -> bool {
    matches!(kind, ExprKind::Temporal(op, _) if *op != TemporalOp::After)
        || matches!(kind, ExprKind::TemporalBinary(..))
}

impl<'m> Brute<'m> {
    /// The outcome of a command with no bound, in a model where every path extends to a run.
    pub(super) fn over_all_runs(&self, response: Option<&'m Response>) -> Option<bool> {
        let (model, command) = (self.model, self.command);
        let is_about_a_state = |fact: &Fact| {
            !mentions(
                model,
                under_always(&fact.body).unwrap_or(&fact.body),
                is_temporal,
            )
        };
        if !model.has_transitions()
            || command.moves.is_some()
            || command.kind == CommandKind::Reach
            || self.known.faulty != Some(false)
            || !model.facts.iter().all(is_about_a_state)
        {
            return None;
        }
        let from = |is_everywhere| {
            0..if is_everywhere {
                self.states.len()
            } else {
                self.starts
            }
        };
        if let Some(Response {
            formula,
            is_everywhere,
        }) = response
        {
            for state in from(*is_everywhere) {
                if !self.holds(formula, state)? {
                    return Some(true);
                }
            }
            return Some(false);
        }
        let inner = under_always(&command.body).filter(|_| command.kind == CommandKind::Check);
        let formula = inner.unwrap_or(&command.body);
        if mentions(model, formula, has_no_horizon) {
            return None;
        }
        self.some_window(
            formula,
            from(inner.is_some()),
            command.kind == CommandKind::Run,
        )
    }

    /// Whether `formula` is as `wanted` on a path from one of `starts`. Each path grows until it decides.
    fn some_window(
        &self,
        formula: &'m Expr,
        starts: impl Iterator<Item = usize>,
        wanted: bool,
    ) -> Option<bool> {
        let mut open: Vec<(Vec<usize>, Vec<Step>)> =
            starts.map(|state| (vec![state], Vec::new())).collect();
        for _ in 0..4 * MAX_PATHS {
            let Some((states, steps)) = open.pop() else {
                return Some(false);
            };
            self.has_time()?;
            match self
                .evaluator
                .evaluate(formula, &self.trace(&states, &steps, None), 0)
            {
                Ok(value) if value == Value::Truth(wanted) => return Some(true),
                Ok(_) => {}
                Err(EvalError::Undecided) if states.len() < LONGEST_WINDOW => {
                    open.extend(
                        self.edges[states[states.len() - 1]]
                            .iter()
                            .map(|(step, to)| {
                                (
                                    [&states, &[*to][..]].concat(),
                                    [&steps, std::slice::from_ref(step)].concat(),
                                )
                            }),
                    );
                }
                Err(_) => return None,
            }
        }
        None
    }

    /// Tries lassos, shortest first. Only with a bound in Alloy's style can that show that there is none.
    pub(super) fn lassos(&mut self) -> Option<()> {
        // With transitions, a bound counts the moves that it takes to show the answer, which a
        // short loop may have to repeat.
        let counts_moves = |kind: &ExprKind| {
            use TemporalOp::{Always, Eventually};
            is_temporal(kind) && !matches!(kind, ExprKind::Temporal(Always | Eventually, _))
        };
        if self.command.moves.is_some() && mentions(self.model, &self.command.body, counts_moves) {
            return None;
        }
        // A lasso does not say after how many moves its goal is meant.
        if self.command.kind == CommandKind::Reach && self.bounds(&self.command.moves).0 > 0 {
            return None;
        }
        let (_, most) = self.bounds(&self.command.steps);
        let mut paths: Vec<(Vec<usize>, Vec<Step>)> = (0..self.starts)
            .map(|state| (vec![state], Vec::new()))
            .collect();
        let mut tried = 0;
        while paths
            .first()
            .is_some_and(|(states, _)| states.len() <= most.unwrap_or(8))
        {
            let mut longer = Vec::new();
            for (states, steps) in &paths {
                tried += 1;
                if tried > MAX_PATHS {
                    return None;
                }
                for (step, to) in &self.edges[states[states.len() - 1]] {
                    let steps = [steps, std::slice::from_ref(step)].concat();
                    for start in (0..states.len()).filter(|&start| states[start] == *to) {
                        tried += 1;
                        if self.is_answer(&self.trace(states, &steps, Some(start)))? {
                            self.known.found = Some(true);
                            return Some(());
                        }
                    }
                    longer.extend(
                        (longer.len() <= MAX_PATHS).then(|| ([states, &[*to][..]].concat(), steps)),
                    );
                }
            }
            paths = longer;
        }
        self.known.found = ((most.is_some() && !self.model.has_transitions()) || self.starts == 0)
            .then_some(false);
        Some(())
    }
}
