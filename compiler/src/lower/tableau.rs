//! Reduces linear temporal logic to monitors: Boolean state variables, constraints on each step,
//! and fairness conditions. Every back end gets temporal logic in this form.
//!
//! Formulas are read in negation normal form. A future operator has a *promise*: a step may guess
//! that it will hold in the next state, which must then make it hold. A past operator has a *memory*
//! of what held in the state before. An `until` adds the condition that its promise is not put off
//! for ever.
//!
//! Without a bound on the length, a step guesses only what is needed, which keeps the product small
//! for explicit search. With a bound, a lasso of the product must be no longer than the model's, so
//! guesses are free; and since the past differs from one pass of the loop to the next, there is a
//! copy of each monitor for each pass until that settles (Biere, Heljanko, Junttila, Latvala and
//! Schuppan, "Linear encodings of bounded LTL model checking", 2006).

use std::collections::BTreeMap;

use invar_ir::{
    Constraint, Fairness, Graph, Interval, Mentions, NodeId, Op, Origin, Problem, Rewriter, Role,
    Sort, Var, VarId,
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::prime::TEMPORAL;
use super::temporal_form::past_depth;

/// A formula, or else its negation.
type Literal = (NodeId, bool);

#[derive(Clone, Copy)]
struct Monitor {
    state: VarId,
    /// Its value after the step: a guess, or what is to be remembered.
    next: NodeId,
    /// For a promise, what is promised.
    promised: Option<Literal>,
    /// Its value in the first state.
    starts: bool,
}

/// What a monitor belongs to: a temporal operator, or a whole formula.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Owner {
    Operator(Literal),
    Root(NodeId),
}

pub struct Tableau<'p> {
    problem: &'p mut Problem,
    origin: Origin,
    is_bounded: bool,
    /// The number of the last pass.
    last_pass: u32,
    /// Whether the loop has begun. Later passes mean nothing before that.
    looping: NodeId,
    now: FxHashMap<(Literal, u32), NodeId>,
    monitors: BTreeMap<(Owner, u32), Monitor>,
}

/// What the monitors say of a finite path, as formulas over its last state.
#[derive(Clone, Copy)]
pub struct Prefix {
    /// It satisfies the formula whatever follows.
    pub settles: NodeId,
    /// It does not break the formula yet.
    pub admits: NodeId,
}

/// Adds monitors to `problem`, so that its fair runs are those that satisfy `constraint`. Fails if a
/// quantifier that was not expanded has a temporal operator inside.
pub fn reduce(problem: &mut Problem, constraint: Constraint, is_bounded: bool) -> Option<Prefix> {
    let Constraint { formula, origin } = constraint;
    let g = &problem.graph;
    let cone = g.cone_until([formula], |id| !g.mentions(id, TEMPORAL));
    if cone.iter().any(|&id| g[id].op == Op::Exists) {
        return None;
    }
    let last_pass = if is_bounded {
        past_depth(g, formula)
    } else {
        0
    };
    let mut tableau = Tableau {
        problem,
        origin,
        is_bounded,
        last_pass,
        looping: NodeId::TRUE,
        now: FxHashMap::default(),
        monitors: BTreeMap::new(),
    };
    let closes_loop = tableau.declare_loop();
    for pass in 0..=tableau.last_pass_of(formula) {
        tableau.promise(Owner::Root(formula), (formula, true), pass);
    }
    if !is_bounded {
        tableau.guess_only_what_is_needed(formula);
    }
    tableau.connect(closes_loop);
    Some(Prefix {
        settles: tableau.promises_kept(false),
        admits: tableau.promises_kept(true),
    })
}

impl Tableau<'_> {
    fn g(&mut self) -> &mut Graph {
        &mut self.problem.graph
    }

    fn flag(&mut self, name: &str, role: Role) -> (VarId, NodeId) {
        let var = self.g().declare(Var {
            name: name.into(),
            sort: Sort::Bool,
            range: Interval::BIT,
            role,
        });
        if role == Role::State {
            &mut self.problem.state
        } else {
            &mut self.problem.every_step.inputs
        }
        .push(var);
        (var, self.g().var(var))
    }

    fn require(&mut self, condition: NodeId, consequence: NodeId) {
        let formula = self.g().implies(condition, consequence);
        self.problem.every_step.constraints.push(Constraint {
            formula,
            origin: self.origin,
        });
    }

    fn last_pass_of(&self, id: NodeId) -> u32 {
        if self.problem.graph.mentions(id, Mentions::PAST) {
            self.last_pass
        } else {
            0
        }
    }

    /// Whether the monitors of this pass are in force.
    fn active(&self, pass: u32) -> NodeId {
        if pass == 0 {
            NodeId::TRUE
        } else {
            self.looping
        }
    }

    /// Gives the formula that says that this step closes the loop.
    fn declare_loop(&mut self) -> NodeId {
        if self.last_pass == 0 {
            return NodeId::FALSE;
        }
        let ((state, looping), (_, begins), (_, closes)) = (
            self.flag("looping", Role::State),
            self.flag("loop begins", Role::Input),
            self.flag("loop closes", Role::Input),
        );
        let next = self.g().or([looping, begins]);
        self.problem.every_step.updates.push((state, next));
        self.require(closes, looping);
        self.problem.fairness.push(Fairness {
            when: NodeId::TRUE,
            then: closes,
        });
        self.looping = looping;
        closes
    }

    /// A step formula that implies that the literal holds now, in this pass of the loop.
    fn holds(&mut self, (id, positive): Literal, pass: u32) -> NodeId {
        if !self.g().mentions(id, TEMPORAL) {
            return self.g().eq(id, positive.into());
        }
        let pass = pass.min(self.last_pass_of(id));
        if let Some(&known) = self.now.get(&((id, positive), pass)) {
            return known;
        }
        let (op, args) = (self.g()[id].op.clone(), self.g()[id].args.clone());
        let owner = Owner::Operator((id, positive));
        let result = match op {
            Op::Not => self.holds((args[0], !positive), pass),
            Op::And | Op::Or => {
                let parts = args
                    .iter()
                    .map(|&arg| self.holds((arg, positive), pass))
                    .collect_vec();
                if (op == Op::And) == positive {
                    self.g().and(parts)
                } else {
                    self.g().or(parts)
                }
            }
            Op::After => self.promise(owner, (args[0], positive), pass),
            Op::Before => {
                let operand = self.holds((args[0], positive), pass);
                self.remember(owner, pass, !positive, |_, _| operand)
            }
            Op::Until => {
                let (guess, state) = self.declare_promise(owner, (id, positive), pass);
                let result = self.unfolded(args[0], args[1], positive, guess, pass);
                self.keep_promise(state, result, pass);
                if positive && pass == self.last_pass_of(id) {
                    let reached = self.holds((args[1], true), pass);
                    let then = self.g().implies(state, reached);
                    self.problem.fairness.push(Fairness {
                        when: NodeId::TRUE,
                        then,
                    });
                }
                result
            }
            Op::Since => {
                self.remember(owner, pass, !positive, |this, before| {
                    this.unfolded(args[0], args[1], positive, before, pass)
                });
                self.monitors[&(owner, pass)].next
            }
            _ => self.holds_exactly((id, positive), pass),
        };
        self.now.insert(((id, positive), pass), result);
        result
    }

    fn unfolded(
        &mut self,
        hold: NodeId,
        goal: NodeId,
        positive: bool,
        again: NodeId,
        pass: u32,
    ) -> NodeId {
        let (hold, goal) = (
            self.holds((hold, positive), pass),
            self.holds((goal, positive), pass),
        );
        unfold(self.g(), hold, goal, positive, again)
    }

    /// The temporal operators that stand directly inside a node that is no connective.
    fn embedded_in(&self, id: NodeId) -> Vec<NodeId> {
        let g = &self.problem.graph;
        let is_operator =
            |id: NodeId| matches!(g[id].op, Op::After | Op::Until | Op::Before | Op::Since);
        let around = g.cone_until([id], |id| !g.mentions(id, TEMPORAL) || is_operator(id));
        around
            .into_iter()
            .flat_map(|outer| g[outer].args.clone())
            .filter(|&arg| is_operator(arg))
            .unique()
            .collect()
    }

    /// As [`Tableau::holds`], for a node that needs the exact truth of the operators inside it.
    fn holds_exactly(&mut self, (id, positive): Literal, pass: u32) -> NodeId {
        let (mut exact, mut parts) = (Rewriter::new(TEMPORAL), Vec::new());
        for operator in self.embedded_in(id) {
            let (holds, fails) = (
                self.holds((operator, true), pass),
                self.holds((operator, false), pass),
            );
            exact.replace(operator, holds);
            parts.push(self.g().or([holds, fails]));
        }
        let value = exact.apply(self.g(), id);
        parts.push(self.g().eq(value, positive.into()));
        self.g().and(parts)
    }

    /// Gives the guess and the state of a new promise.
    fn declare_promise(&mut self, owner: Owner, promised: Literal, pass: u32) -> (NodeId, NodeId) {
        let ((state, made), (_, guess)) = (
            self.flag("promise", Role::State),
            self.flag("guess", Role::Input),
        );
        self.monitors.insert(
            (owner, pass),
            Monitor {
                state,
                next: guess,
                promised: Some(promised),
                starts: matches!(owner, Owner::Root(_)),
            },
        );
        (guess, made)
    }

    fn keep_promise(&mut self, made: NodeId, kept: NodeId, pass: u32) {
        let active = self.active(pass);
        let binding = self.g().and([active, made]);
        self.require(binding, kept);
    }

    /// Gives the guess that the literal holds in the next state.
    fn promise(&mut self, owner: Owner, promised: Literal, pass: u32) -> NodeId {
        let (guess, made) = self.declare_promise(owner, promised, pass);
        let kept = self.holds(promised, pass);
        self.keep_promise(made, kept, pass);
        guess
    }

    /// Gives what `value` was in the step before. `value` is given that too.
    fn remember(
        &mut self,
        owner: Owner,
        pass: u32,
        starts: bool,
        value: impl FnOnce(&mut Self, NodeId) -> NodeId,
    ) -> NodeId {
        let (state, before) = self.flag("memory", Role::State);
        let next = value(self, before);
        self.monitors.insert(
            (owner, pass),
            Monitor {
                state,
                next,
                promised: None,
                starts,
            },
        );
        before
    }

    /// States each monitor's first value and its next one. When the loop closes, each pass goes on as the next.
    fn connect(&mut self, closes_loop: NodeId) {
        for ((owner, pass), monitor) in self.monitors.clone() {
            let is_free_at_first = self.is_bounded && monitor.promised.is_some() && !monitor.starts;
            if pass == 0 && !is_free_at_first {
                let state = self.g().var(monitor.state);
                let formula = self.g().eq(state, monitor.starts.into());
                self.problem.init.push(Constraint {
                    formula,
                    origin: self.origin,
                });
            }
            if pass == 0 && !self.monitors.contains_key(&(owner, 1)) {
                self.problem
                    .every_step
                    .updates
                    .push((monitor.state, monitor.next));
                continue;
            }
            let (_, next) = self.flag("monitor", Role::Input);
            self.problem.every_step.updates.push((monitor.state, next));
            let active = self.active(pass);
            let goes_on = if pass == self.last_pass {
                active
            } else {
                self.g().and_not(active, closes_loop)
            };
            let same = self.g().eq(next, monitor.next);
            self.require(goes_on, same);
            if let Some(earlier) = pass
                .checked_sub(1)
                .map(|earlier| self.monitors[&(owner, earlier)])
            {
                let handed_over = self.g().eq(next, earlier.next);
                self.require(closes_loop, handed_over);
            }
        }
    }

    /// Allows each guess only where the formula relies on it. A choice relies on its first true part.
    fn guess_only_what_is_needed(&mut self, formula: NodeId) {
        let root = self.monitors[&(Owner::Root(formula), 0)];
        self.require(root.next, NodeId::FALSE);
        let mut needs: BTreeMap<Literal, Vec<NodeId>> =
            BTreeMap::from([((formula, true), vec![self.g().var(root.state)])]);
        while let Some(((id, positive), reasons)) = needs.pop_last() {
            let (op, mut args, mut needed) = (
                self.g()[id].op.clone(),
                self.g()[id].args.clone(),
                self.g().or(reasons),
            );
            let monitor = self
                .monitors
                .get(&(Owner::Operator((id, positive)), 0))
                .copied();
            let mut need = |g: &Graph, arg: NodeId, positive: bool, reason: NodeId| {
                if g.mentions(arg, TEMPORAL) {
                    needs.entry((arg, positive)).or_default().push(reason);
                }
            };
            match (op, monitor) {
                (Op::Not, _) => need(self.g(), args[0], !positive, needed),
                (op @ (Op::And | Op::Or), _) if (op == Op::And) == positive => args
                    .iter()
                    .for_each(|&arg| need(self.g(), arg, positive, needed)),
                (Op::And | Op::Or, _) => {
                    args.sort_by_key(|&arg| self.problem.graph.mentions(arg, Mentions::FUTURE));
                    for arg in args {
                        let reason = self.take_if_true((arg, positive), &mut needed);
                        need(self.g(), arg, positive, reason);
                    }
                }
                (Op::After, Some(monitor)) => {
                    let made = self.g().var(monitor.state);
                    need(self.g(), args[0], positive, made);
                    // A need that no choice led to leaves nothing to guess. The past needs its operands always.
                    if self.g().mentions(needed, Mentions::INPUT)
                        || self.g().mentions(formula, Mentions::PAST)
                    {
                        self.require(monitor.next, needed);
                    } else {
                        let decided = self.g().eq(monitor.next, needed);
                        self.require(NodeId::TRUE, decided);
                    }
                }
                (Op::Until, Some(monitor)) => {
                    let made = self.g().var(monitor.state);
                    let whole = self.g().or([needed, made]);
                    let (ending, other, mut going_on) = (
                        args[usize::from(positive)],
                        args[usize::from(!positive)],
                        whole,
                    );
                    let ends = self.take_if_true((ending, positive), &mut going_on);
                    need(self.g(), ending, positive, ends);
                    need(
                        self.g(),
                        other,
                        positive,
                        if positive { going_on } else { whole },
                    );
                    self.require(monitor.next, going_on);
                }
                (Op::Before | Op::Since, _) => args
                    .iter()
                    .for_each(|&arg| need(self.g(), arg, positive, NodeId::TRUE)),
                _ => {
                    for operator in self.embedded_in(id) {
                        let mut fails = needed;
                        let holds = self.take_if_true((operator, true), &mut fails);
                        need(self.g(), operator, true, holds);
                        need(self.g(), operator, false, fails);
                    }
                }
            }
        }
    }

    /// Splits a need: gives the part that the literal meets, and leaves the rest.
    fn take_if_true(&mut self, literal: Literal, needed: &mut NodeId) -> NodeId {
        let holds = self.holds(literal, 0);
        let met = self.g().and([*needed, holds]);
        *needed = self.g().and_not(*needed, holds);
        met
    }

    /// A state formula: every promise is kept, if all that lies ahead is taken to be `ahead`.
    fn promises_kept(&mut self, ahead: bool) -> NodeId {
        let mut judged = FxHashMap::default();
        let promises = self
            .monitors
            .iter()
            .filter(|entry| entry.0.1 == 0)
            .filter_map(|(_, monitor)| Some((monitor.state, monitor.promised?)))
            .collect_vec();
        let kept = promises
            .into_iter()
            .map(|(state, promised)| {
                let (made, kept) = (
                    self.g().var(state),
                    self.judged_now(promised, ahead, &mut judged),
                );
                self.g().implies(made, kept)
            })
            .collect_vec();
        self.g().and(kept)
    }

    /// The literal as a state formula, with `ahead` for whatever depends on the next step.
    fn judged_now(
        &mut self,
        (id, positive): Literal,
        ahead: bool,
        judged: &mut FxHashMap<Literal, NodeId>,
    ) -> NodeId {
        if !self
            .g()
            .mentions(id, Mentions::FUTURE | Mentions::NEXT | Mentions::TAKEN)
        {
            return self.holds((id, positive), 0);
        } else if let Some(&known) = judged.get(&(id, positive)) {
            return known;
        }
        let (op, args) = (self.g()[id].op.clone(), self.g()[id].args.clone());
        let memory = self
            .monitors
            .get(&(Owner::Operator((id, positive)), 0))
            .map(|monitor| monitor.state);
        let memory = memory.map_or(ahead.into(), |state| self.g().var(state));
        let mut parts = |this: &mut Self, positive: bool| {
            args.iter()
                .map(|&arg| this.judged_now((arg, positive), ahead, judged))
                .collect_vec()
        };
        let result = match op {
            Op::Not => parts(self, !positive)[0],
            Op::And | Op::Or => {
                let parts = parts(self, positive);
                if (op == Op::And) == positive {
                    self.g().and(parts)
                } else {
                    self.g().or(parts)
                }
            }
            Op::Before => memory,
            Op::Until | Op::Since => {
                let parts = parts(self, positive);
                unfold(
                    self.g(),
                    parts[0],
                    parts[1],
                    positive,
                    if op == Op::Since {
                        memory
                    } else {
                        ahead.into()
                    },
                )
            }
            _ => ahead.into(),
        };
        judged.insert((id, positive), result);
        result
    }
}

/// `goal or (hold and again)`; for a negated operator, whose operands are negated, the dual.
fn unfold(g: &mut Graph, hold: NodeId, goal: NodeId, positive: bool, again: NodeId) -> NodeId {
    let going_on = if positive {
        g.and([hold, again])
    } else {
        g.or([hold, again])
    };
    if positive {
        g.or([goal, going_on])
    } else {
        g.and([goal, going_on])
    }
}
